// The least that a plugin does with the header, in what C99 and C++ have in common.
#include "umat_hal.h"
#include "umat_hal.h"

#if UMAT_HAL_MAX_RANK != 8
#error "the preprocessor must see the rank"
#endif

typedef char tensor_is_frozen[sizeof(umat_hal_tensor) == 152 ? 1 : -1];

static umat_hal_plugin table;
static umat_hal_interop interop;

static const void *extension(const char *name, uint32_t version) {
    return version == 1 && name[0] == UMAT_HAL_EXTENSION_INTEROP[0] ? &interop : 0;
}

umat_hal_status umat_hal_plugin_entry(const umat_hal_host *host, const umat_hal_plugin **plugin) {
    umat_hal_entry self = umat_hal_plugin_entry;
    (void)self;
    host->log(UMAT_HAL_LOG_DEBUG, "entered " UMAT_HAL_ENTRY_SYMBOL);
    table.size = sizeof table;
    table.abi_version = UMAT_HAL_ABI_VERSION;
    table.extension = extension;
    *plugin = &table;
    return UMAT_HAL_OK;
}
