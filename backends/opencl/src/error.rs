//! The driver's codes as umat's errors.

use cl3::error_codes::*;
use cl3::types::cl_int;
use umat_hal_api::{Error, ErrorKind, Result};

/// NVIDIA's code for a kernel that touched memory outside its buffers.
const NVIDIA_ILLEGAL_ACCESS: cl_int = -9999;

/// The result of a driver call. `what` names the step that failed.
pub(crate) trait Check<T>: Sized {
    fn check_as(self, what: &str, kind: fn(cl_int) -> ErrorKind) -> Result<T>;

    fn check(self, what: &str) -> Result<T> {
        self.check_as(what, kind_of)
    }

    /// For a step of an allocation, where a lack of resources is a lack of memory.
    fn check_memory(self, what: &str) -> Result<T> {
        self.check_as(what, |code| match code {
            CL_OUT_OF_RESOURCES | CL_INVALID_BUFFER_SIZE | CL_MAP_FAILURE => ErrorKind::OutOfMemory,
            _ => kind_of(code),
        })
    }

    /// For a call that fails only when queued work has.
    fn check_work(self) -> Result<T> {
        self.check_as("queued work failed", |_| ErrorKind::DeviceLost)
    }
}

impl<T, E: Into<ClError>> Check<T> for Result<T, E> {
    fn check_as(self, what: &str, kind: fn(cl_int) -> ErrorKind) -> Result<T> {
        self.map_err(|error| describe(error.into().0, what, kind))
    }
}

#[cold]
fn describe(code: cl_int, what: &str, kind: fn(cl_int) -> ErrorKind) -> Error {
    let name = if code == NVIDIA_ILLEGAL_ACCESS { "an illegal memory access" } else { error_text(code) };
    Error::new(kind(code), format!("{what}: {name} ({code})"))
}

fn kind_of(code: cl_int) -> ErrorKind {
    match code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => ErrorKind::OutOfMemory,
        CL_DEVICE_NOT_AVAILABLE => ErrorKind::Unavailable,
        CL_COMPILER_NOT_AVAILABLE | CL_PROFILING_INFO_NOT_AVAILABLE | DLOPEN_FUNCTION_NOT_AVAILABLE => {
            ErrorKind::Unsupported
        }
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST | NVIDIA_ILLEGAL_ACCESS => ErrorKind::DeviceLost,
        _ => ErrorKind::Failed,
    }
}
