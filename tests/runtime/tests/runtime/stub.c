/* A plugin with one device and no abilities. The macros that are defined choose its name, its kind and its flaw. */
#include <string.h>

#include "umat_hal.h"

#ifndef VERSION
#define VERSION UMAT_HAL_ABI_VERSION
#endif
#ifndef KIND
#define KIND UMAT_HAL_DEVICE_SOFTWARE
#endif

static const umat_hal_host *services;

static umat_hal_status fails_if(const char *step) {
#ifdef FAILS
    if (strcmp(step, FAILS) == 0) {
        services->set_error("the stub's " FAILS " failed");
        return UMAT_HAL_UNAVAILABLE;
    }
#endif
    (void)step;
    return UMAT_HAL_OK;
}

static umat_hal_status count(uint32_t *devices) {
    *devices = 1;
    return fails_if("count");
}

static umat_hal_status describe(uint32_t index, umat_hal_device_info *info) {
    (void)index;
    strcpy(info->name, NAME);
    info->kind = KIND;
    info->features = UMAT_HAL_FEATURE_SYNCHRONOUS;
    return fails_if("describe");
}

static umat_hal_status open_device(uint32_t index, umat_hal_device **device) {
    (void)index;
    *device = (umat_hal_device *)&services;
    return fails_if("open");
}

#ifndef NO_ENTRY
umat_hal_status umat_hal_plugin_entry(const umat_hal_host *host, const umat_hal_plugin **plugin) {
    static const umat_hal_plugin table = {.size = sizeof table, .abi_version = VERSION, .name = NAME, .version = "1",
                                          .device_count = count, .device_describe = describe, .device_open = open_device};
    services = host;
    *plugin = &table;
    return fails_if("entry");
}
#endif

#ifdef LAYOUT_VARIABLE
#include <stdlib.h>

/* The test puts the address of some other type's description in the environment. */
const void *umat_hal_layout_abi_stable_0_11(void) {
    return (const void *)strtoull(getenv(LAYOUT_VARIABLE), NULL, 10);
}
#endif
