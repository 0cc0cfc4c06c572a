//! An open device: the SDK's methods, each of which another module carries out.

use std::sync::Arc;

use cudarc::driver::sys;
use umat_hal_api::sdk::{
    self, Call, Exported, ForeignMemory, HostAddress, KernelSource, Launch, Operands, Prepared, RowCopy, Steps,
};
use umat_hal_api::{Access, MemoryKind, Result};

use crate::context::Context;
use crate::cublas::Cublas;
use crate::error::Check;
use crate::event::{Event, Spares};
use crate::gemm::Gemm;
use crate::info::Description;
use crate::interop;
use crate::kernel::Kernel;
use crate::memory::Buffer;
use crate::recording::Recording;
use crate::stream::{Peers, Stream};

pub(crate) struct Device {
    pub description: &'static Description,
    pub context: Context,
    pub peers: Peers,
    pub cublas: Cublas,
    /// Events without and with timing.
    events: [Arc<Spares>; 2],
}

impl Device {
    pub fn open(description: &'static Description) -> Result<Self> {
        let context = Context::retain(description.id)?;
        let events = [false, true].map(|timed| Arc::new(Spares::new(context, timed)));
        Ok(Self { description, context, peers: Peers::default(), cublas: Cublas::default(), events })
    }
}

/// Each method that calls the driver enters the context first, and the other modules rely on that.
impl sdk::Device for Device {
    type Buffer = Buffer;
    type Stream = Stream;
    type Event = Event;
    type Plan = Gemm;
    type Kernel = Kernel;

    fn allocate(&self, bytes: u64, kind: MemoryKind) -> Result<Buffer> {
        let _entered = self.context.enter_aside()?;
        Buffer::allocate(self.context, bytes, kind)
    }

    fn map(&self, buffer: &Buffer, _: Access) -> Result<HostAddress> {
        buffer.map()
    }

    fn create_stream(&self) -> Result<Stream> {
        let _entered = self.context.enter_aside()?;
        Stream::create(self.context)
    }

    fn copy(&self, stream: &mut Stream, copy: &RowCopy<'_, Buffer>) -> Result<()> {
        let _entered = self.context.enter()?;
        stream.copy(self, copy)
    }

    fn record(&self, stream: &mut Stream, timed: bool) -> Result<Event> {
        let _entered = self.context.enter()?;
        Event::record(&self.events[usize::from(timed)], stream)
    }

    fn order_after(&self, stream: &mut Stream, event: &Event) -> Result<()> {
        let _entered = self.context.enter()?;
        stream.order_after(event)
    }

    fn is_complete(&self, event: &Event) -> Result<bool> {
        let _entered = self.context.enter_aside()?;
        event.is_complete()
    }

    fn wait(&self, event: &Event) -> Result<()> {
        let _entered = self.context.enter_aside()?;
        event.wait()
    }

    fn elapsed(&self, start: &Event, end: &Event) -> Result<i64> {
        let _entered = self.context.enter_aside()?;
        end.since(start)
    }

    fn prepare(&self, call: &Call<'_>) -> Result<Prepared<Gemm>> {
        let _entered = self.context.enter_aside()?;
        Gemm::prepare(&self.cublas, call)
    }

    fn enqueue(&self, stream: &mut Stream, gemm: &Gemm, operands: &Operands<'_, Buffer>) -> Result<()> {
        let _entered = self.context.enter()?;
        gemm.enqueue(&self.cublas, stream, operands)
    }

    fn compile(&self, source: &KernelSource<'_>) -> Result<Kernel> {
        let _entered = self.context.enter_aside()?;
        Kernel::create(self.context, source)
    }

    fn binary(&self, kernel: &Kernel) -> Result<Vec<u8>> {
        Ok(kernel.binary())
    }

    #[inline]
    fn launch(&self, stream: &mut Stream, kernel: &Kernel, launch: &Launch<'_, Buffer>) -> Result<()> {
        let _entered = self.context.enter()?;
        kernel.launch(stream, launch)
    }

    fn record_launches(&self, steps: &Steps<'_, Self>) -> Result<Box<dyn sdk::Recording<Self>>> {
        let _entered = self.context.enter_aside()?;
        Ok(Box::new(Recording::create(self, steps)?))
    }

    fn import_buffer(&self, memory: &ForeignMemory<'_>) -> Result<Buffer> {
        let _entered = self.context.enter()?;
        interop::import_buffer(self, memory)
    }

    fn export_buffer(&self, buffer: &Buffer, kind: &str) -> Result<Exported> {
        interop::export_buffer(buffer, kind)
    }

    unsafe fn import_stream(&self, kind: &str, handle: u64) -> Result<Stream> {
        let _entered = self.context.enter()?;
        interop::import_stream(self, kind, handle)
    }

    fn native_handle(&self, stream: Option<&mut Stream>, kind: &str) -> Result<u64> {
        interop::native_handle(self, stream, kind)
    }

    fn wait_idle(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the context is current.
        unsafe { sys::cuCtxSynchronize() }.check_work()
    }
}
