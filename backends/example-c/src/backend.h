// What the plugin's files share. The "hardware" is host memory and a thread, so that the example runs anywhere.
#ifndef BACKEND_H
#define BACKEND_H

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "umat_hal.h"

#define MEMORY_BYTES (UINT64_C(1) << 30)
#define BASE_ALIGNMENT 256
// The engine steps from row to row in units of this many bytes.
#define ROW_ALIGNMENT 64
#define MOST_TAPS 63

// plugin.c

extern const umat_hal_host *host;

// Gives the host the text of a failure, and returns `status`.
umat_hal_status fail(umat_hal_status status, const char *format, ...);

// The header leaves its handles' types incomplete, for a plugin to define.
struct umat_hal_device {
    // Guards `bytes_in_use`, and every stream and event.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t bytes_in_use;
};

// memory.c

struct umat_hal_buffer {
    uint8_t *bytes;
    uint64_t size;
    uint32_t kind;
};

umat_hal_status buffer_allocate(umat_hal_device *, uint64_t bytes, uint32_t kind, umat_hal_buffer **);
void buffer_free(umat_hal_device *, umat_hal_buffer *);
umat_hal_status buffer_map(umat_hal_device *, umat_hal_buffer *, uint32_t access, uint8_t **address);
umat_hal_status stream_copy(umat_hal_device *, umat_hal_stream *, const umat_hal_copy *);

// stream.c

// Queues `run`, with a copy of `size` bytes of arguments.
umat_hal_status submit(umat_hal_stream *, void (*run)(const void *arguments), const void *arguments, size_t size);

umat_hal_status stream_create(umat_hal_device *, umat_hal_stream **);
void stream_destroy(umat_hal_device *, umat_hal_stream *);
umat_hal_status stream_wait(umat_hal_device *, umat_hal_stream *, umat_hal_event *);
umat_hal_status event_record(umat_hal_device *, umat_hal_stream *, uint32_t flags, umat_hal_event **);
void event_destroy(umat_hal_device *, umat_hal_event *);
umat_hal_status event_query(umat_hal_device *, umat_hal_event *, uint32_t *complete);
umat_hal_status event_wait(umat_hal_device *, umat_hal_event *);

// operators.c

// What the engine can address: u8 images whose pixels are packed within each row.
struct image {
    uint8_t *start;
    int64_t images, rows, columns, channels;
    int64_t image_stride, row_stride;
};

static inline uint8_t *row_of(const struct image *image, int64_t n, int64_t y) {
    return image->start + n * image->image_stride + y * image->row_stride;
}

// One queued call.
struct job {
    const umat_hal_plan *plan;
    struct image inputs[2], output;
    void *scratch;
};

// What `prepare` works out, once for all calls of one form.
struct umat_hal_plan {
    void (*run)(const void *job);
    uint64_t scratch_bytes;
    // A choice of the operator's: the blur's border, or the factor of binning.
    int64_t mode;
    // The blur's weights along x and y.
    int64_t taps[2];
    int32_t weights[2][MOST_TAPS];
};

// An attribute by its name. Its count is 0 if the call leaves it out.
umat_hal_attribute attribute(const umat_hal_call *, const char *name);

const umat_hal_operator *operator_describe(uint32_t index);
umat_hal_status operator_prepare(umat_hal_device *, const umat_hal_call *, umat_hal_plan **, uint64_t *scratch_bytes);
umat_hal_status operator_enqueue(umat_hal_device *, umat_hal_stream *, umat_hal_plan *, const umat_hal_call *);
void plan_destroy(umat_hal_device *, umat_hal_plan *);

// add.c, gaussian_blur.c and binning.c each accept or refuse a call, and fill in its zeroed plan.

umat_hal_status prepare_add(const umat_hal_call *, umat_hal_plan *);
umat_hal_status prepare_gaussian_blur(const umat_hal_call *, const struct image *src, umat_hal_plan *);
umat_hal_status prepare_binning(const umat_hal_call *, umat_hal_plan *);
extern const umat_hal_operator binning;

#endif
