//! umat's Vulkan backend as a shared library.

umat_hal_api::export_backend!(entry = umat_vulkan::ENTRY);
