// Read by cbindgen alone, for the prototype. Rust plugins get this function from the SDK's export macro.

/// The one function that a plugin defines: see `umat_hal_entry`.
#[unsafe(no_mangle)]
pub extern "C" fn umat_hal_plugin_entry(
    host: *const umat_hal_host,
    plugin: *mut *const umat_hal_plugin,
) -> umat_hal_status {
}
