//! In-order command queues, and copies on them.

use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cl3::command_queue::{
    CL_NON_BLOCKING, CL_QUEUE_PROFILING_ENABLE, create_command_queue, finish, flush, release_command_queue,
};
use cl3::error_codes::{CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP};
use cl3::types::{cl_command_queue, cl_command_queue_properties, cl_device_id, cl_int};
use umat_hal_api::Result;
use umat_hal_api::sdk::{RowCopy, Rows};

use crate::device::Device;
use crate::error::Check;
use crate::event::Event;
use crate::handle::Handle;
use crate::memory::Buffer;

/// Queues a command that waits for no event and makes none: an event costs more than many a command.
macro_rules! enqueue {
    ($command:ident($($argument:expr),* $(,)?)) => {{
        let loader = cl3::load_library().as_ref().ok();
        match loader.and_then(|loader| loader.$command($($argument,)* 0, std::ptr::null(), std::ptr::null_mut())) {
            Some(cl3::error_codes::CL_SUCCESS) => Ok(()),
            code => Err(code.unwrap_or(cl3::error_codes::DLOPEN_FUNCTION_NOT_AVAILABLE)),
        }
    }};
}
pub(crate) use enqueue;

pub(crate) struct Stream {
    queue: Arc<Handle>,
    unflushed: bool,
    settled: bool,
    queues: Arc<Queues>,
}

impl Stream {
    pub fn create(device: &Device) -> Result<Self> {
        let mut stream = Self::wrap(device, create_queue(&device.context, device.description.id.id(), 0)?);
        stream.settled = false;
        Ok(stream)
    }

    /// Moves to the queue that the stream keeps for good, which can time its events.
    ///
    /// Such a queue makes every event and wait several microseconds slower, so a stream does without until it is timed
    /// or its queue is lent out.
    pub fn settle(&mut self, device: &Device) -> Result<()> {
        if !self.settled {
            let queue = create_queue(&device.context, device.description.id.id(), CL_QUEUE_PROFILING_ENABLE)?;
            let (mut successor, last) = (Self::wrap(device, queue), Event::record(self)?);
            self.flush()?;
            successor.order_after(&last)?;
            *self = successor;
        }
        Ok(())
    }

    pub fn wrap(device: &Device, queue: Handle) -> Self {
        let queue = Arc::new(queue);
        device.queues.lock().live.push(queue.clone());
        Self { queue, unflushed: false, settled: true, queues: device.queues.clone() }
    }

    pub fn raw(&self) -> cl_command_queue {
        self.queue.raw()
    }

    /// The queue, for a command that the next flush must start.
    pub fn for_command(&mut self) -> cl_command_queue {
        self.unflushed = true;
        self.raw()
    }

    pub fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.unflushed) { flush(self.raw()).check_work() } else { Ok(()) }
    }

    pub fn order_after(&mut self, event: &Event) -> Result<()> {
        // SAFETY: the queue and the event share a context, and the barrier's event is new.
        unsafe {
            cl3::command_queue::enqueue_barrier_with_wait_list(self.for_command(), 1, &event.raw())
                .map(|barrier| drop(Event::own(barrier)))
                .check("ordering streams")
        }
    }

    pub fn copy(&mut self, copy: &RowCopy<'_, Buffer>) -> Result<()> {
        let (queue, from, to) = (self.for_command(), Side::of(&copy.source), Side::of(&copy.destination));
        copy_rows(queue, from, to, copy.row_bytes as usize, copy.rows as usize).check("copying")
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // The queue may still hold work, which a device-wide wait must cover.
        let last = Event::record(self).ok().filter(|_| self.flush().is_ok());
        let mut queues = self.queues.lock();
        queues.live.retain(|queue| !Arc::ptr_eq(queue, &self.queue));
        queues.departed.retain(|event| event.is_complete() == Ok(false));
        queues.departed.extend(last.map(Arc::new));
    }
}

/// All the work of a device, for which OpenCL has no wait of its own.
#[derive(Default)]
pub(crate) struct Queues(Mutex<Work>);

#[derive(Clone, Default)]
struct Work {
    live: Vec<Arc<Handle>>,
    /// The last event of each queue that was released.
    departed: Vec<Arc<Event>>,
}

impl Queues {
    pub fn finish(&self) -> Result<()> {
        let Work { live, departed } = self.lock().clone();
        live.iter().try_for_each(|queue| finish(queue.raw())).check_work()?;
        departed.iter().try_for_each(|event| event.wait()).check_work()
    }

    fn lock(&self) -> MutexGuard<'_, Work> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn create_queue(
    context: &Handle,
    id: cl_device_id,
    properties: cl_command_queue_properties,
) -> Result<Handle> {
    // SAFETY: the device is the context's, and the queue is new.
    unsafe {
        #[allow(deprecated, reason = "OpenCL 1.2 has no other way")]
        let queue = create_command_queue(context.raw(), id, properties);
        Ok(Handle::new(queue.check("creating a queue")?, release_command_queue))
    }
}

/// One side of a copy. The host has checked that its rows lie in the buffer.
#[derive(Clone, Copy)]
struct Side<'a> {
    buffer: &'a Buffer,
    offset: usize,
    pitch: usize,
}

impl<'a> Side<'a> {
    fn of(rows: &Rows<'a, Buffer>) -> Self {
        Self { buffer: rows.buffer, offset: rows.buffer.start + rows.offset as usize, pitch: rows.pitch as usize }
    }

    fn row(self, row: usize) -> Self {
        Self { offset: self.offset + row * self.pitch, ..self }
    }

    fn host(self) -> Option<*mut std::ffi::c_void> {
        self.buffer.pinned().map(|address| address.wrapping_add(self.offset).cast())
    }

    fn origin(self) -> [usize; 3] {
        [self.offset % self.pitch, self.offset / self.pitch, 0]
    }
}

/// Copies in as few commands as the driver accepts.
///
/// Drivers refuse some sound rectangles, and each its own: one checks bounds too strictly, another takes interleaved
/// rows for overlapping ones. Halving ends, at worst, in single rows.
fn copy_rows(queue: cl_command_queue, from: Side<'_>, to: Side<'_>, width: usize, rows: usize) -> Result<(), cl_int> {
    if rows == 1 || (from.pitch == width && to.pitch == width) {
        return copy_run(queue, from, to, width * rows);
    }
    // OpenCL allows one buffer only one pitch.
    if from.buffer.raw() != to.buffer.raw() || from.pitch == to.pitch {
        match copy_rectangle(queue, from, to, [width, rows, 1]) {
            Err(CL_INVALID_VALUE | CL_MEM_COPY_OVERLAP) => {}
            outcome => return outcome,
        }
    }
    let half = rows / 2;
    copy_rows(queue, from, to, width, half)?;
    copy_rows(queue, from.row(half), to.row(half), width, rows - half)
}

fn copy_run(queue: cl_command_queue, from: Side<'_>, to: Side<'_>, bytes: usize) -> Result<(), cl_int> {
    let (source, destination) = (from.buffer.raw(), to.buffer.raw());
    match (from.host(), to.host()) {
        (Some(host), _) => enqueue!(clEnqueueWriteBuffer(queue, destination, CL_NON_BLOCKING, to.offset, bytes, host)),
        (_, Some(host)) => enqueue!(clEnqueueReadBuffer(queue, source, CL_NON_BLOCKING, from.offset, bytes, host)),
        _ => enqueue!(clEnqueueCopyBuffer(queue, source, destination, from.offset, to.offset, bytes)),
    }
}

#[rustfmt::skip]
fn copy_rectangle(queue: cl_command_queue, from: Side<'_>, to: Side<'_>, region: [usize; 3]) -> Result<(), cl_int> {
    let (source, destination) = (from.buffer.raw(), to.buffer.raw());
    let origins = [from.origin(), to.origin(), [0; 3]];
    let [from_origin, to_origin, zero] = origins.each_ref().map(|origin| origin.as_ptr());
    let region = ptr::from_ref(&region).cast();
    match (from.host(), to.host()) {
        (Some(host), _) => enqueue!(clEnqueueWriteBufferRect(
            queue, destination, CL_NON_BLOCKING, to_origin, zero, region, to.pitch, 0, from.pitch, 0, host
        )),
        (_, Some(host)) => enqueue!(clEnqueueReadBufferRect(
            queue, source, CL_NON_BLOCKING, from_origin, zero, region, from.pitch, 0, to.pitch, 0, host
        )),
        _ => enqueue!(clEnqueueCopyBufferRect(
            queue, source, destination, from_origin, to_origin, region, from.pitch, 0, to.pitch, 0
        )),
    }
}
