//! Sharing memory and driver objects with other libraries.

use std::ptr;

use ash::ext::external_memory_host;
use ash::vk::{self, Handle};
use umat_hal_api::sdk::{Exported, ForeignMemory};
use umat_hal_api::{Error, Features, Result};

use crate::device::Device;
use crate::error::During;
use crate::memory::{Backing, Buffer, USAGE};

const HOST_ALLOCATION: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// Wraps the whole pages in which a host buffer lies.
pub(crate) fn import_buffer(device: &'static Device, memory: &ForeignMemory<'_>) -> Result<Buffer> {
    // A device with memory of its own would reach the pages across the bus, on every access.
    let shareable = memory.kind == "host.pointer" && device.adapter.has(Features::HOST_MEMORY);
    let page = device.adapter.import_alignment.filter(|_| shareable);
    let page = page.ok_or_else(|| Error::unsupported(format!("the device cannot import a {}", memory.kind)))?;
    let start = memory.handle % page;
    let pages = ptr::with_exposed_provenance_mut((memory.handle - start) as usize);
    let bytes = (start + memory.bytes.max(1)).next_multiple_of(page);

    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_ALLOCATION);
    let request = vk::BufferCreateInfo::default().size(bytes).usage(USAGE).push_next(&mut external);
    let (mut buffer, needs) = Buffer::unbound(device, &request)?;
    let memory_type = coherent_type(device, pages, needs.memory_type_bits)?.filter(|_| needs.size <= bytes);
    let memory_type = memory_type.ok_or_else(|| Error::unsupported("the device cannot share this host memory"))?;

    let mut import = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HOST_ALLOCATION).host_pointer(pages);
    let request =
        vk::MemoryAllocateInfo::default().allocation_size(bytes).memory_type_index(memory_type).push_next(&mut import);
    // SAFETY: each of the pages holds some of the host's buffer, which outlives this one.
    let imported = unsafe { device.raw.allocate_memory(&request, None) }.during("importing host memory")?;
    buffer.bind(Backing::Imported(imported))?;
    (buffer.start, buffer.mapped) = (start, Some(memory.handle as usize));
    Ok(buffer)
}

/// One of the `allowed` types of memory as which the pages can be imported, and that needs no flushing.
fn coherent_type(device: &Device, pages: *mut std::ffi::c_void, allowed: u32) -> Result<Option<u32>> {
    let adapter = device.adapter;
    let functions = external_memory_host::Device::new(adapter.instance, device.raw);
    let mut host = vk::MemoryHostPointerPropertiesEXT::default();
    // SAFETY: the extension is enabled, and the address is aligned as it asks.
    unsafe {
        (functions.fp().get_memory_host_pointer_properties_ext)(functions.device(), HOST_ALLOCATION, pages, &mut host)
    }
    .result()
    .during("vkGetMemoryHostPointerPropertiesEXT")?;
    // SAFETY: the instance listed this device.
    let memory = unsafe { adapter.instance.get_physical_device_memory_properties(adapter.physical) };
    Ok((0..memory.memory_type_count).find(|&index| {
        let flags = memory.memory_types[index as usize].property_flags;
        allowed & host.memory_type_bits & (1 << index) != 0 && flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
    }))
}

pub(crate) fn export_buffer(buffer: &Buffer, kind: &str) -> Result<Exported> {
    match kind {
        "vulkan.buffer" => Ok(Exported { handle: buffer.raw.as_raw(), offset: buffer.start }),
        "host.pointer" => Ok(Exported { handle: buffer.address()?.get().expose_provenance() as u64, offset: 0 }),
        _ => Err(Error::unsupported(format!("a Vulkan buffer has no {kind}"))),
    }
}

pub(crate) fn native_handle(device: &Device, kind: &str) -> Result<u64> {
    match kind {
        "vulkan.instance" => Ok(device.adapter.instance.handle().as_raw()),
        "vulkan.physical_device" => Ok(device.adapter.physical.as_raw()),
        "vulkan.device" => Ok(device.raw.handle().as_raw()),
        "vulkan.queue" => Ok(device.queue.raw.as_raw()),
        "vulkan.queue_family" => Ok(device.adapter.queue_family.into()),
        _ => Err(Error::unsupported(format!("a Vulkan device has no {kind}"))),
    }
}
