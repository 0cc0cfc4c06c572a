//! An open device.

use ash::{khr, vk};
use umat_hal_api::sdk::{self, Exported, ForeignMemory, HostAddress, KernelSource, Launch, RowCopy};
use umat_hal_api::{Access, MemoryKind, Result};

use crate::error::During;
use crate::event::{Clock, Event};
use crate::hazard::Use;
use crate::info::Adapter;
use crate::interop;
use crate::kernel::Kernel;
use crate::memory::{Buffer, Heaps};
use crate::queue::Queue;
use crate::stream::Stream;

/// It is never destroyed, so all that it makes can refer to it.
pub(crate) struct Device {
    pub adapter: &'static Adapter,
    pub raw: &'static ash::Device,
    pub push_descriptors: Option<khr::push_descriptor::Device>,
    pub heaps: Heaps,
    pub queue: Queue,
    pub clock: Clock,
}

impl Device {
    pub fn open(adapter: &'static Adapter) -> Result<&'static Self> {
        let raw: &ash::Device = Box::leak(Box::new(create(adapter)?));
        let pushes = adapter.extensions.contains(&khr::push_descriptor::NAME);
        Ok(Box::leak(Box::new(Self {
            adapter,
            raw,
            push_descriptors: pushes.then(|| khr::push_descriptor::Device::new(adapter.instance, raw)),
            heaps: Heaps::new(adapter, raw)?,
            queue: Queue::new(adapter, raw)?,
            clock: Clock::default(),
        })))
    }
}

/// Enables exactly the features that the adapter reports.
fn create(adapter: &Adapter) -> Result<ash::Device> {
    let queues =
        [vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family).queue_priorities(&[0.5])];
    let extensions: Vec<_> = adapter.extensions.iter().map(|name| name.as_ptr()).collect();
    let mut timeline = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let request = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut timeline);
    let mut enabled = adapter.capabilities;
    let mut features = enabled.chain(&adapter.extensions);
    // SAFETY: the request names only what the device offers.
    unsafe { adapter.instance.create_device(adapter.physical, &request.push_next(&mut features), None) }
        .during("vkCreateDevice")
}

impl sdk::Device for &'static Device {
    type Buffer = Buffer;
    type Stream = Stream;
    type Event = Event;
    type Plan = ();
    type Kernel = Kernel;

    fn allocate(&self, bytes: u64, kind: MemoryKind) -> Result<Buffer> {
        Buffer::allocate(self, bytes, kind)
    }

    fn map(&self, buffer: &Buffer, _: Access) -> Result<HostAddress> {
        buffer.address()
    }

    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream::new(self))
    }

    fn flush(&self, stream: &mut Stream) -> Result<()> {
        stream.flush()
    }

    fn copy(&self, stream: &mut Stream, copy: &RowCopy<'_, Buffer>) -> Result<()> {
        stream.copy(copy)
    }

    fn record(&self, stream: &mut Stream, timed: bool) -> Result<Event> {
        Event::record(self, stream, timed)
    }

    fn order_after(&self, stream: &mut Stream, event: &Event) -> Result<()> {
        stream.order_after(event.batch);
        Ok(())
    }

    fn is_complete(&self, event: &Event) -> Result<bool> {
        self.queue.has_finished(event.batch)
    }

    fn wait(&self, event: &Event) -> Result<()> {
        self.queue.wait(event.batch)
    }

    fn elapsed(&self, start: &Event, end: &Event) -> Result<i64> {
        end.nanoseconds_since(start)
    }

    fn compile(&self, source: &KernelSource<'_>) -> Result<Kernel> {
        Kernel::compile(self, source)
    }

    fn binary(&self, kernel: &Kernel) -> Result<Vec<u8>> {
        kernel.binary()
    }

    fn launch(&self, stream: &mut Stream, kernel: &Kernel, launch: &Launch<'_, Buffer>) -> Result<()> {
        kernel.launch(stream, launch)
    }

    fn import_buffer(&self, memory: &ForeignMemory<'_>) -> Result<Buffer> {
        interop::import_buffer(self, memory)
    }

    fn export_buffer(&self, buffer: &Buffer, kind: &str) -> Result<Exported> {
        interop::export_buffer(buffer, kind)
    }

    fn native_handle(&self, _: Option<&mut Stream>, kind: &str) -> Result<u64> {
        interop::native_handle(self, kind)
    }

    fn wait_idle(&self) -> Result<()> {
        // A batch finishes after all that was submitted before it, by anyone.
        let last = self.queue.append(Use::ALL, |_| Ok(()))?;
        self.queue.submit_through(last)?;
        self.queue.wait(last)
    }
}
