//! The OpenCL backend as a plugin file.

umat_hal_api::export_backend!(entry = umat_opencl::ENTRY);
