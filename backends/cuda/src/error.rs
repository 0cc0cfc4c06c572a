//! The driver's codes as umat's errors.

use std::mem::MaybeUninit;
use std::ptr;

use cudarc::driver::sys::{self, CUresult};
use umat_hal_api::abi::text_at;
use umat_hal_api::{Error, ErrorKind, Result};

/// The result of a driver call.
pub(crate) trait Check {
    /// `what` names the step that failed.
    fn check(self, what: &str) -> Result<()>;

    /// For a call that fails only when queued work has.
    fn check_work(self) -> Result<()>;
}

impl Check for CUresult {
    #[inline]
    fn check(self, what: &str) -> Result<()> {
        if self == Self::CUDA_SUCCESS { Ok(()) } else { Err(describe(self, what, kind_of(self as u32))) }
    }

    fn check_work(self) -> Result<()> {
        match self as u32 {
            0 => Ok(()),
            // A graph is being captured, and the work itself is sound.
            900..=908 => Err(describe(self, "waiting", ErrorKind::Failed)),
            _ => Err(describe(self, "queued work failed", ErrorKind::DeviceLost)),
        }
    }
}

/// The value that a driver call writes through a pointer.
///
/// # Safety
/// `call` writes a whole `T` if it succeeds.
#[inline]
pub(crate) unsafe fn output<T>(what: &str, call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    call(value.as_mut_ptr()).check(what)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { value.assume_init() })
}

#[cold]
fn describe(code: CUresult, what: &str, kind: ErrorKind) -> Error {
    let mut text = ptr::null();
    // SAFETY: the driver gives constant text, or null.
    let text = unsafe {
        sys::cuGetErrorString(code, &mut text);
        text_at(text)
    };
    let text = if text.is_empty() { "the driver gives no reason" } else { &text };
    Error::new(kind, format!("{what}: {text} (CUDA error {})", code as u32))
}

/// By number, as drivers have codes that are newer than the bindings.
fn kind_of(code: u32) -> ErrorKind {
    match code {
        2 => ErrorKind::OutOfMemory,
        // A stub library, a busy or missing device, or a driver that does not match its kernel module.
        34 | 46 | 100 | 802..=805 => ErrorKind::Unavailable,
        // No compiler for this PTX, or no such ability.
        221..=223 | 801 => ErrorKind::Unsupported,
        // The driver has shut down, or a fault of the memory or of a kernel has spoiled the context for good.
        4 | 214 | 220 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 721 | 810 | 911 => ErrorKind::DeviceLost,
        _ => ErrorKind::Failed,
    }
}
