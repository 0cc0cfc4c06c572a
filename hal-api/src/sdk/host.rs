//! The host's services, and the fence that keeps errors and panics from crossing the ABI.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use crate::abi::{self, umat_hal_host, umat_hal_status};
use crate::spec::c_text;
use crate::{Error, Result};

static SERVICES: OnceLock<umat_hal_host> = OnceLock::new();

pub(super) fn keep(host: umat_hal_host) {
    SERVICES.get_or_init(|| host);
}

pub(super) fn services() -> Option<&'static umat_hal_host> {
    SERVICES.get()
}

/// How much a logged line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

abi::coded!(LogLevel: u32, Debug {
    Error = UMAT_HAL_LOG_ERROR,
    Warn = UMAT_HAL_LOG_WARN,
    Info = UMAT_HAL_LOG_INFO,
    Debug = UMAT_HAL_LOG_DEBUG,
});

/// Writes a line to the host's log.
pub fn log(level: LogLevel, text: &str) {
    if let Some(log) = services().and_then(|host| host.log) {
        // SAFETY: the host's services may be called at any time, and copy the text.
        unsafe { log(level.to_abi(), c_text(text).as_ptr()) }
    }
}

/// Runs an entry's body, and reports its error or panic to the host.
pub(super) fn fenced(body: impl FnOnce() -> Result<()>) -> umat_hal_status {
    match caught(body) {
        Ok(()) => abi::UMAT_HAL_OK,
        Err(error) => report(&error),
    }
}

/// Runs `body`, and turns its panic into an error.
pub(super) fn caught<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        Err(Error::failed(format!("the plugin panicked: {}", text.unwrap_or("with no message"))))
    })
}

#[cold]
fn report(error: &Error) -> umat_hal_status {
    if let Some(set_error) = services().and_then(|host| host.set_error) {
        // SAFETY: the host's services may be called at any time, and copy the text.
        unsafe { set_error(c_text(error.message()).as_ptr()) }
    }
    error.kind().to_abi()
}
