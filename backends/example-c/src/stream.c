// Streams and events. Each stream is a queue of commands, which a worker thread of its own runs in order.
#include "backend.h"

struct command {
    struct command *next;
    void (*run)(const void *arguments);
    // A copy, as the host's pointers are valid only until the entry returns.
    uint64_t arguments[];
};

struct umat_hal_stream {
    umat_hal_device *device;
    pthread_t worker;
    struct command *first, **end;
    bool is_closing;
};

struct umat_hal_event {
    umat_hal_device *device;
    bool is_complete;
    // The host may destroy an event while commands still refer to it.
    int references;
};

static void *work(void *context) {
    umat_hal_stream *stream = context;
    umat_hal_device *device = stream->device;
    pthread_mutex_lock(&device->lock);
    while (stream->first || !stream->is_closing) {
        struct command *command = stream->first;
        if (!command) {
            pthread_cond_wait(&device->changed, &device->lock);
            continue;
        }
        stream->first = command->next;
        if (!stream->first) {
            stream->end = &stream->first;
        }
        pthread_mutex_unlock(&device->lock);
        command->run(command->arguments);
        free(command);
        pthread_mutex_lock(&device->lock);
    }
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

umat_hal_status submit(umat_hal_stream *stream, void (*run)(const void *), const void *arguments, size_t size) {
    struct command *command = malloc(sizeof *command + size);
    if (!command) {
        return fail(UMAT_HAL_OUT_OF_MEMORY, "the host has no room for a command");
    }
    command->next = NULL;
    command->run = run;
    memcpy(command->arguments, arguments, size);
    pthread_mutex_lock(&stream->device->lock);
    *stream->end = command;
    stream->end = &command->next;
    pthread_cond_broadcast(&stream->device->changed);
    pthread_mutex_unlock(&stream->device->lock);
    return UMAT_HAL_OK;
}

umat_hal_status stream_create(umat_hal_device *device, umat_hal_stream **stream) {
    umat_hal_stream *made = malloc(sizeof *made);
    if (made) {
        *made = (umat_hal_stream){.device = device, .end = &made->first};
    }
    if (!made || pthread_create(&made->worker, NULL, work, made) != 0) {
        free(made);
        return fail(UMAT_HAL_OUT_OF_MEMORY, "the host has no room for a stream's thread");
    }
    *stream = made;
    return UMAT_HAL_OK;
}

void stream_destroy(umat_hal_device *device, umat_hal_stream *stream) {
    pthread_mutex_lock(&device->lock);
    stream->is_closing = true;
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
    pthread_join(stream->worker, NULL);
    free(stream);
}

static void add_references(umat_hal_event *event, int change) {
    pthread_mutex_lock(&event->device->lock);
    int left = event->references += change;
    pthread_mutex_unlock(&event->device->lock);
    if (left == 0) {
        free(event);
    }
}

void event_destroy(umat_hal_device *device, umat_hal_event *event) {
    (void)device;
    add_references(event, -1);
}

umat_hal_status event_query(umat_hal_device *device, umat_hal_event *event, uint32_t *complete) {
    pthread_mutex_lock(&device->lock);
    *complete = event->is_complete;
    pthread_mutex_unlock(&device->lock);
    return UMAT_HAL_OK;
}

umat_hal_status event_wait(umat_hal_device *device, umat_hal_event *event) {
    pthread_mutex_lock(&device->lock);
    while (!event->is_complete) {
        pthread_cond_wait(&device->changed, &device->lock);
    }
    pthread_mutex_unlock(&device->lock);
    return UMAT_HAL_OK;
}

static void run_signal(const void *arguments) {
    umat_hal_event *event = *(umat_hal_event *const *)arguments;
    pthread_mutex_lock(&event->device->lock);
    event->is_complete = true;
    pthread_cond_broadcast(&event->device->changed);
    pthread_mutex_unlock(&event->device->lock);
    add_references(event, -1);
}

static void run_wait(const void *arguments) {
    umat_hal_event *event = *(umat_hal_event *const *)arguments;
    event_wait(event->device, event);
    add_references(event, -1);
}

// Queues a command that keeps the event until it has run.
static umat_hal_status submit_event(umat_hal_stream *stream, void (*run)(const void *), umat_hal_event *event) {
    add_references(event, 1);
    umat_hal_status status = submit(stream, run, &event, sizeof event);
    if (status != UMAT_HAL_OK) {
        add_references(event, -1);
    }
    return status;
}

umat_hal_status stream_wait(umat_hal_device *device, umat_hal_stream *stream, umat_hal_event *event) {
    (void)device;
    return submit_event(stream, run_wait, event);
}

umat_hal_status event_record(umat_hal_device *device, umat_hal_stream *stream, uint32_t flags, umat_hal_event **event) {
    (void)flags;
    umat_hal_event *made = malloc(sizeof *made);
    if (!made) {
        return fail(UMAT_HAL_OUT_OF_MEMORY, "the host has no room for an event");
    }
    *made = (umat_hal_event){.device = device, .is_complete = false, .references = 1};
    umat_hal_status status = submit_event(stream, run_signal, made);
    if (status == UMAT_HAL_OK) {
        *event = made;
    } else {
        free(made);
    }
    return status;
}
