//! Buffers, and the memory behind them. All memory that the host sees is coherent, and stays mapped.

use std::sync::Mutex;

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use umat_hal_api::sdk::{HostAddress, LogLevel, log};
use umat_hal_api::{Error, Features, MemoryKind, Result};

use crate::device::Device;
use crate::error::{During, out_of_memory};
use crate::info::Adapter;

/// Drivers may allow as few as 4,096 allocations, so small buffers share blocks of this size.
const BLOCK_BYTES: u64 = 16 << 20;

/// A larger buffer has memory of its own, which freeing it gives straight back to the driver.
const LARGEST_SHARED_BYTES: u64 = BLOCK_BYTES / 4;

/// Buffers in one block share no cache line.
const ALIGNMENT: u64 = 256;

pub(crate) const USAGE: vk::BufferUsageFlags = {
    use vk::BufferUsageFlags as Usage;
    Usage::from_raw(Usage::STORAGE_BUFFER.as_raw() | Usage::TRANSFER_SRC.as_raw() | Usage::TRANSFER_DST.as_raw())
};

pub(crate) struct Heaps(Mutex<Allocator>);

impl Heaps {
    pub fn new(adapter: &Adapter, raw: &ash::Device) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: adapter.instance.clone(),
            device: raw.clone(),
            physical_device: adapter.physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        });
        Ok(Self(Mutex::new(allocator.map_err(|error| Error::failed(error.to_string()))?)))
    }

    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        location: MemoryLocation,
        buffer: vk::Buffer,
    ) -> Result<Allocation> {
        let request = AllocationCreateDesc {
            name: "",
            requirements: needs.alignment(needs.alignment.max(ALIGNMENT)),
            location,
            linear: true,
            allocation_scheme: match needs.size {
                ..=LARGEST_SHARED_BYTES => AllocationScheme::GpuAllocatorManaged,
                _ => AllocationScheme::DedicatedBuffer(buffer),
            },
        };
        self.0.lock().unwrap().allocate(&request).map_err(|error| {
            let message = format!("cannot allocate {} bytes: {error}", needs.size);
            match error {
                // `Internal` is how the allocator reports that the host's memory, or the count of allocations, ran out.
                AllocationError::OutOfMemory | AllocationError::FailedToMap(_) | AllocationError::Internal(_) => {
                    out_of_memory(message)
                }
                _ => Error::failed(message),
            }
        })
    }
}

pub(crate) struct Buffer {
    device: &'static Device,
    pub raw: vk::Buffer,
    /// Where the first byte is in `raw`. An import begins at the start of a page.
    pub start: u64,
    /// The exposed address of the first byte, if the host may map it.
    pub mapped: Option<usize>,
    pub backing: Backing,
}

pub(crate) enum Backing {
    None,
    Allocated(Allocation),
    Imported(vk::DeviceMemory),
}

impl Buffer {
    /// A buffer with no memory yet.
    pub fn unbound(device: &'static Device, request: &vk::BufferCreateInfo) -> Result<(Self, vk::MemoryRequirements)> {
        let limit = device.adapter.info.max_allocation_bytes;
        if request.size > limit {
            return Err(out_of_memory(format!("a buffer holds at most {limit} bytes, not {}", request.size)));
        }
        // SAFETY: the size is within the device's limit.
        let raw = unsafe { device.raw.create_buffer(request, None) }.during("vkCreateBuffer")?;
        // SAFETY: the buffer is live.
        let needs = unsafe { device.raw.get_buffer_memory_requirements(raw) };
        Ok((Self { device, raw, start: 0, mapped: None, backing: Backing::None }, needs))
    }

    /// Gives an unbound buffer the memory that was made for it.
    pub fn bind(&mut self, backing: Backing) -> Result<()> {
        self.backing = backing;
        // SAFETY: the memory meets the buffer's requirements, and is freed only with it.
        unsafe {
            match &self.backing {
                Backing::None => Ok(()),
                Backing::Allocated(part) => self.device.raw.bind_buffer_memory(self.raw, part.memory(), part.offset()),
                Backing::Imported(memory) => self.device.raw.bind_buffer_memory(self.raw, *memory, 0),
            }
        }
        .during("vkBindBufferMemory")
    }

    pub fn allocate(device: &'static Device, bytes: u64, kind: MemoryKind) -> Result<Self> {
        let request = vk::BufferCreateInfo::default().size(bytes.max(1)).usage(USAGE);
        let (mut buffer, needs) = Self::unbound(device, &request)?;
        let mappable = kind == MemoryKind::Staging || device.adapter.has(Features::HOST_MEMORY);
        // `GpuToCpu` is coherent memory, cached if the device has any.
        let location = if mappable { MemoryLocation::GpuToCpu } else { MemoryLocation::GpuOnly };
        let allocation = device.heaps.allocate(needs, location, buffer.raw)?;
        if let Some(address) = allocation.mapped_ptr().filter(|_| mappable) {
            // SAFETY: the allocation is at least this long, and nothing else uses it yet.
            unsafe { address.cast::<u8>().write_bytes(0, bytes as usize) };
            buffer.mapped = Some(address.as_ptr().expose_provenance());
        }
        buffer.bind(Backing::Allocated(allocation))?;
        Ok(buffer)
    }

    pub fn address(&self) -> Result<HostAddress> {
        let address = self.mapped.ok_or_else(|| Error::unsupported("the host cannot reach this device's memory"))?;
        // SAFETY: the whole buffer stays mapped until it is dropped.
        Ok(unsafe { HostAddress::new(std::ptr::with_exposed_provenance_mut(address)) })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the host frees a buffer only when no pending work uses it.
        unsafe { self.device.raw.destroy_buffer(self.raw, None) };
        match std::mem::replace(&mut self.backing, Backing::None) {
            Backing::None => {}
            Backing::Allocated(allocation) => {
                let freed = self.device.heaps.0.lock().unwrap().free(allocation);
                freed.unwrap_or_else(|error| log(LogLevel::Error, &format!("cannot free a buffer: {error}")));
            }
            // SAFETY: only this buffer used the memory.
            Backing::Imported(memory) => unsafe { self.device.raw.free_memory(memory, None) },
        }
    }
}
