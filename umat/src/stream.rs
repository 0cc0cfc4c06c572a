use std::fmt;
use std::time::Duration;

use umat_hal_core as core;

use crate::{Device, Result};

/// A queue of work on one device. Clones are the same queue.
///
/// Few programs need one: each thread has its own for each device, and umat orders all uses of a
/// [`UMat`](crate::UMat) across streams. A second stream lets one thread's independent work overlap.
///
/// ```
/// use umat::{DType, Device, Stream};
///
/// let device = Device::default_accelerator()?;
/// let stream = Stream::new(&device)?;
/// let _scope = stream.enter();
/// let start = stream.record()?;
/// let black = device.allocator().zeros(DType::U8, [1080, 1920, 3])?;
/// println!("{black:?} took {:?}", stream.record()?.since(&start)?);
/// # Ok::<(), umat::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream(pub(crate) core::Stream);

impl Stream {
    /// A stream that nothing else is using.
    pub fn new(device: &Device) -> Result<Self> {
        core::Stream::new(device.0).map(Self)
    }

    /// The stream that this thread's calls on `device` go to.
    pub fn current(device: &Device) -> Result<Self> {
        core::Stream::current(device.0).map(Self)
    }

    /// Wraps another library's stream, such as a `cuda.stream`, so that umat's work is ordered with that library's.
    ///
    /// # Safety
    /// `handle` is a stream of this kind on this device, and stays valid until the last clone, scope and loan are dropped.
    pub unsafe fn adopt(device: &Device, kind: &str, handle: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { core::Stream::adopt(device.0, kind, handle) }.map(Self)
    }

    /// The stream's device.
    pub fn device(&self) -> Device {
        Device(self.0.device())
    }

    /// Sends this thread's calls on the stream's device here, until the scope is dropped.
    pub fn enter(&self) -> StreamScope {
        StreamScope { _scope: self.0.enter() }
    }

    /// Waits for the work that umat has queued here.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// An event after all that the stream holds so far.
    pub fn record(&self) -> Result<Event> {
        self.0.record().map(Event)
    }

    /// Orders the stream's later work after an event. The thread waits only if the event is another device's.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.0.wait_for(&event.0)
    }

    /// The driver's `cuda.stream` or `opencl.queue`. It stays umat's.
    pub fn native_handle(&self, kind: &str) -> Result<u64> {
        self.0.native_handle(kind)
    }

    #[doc(hidden)]
    pub fn core(&self) -> &core::Stream {
        &self.0
    }
}

/// See [`Stream::enter`].
#[must_use = "the stream is current only until this is dropped"]
pub struct StreamScope {
    _scope: core::StreamScope,
}

/// A point in a stream, with the time at which the device passed it.
pub struct Event(core::Event);

impl Event {
    /// Whether the device has passed the event. It does not wait.
    pub fn is_ready(&self) -> Result<bool> {
        self.0.is_ready()
    }

    /// Waits until the device has passed the event.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// Waits for both events, and gives the device's time from `start` to this one; zero if `start` came later.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        self.0.since(&start.0)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream(on {})", self.device())
    }
}

impl fmt::Debug for StreamScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StreamScope")
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event(on {})", self.0.device())
    }
}
