//! Points in a stream.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::sys::{self, CUevent, CUevent_flags, CUresult};
use umat_hal_api::Result;

use crate::context::Context;
use crate::error::{Check, output};
use crate::stream::Stream;

const MAX_SPARES: usize = 256;

pub(crate) struct Event {
    raw: Raw,
    spares: Arc<Spares>,
}

#[derive(Clone, Copy)]
struct Raw(CUevent);

// SAFETY: an event belongs to no thread.
unsafe impl Send for Raw {}
// SAFETY: the driver locks an event itself.
unsafe impl Sync for Raw {}

/// Dropped events, kept so that a steady loop creates none.
///
/// One may be recorded again at once: a stream that waits for it has already noted which work that means.
pub(crate) struct Spares {
    context: Context,
    flags: CUevent_flags,
    events: Mutex<Vec<Raw>>,
}

impl Spares {
    pub fn new(context: Context, timed: bool) -> Self {
        let flags = if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        Self { context, flags, events: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Raw>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Event {
    pub fn record(spares: &Arc<Spares>, stream: &mut Stream) -> Result<Self> {
        let spare = spares.lock().pop();
        let raw = match spare {
            Some(raw) => raw,
            None => {
                // SAFETY: the call writes the handle.
                Raw(unsafe { output("creating an event", |event| sys::cuEventCreate(event, spares.flags as u32)) }?)
            }
        };
        let event = Self { raw, spares: spares.clone() };
        // SAFETY: the event and the stream are live, and of one context.
        unsafe { sys::cuEventRecord(event.raw(), stream.raw()) }.check("recording an event")?;
        Ok(event)
    }

    pub fn raw(&self) -> CUevent {
        self.raw.0
    }

    pub fn is_complete(&self) -> Result<bool> {
        // SAFETY: the event is live.
        let status = unsafe { sys::cuEventQuery(self.raw()) };
        if status == CUresult::CUDA_ERROR_NOT_READY { Ok(false) } else { status.check_work().map(|()| true) }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { sys::cuEventSynchronize(self.raw()) }.check_work()
    }

    /// Nanoseconds on the device's clock.
    pub fn since(&self, start: &Self) -> Result<i64> {
        // SAFETY: both events are live, and the call writes one number.
        let milliseconds =
            unsafe { output("timing events", |time| sys::cuEventElapsedTime(time, start.raw(), self.raw())) }?;
        Ok((f64::from(milliseconds) * 1e6).round() as i64)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let mut spares = self.spares.lock();
        if spares.len() < MAX_SPARES {
            return spares.push(self.raw);
        }
        drop(spares);
        // SAFETY: the event is ours, and the driver keeps it for as long as it is pending.
        self.spares.context.destroy(|| unsafe { sys::cuEventDestroy_v2(self.raw()) });
    }
}
