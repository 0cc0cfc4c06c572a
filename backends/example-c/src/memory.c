// The device's own memory, which the host cannot map, and staging memory, through which data comes and goes.
#include "backend.h"

#include <inttypes.h>

// Counts device memory as taken, if there is that much.
static bool reserve(umat_hal_device *device, uint64_t bytes) {
    pthread_mutex_lock(&device->lock);
    bool fits = bytes <= MEMORY_BYTES - device->bytes_in_use;
    device->bytes_in_use += fits ? bytes : 0;
    pthread_mutex_unlock(&device->lock);
    return fits;
}

static void release(umat_hal_device *device, uint64_t bytes) {
    pthread_mutex_lock(&device->lock);
    device->bytes_in_use -= bytes;
    pthread_mutex_unlock(&device->lock);
}

umat_hal_status buffer_allocate(umat_hal_device *device, uint64_t bytes, uint32_t kind, umat_hal_buffer **buffer) {
    uint64_t counted = kind == UMAT_HAL_MEMORY_DEVICE ? bytes : 0;
    if (!reserve(device, counted)) {
        return fail(UMAT_HAL_OUT_OF_MEMORY, "the engine has no room for %" PRIu64 " bytes", bytes);
    }
    void *memory;
    umat_hal_buffer *made = malloc(sizeof *made);
    if (!made || posix_memalign(&memory, BASE_ALIGNMENT, bytes) != 0) {
        free(made);
        release(device, counted);
        return fail(UMAT_HAL_OUT_OF_MEMORY, "the host has no room for %" PRIu64 " bytes", bytes);
    }
    if (kind == UMAT_HAL_MEMORY_STAGING) {
        memset(memory, 0, bytes);
    }
    *made = (umat_hal_buffer){.bytes = memory, .size = bytes, .kind = kind};
    *buffer = made;
    return UMAT_HAL_OK;
}

void buffer_free(umat_hal_device *device, umat_hal_buffer *buffer) {
    if (buffer->kind == UMAT_HAL_MEMORY_DEVICE) {
        release(device, buffer->size);
    }
    free(buffer->bytes);
    free(buffer);
}

umat_hal_status buffer_map(umat_hal_device *device, umat_hal_buffer *buffer, uint32_t access, uint8_t **address) {
    (void)device, (void)access;
    if (buffer->kind != UMAT_HAL_MEMORY_STAGING) {
        return fail(UMAT_HAL_UNSUPPORTED, "only staging memory can be mapped");
    }
    *address = buffer->bytes;
    return UMAT_HAL_OK;
}

static void run_copy(const void *arguments) {
    const umat_hal_copy *copy = arguments;
    const umat_hal_rows *from = &copy->source, *to = &copy->destination;
    for (uint64_t row = 0; row < copy->rows; row++) {
        memcpy(to->buffer->bytes + to->offset + row * to->pitch, from->buffer->bytes + from->offset + row * from->pitch,
               copy->row_bytes);
    }
}

umat_hal_status stream_copy(umat_hal_device *device, umat_hal_stream *stream, const umat_hal_copy *copy) {
    (void)device;
    return submit(stream, run_copy, copy, sizeof *copy);
}
