//! A device's primary context, which other CUDA libraries in the process share.

use cudarc::driver::sys::{self, CUcontext, CUdevice, CUresult, CUstreamCaptureMode};
use umat_hal_api::Result;
use umat_hal_api::sdk::{LogLevel, log};

use crate::error::{Check, output};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Context(CUcontext);

// SAFETY: any thread may make a context current.
unsafe impl Send for Context {}
// SAFETY: a context may be current on several threads at once.
unsafe impl Sync for Context {}

impl Context {
    /// Keeps the primary context alive for the rest of the process.
    pub fn retain(id: CUdevice) -> Result<Self> {
        // SAFETY: the call writes the handle.
        unsafe { output("opening the device", |context| sys::cuDevicePrimaryCtxRetain(context, id)) }.map(Self)
    }

    pub fn raw(self) -> CUcontext {
        self.0
    }

    /// Makes the context current until the guard is dropped. The caller's own, or its lack of one, then returns.
    #[inline]
    pub fn enter(self) -> Result<Entered> {
        // SAFETY: the first call writes a handle, and the context is never released.
        unsafe {
            let previous = output("entering the context", |current| sys::cuCtxGetCurrent(current))?;
            if previous == self.0 {
                return Ok(Entered(None));
            }
            sys::cuCtxSetCurrent(self.0).check("entering the context")?;
            Ok(Entered(Some(previous)))
        }
    }

    /// As [`enter`](Self::enter), for calls that allocate or wait.
    ///
    /// While another library captures a graph, the driver would refuse those, and spoil the capture. They touch none of
    /// that library's streams, so the thread opts out of the driver's caution.
    pub fn enter_aside(self) -> Result<(Entered, Relaxed)> {
        let (entered, mut mode) = (self.enter()?, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED);
        // SAFETY: the call reads one mode, and writes another.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) }.check("entering the context")?;
        Ok((entered, Relaxed(mode)))
    }

    /// Destroys one of the context's objects. That fails only on a lost device, which a wait will report.
    pub fn destroy(self, destroy: impl FnOnce() -> CUresult) {
        if let Err(error) = self.enter_aside().and_then(|_entered| destroy().check("releasing a CUDA object")) {
            log(LogLevel::Debug, error.message());
        }
    }
}

/// Holds the context to go back to, if it was another.
#[must_use]
pub(crate) struct Entered(Option<CUcontext>);

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.0 {
            // SAFETY: the handle was this thread's current context, or null.
            unsafe { sys::cuCtxSetCurrent(previous) };
        }
    }
}

/// Holds the mode of capture to go back to.
#[must_use]
pub(crate) struct Relaxed(CUstreamCaptureMode);

impl Drop for Relaxed {
    fn drop(&mut self) {
        // SAFETY: the call reads one mode, and writes another.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.0) };
    }
}
