//! Ownership of the driver's objects. opencl3's own wrappers panic when a release fails, as it may on a lost device.

use std::ffi::c_void;

use cl3::types::cl_int;
use umat_hal_api::sdk::{LogLevel, log};

use crate::error::Check;

type Release = unsafe fn(*mut c_void) -> Result<(), cl_int>;

/// One reference to an object of the driver's.
pub(crate) struct Handle {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: OpenCL's objects belong to no thread.
unsafe impl Send for Handle {}
// SAFETY: every OpenCL call is thread-safe but for setting a kernel's arguments, and kernels are kept behind a lock.
unsafe impl Sync for Handle {}

impl Handle {
    /// # Safety
    /// The caller gives up a reference to `raw`, and `release` is the function for objects of its kind.
    pub unsafe fn new(raw: *mut c_void, release: Release) -> Self {
        Self { raw, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the reference is ours to release.
        if let Err(error) = unsafe { (self.release)(self.raw) }.check("releasing an OpenCL object") {
            log(LogLevel::Debug, error.message());
        }
    }
}
