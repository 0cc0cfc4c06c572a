//! Vulkan's results as the ABI's errors.

use ash::prelude::VkResult;
use ash::vk;
use umat_hal_api::{Error, ErrorKind, Result};

pub(crate) trait During<T> {
    /// Names the call that failed.
    fn during(self, call: &str) -> Result<T>;
}

impl<T> During<T> for VkResult<T> {
    fn during(self, call: &str) -> Result<T> {
        self.map_err(|code| Error::new(kind(code), format!("{call} failed with {code:?}")))
    }
}

fn kind(code: vk::Result) -> ErrorKind {
    use vk::Result as Code;
    match code {
        Code::ERROR_OUT_OF_HOST_MEMORY
        | Code::ERROR_OUT_OF_DEVICE_MEMORY
        | Code::ERROR_OUT_OF_POOL_MEMORY
        | Code::ERROR_TOO_MANY_OBJECTS => ErrorKind::OutOfMemory,
        Code::ERROR_DEVICE_LOST => ErrorKind::DeviceLost,
        Code::ERROR_INCOMPATIBLE_DRIVER | Code::ERROR_INITIALIZATION_FAILED => ErrorKind::Unavailable,
        Code::ERROR_EXTENSION_NOT_PRESENT | Code::ERROR_FEATURE_NOT_PRESENT | Code::ERROR_INVALID_EXTERNAL_HANDLE => {
            ErrorKind::Unsupported
        }
        _ => ErrorKind::Failed,
    }
}

pub(crate) fn unavailable(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, reason)
}

pub(crate) fn out_of_memory(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::OutOfMemory, reason)
}
