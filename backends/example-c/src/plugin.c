// The entry point, the table of functions, and the device.
#include "backend.h"

#include <stdarg.h>
#include <stdio.h>

const umat_hal_host *host;

umat_hal_status fail(umat_hal_status status, const char *format, ...) {
    char text[256];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    host->set_error(text);
    return status;
}

// A real backend opens its driver here, and answers UMAT_HAL_UNAVAILABLE if there is none.
static umat_hal_status device_count(uint32_t *count) {
    *count = 1;
    return UMAT_HAL_OK;
}

static umat_hal_status device_describe(uint32_t index, umat_hal_device_info *info) {
    (void)index;
    const umat_hal_device_info ours = {
        .size = info->size,
        // Real hardware says UMAT_HAL_DEVICE_ACCELERATOR, and may then be chosen by default.
        .kind = UMAT_HAL_DEVICE_SOFTWARE,
        .name = "Example image engine",
        .driver = "1.0",
        .memory_bytes = MEMORY_BYTES,
        .base_alignment = BASE_ALIGNMENT,
        .row_alignment = ROW_ALIGNMENT,
        .kernel_format = UMAT_HAL_KERNEL_NONE,
    };
    // The host's struct may be shorter or longer than this header's.
    memcpy(info, &ours, info->size < sizeof ours ? info->size : sizeof ours);
    return UMAT_HAL_OK;
}

static umat_hal_status device_open(uint32_t index, umat_hal_device **device) {
    static umat_hal_device only = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
    (void)index;
    *device = &only;
    return UMAT_HAL_OK;
}

// An entry that is left out is null, which means "unsupported".
static const umat_hal_plugin table = {
    .size = sizeof table,
    .abi_version = UMAT_HAL_ABI_VERSION,
    .name = BACKEND_NAME,
    .version = "1.0.0",
    .operator_describe = operator_describe,
    .device_count = device_count,
    .device_describe = device_describe,
    .device_open = device_open,
    .buffer_allocate = buffer_allocate,
    .buffer_free = buffer_free,
    .buffer_map = buffer_map,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_copy = stream_copy,
    .stream_wait = stream_wait,
    .event_record = event_record,
    .event_destroy = event_destroy,
    .event_query = event_query,
    .event_wait = event_wait,
    .operator_prepare = operator_prepare,
    .operator_enqueue = operator_enqueue,
    .plan_destroy = plan_destroy,
};

umat_hal_status umat_hal_plugin_entry(const umat_hal_host *services, const umat_hal_plugin **plugin) {
    host = services;
    if (host->abi_version < UMAT_HAL_ABI_VERSION) {
        return fail(UMAT_HAL_UNSUPPORTED, "it needs ABI version %d", UMAT_HAL_ABI_VERSION);
    }
    *plugin = &table;
    return UMAT_HAL_OK;
}
