//! Shares memory and queues with other libraries, which must work in this device's `opencl.context`.

use std::ffi::c_void;
use std::ptr;

use cl3::command_queue::{
    CL_QUEUE_CONTEXT, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROPERTIES, get_command_queue_info,
    release_command_queue, retain_command_queue,
};
use cl3::info_type::InfoType;
use cl3::memory::{
    CL_MEM_CONTEXT, CL_MEM_SIZE, CL_MEM_USE_HOST_PTR, get_mem_object_info, release_mem_object, retain_mem_object,
};
use umat_hal_api::sdk::{Exported, ForeignMemory};
use umat_hal_api::{DeviceKind, Error, Features, Result};

use crate::device::Device;
use crate::error::Check;
use crate::handle::Handle;
use crate::memory::{self, Buffer};
use crate::stream::Stream;

pub(crate) fn import_buffer(device: &Device, memory: &ForeignMemory<'_>) -> Result<Buffer> {
    let (raw, bytes, mappable) = (pointer(memory.handle), memory.bytes as usize, device.has(Features::HOST_MEMORY));
    match &*memory.kind {
        // A GPU's driver may work on a copy, and write it back over the owner's neighbouring bytes.
        "host.pointer" if mappable && device.description.info.kind == DeviceKind::Software => {
            // SAFETY: the host keeps foreign memory alive for as long as its buffer.
            Ok(Buffer::wrap(unsafe { memory::create(device, CL_MEM_USE_HOST_PTR, bytes, raw) }?, 0, bytes, true))
        }
        "opencl.mem" => {
            let ask = |name| get_mem_object_info(raw, name).check("importing an opencl.mem");
            check_context(device, ask(CL_MEM_CONTEXT)?, "opencl.mem")?;
            let (offset, size) = (memory.offset, ask(CL_MEM_SIZE)?.to_size() as u64);
            if !offset.is_multiple_of(16) || offset.saturating_add(memory.bytes) > size & !3 {
                return Err(Error::invalid(format!(
                    "an import must start at a multiple of 16 and lie in the whole words of the opencl.mem's {size} bytes, \
                     got {bytes} bytes at {offset}"
                )));
            }
            // SAFETY: the handle is a live buffer, and the new reference is ours.
            let handle = unsafe { retain_mem_object(raw).map(|()| Handle::new(raw, release_mem_object)) };
            Ok(Buffer::wrap(handle.check("importing an opencl.mem")?, offset as usize, bytes, mappable))
        }
        kind => Err(Error::unsupported(format!("this OpenCL device imports an opencl.mem, not a {kind}"))),
    }
}

pub(crate) fn export_buffer(buffer: &Buffer, kind: &str) -> Result<Exported> {
    match (kind, buffer.pinned()) {
        ("opencl.mem", None) => Ok(Exported { handle: number(buffer.raw()), offset: buffer.start as u64 }),
        ("host.pointer", Some(address)) => Ok(Exported { handle: number(address.cast()), offset: 0 }),
        _ => Err(Error::unsupported(format!("an OpenCL device's memory is an opencl.mem, not a {kind}"))),
    }
}

pub(crate) fn import_stream(device: &Device, kind: &str, handle: u64) -> Result<Stream> {
    if kind != "opencl.queue" {
        return Err(Error::unsupported(format!("an OpenCL device adopts an opencl.queue, not a {kind}")));
    }
    let raw = pointer(handle);
    let ask = |name| get_command_queue_info(raw, name).check("adopting an opencl.queue");
    check_context(device, ask(CL_QUEUE_CONTEXT)?, kind)?;
    if ask(CL_QUEUE_PROPERTIES)?.to_ulong() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        return Err(Error::invalid("the opencl.queue must run its commands in order"));
    }
    // SAFETY: the handle is a live queue, and the new reference is ours.
    let queue = unsafe { retain_command_queue(raw).map(|()| Handle::new(raw, release_command_queue)) };
    Ok(Stream::wrap(device, queue.check("adopting an opencl.queue")?))
}

pub(crate) fn native_handle(device: &Device, stream: Option<&mut Stream>, kind: &str) -> Result<u64> {
    match (kind, stream) {
        ("opencl.queue", Some(stream)) => stream.settle(device).map(|()| number(stream.raw())),
        ("opencl.context", _) => Ok(number(device.context.raw())),
        ("opencl.device", _) => Ok(number(device.description.id.id())),
        _ => Err(Error::unsupported(format!("an OpenCL device has no {kind}"))),
    }
}

fn check_context(device: &Device, context: InfoType, kind: &str) -> Result<()> {
    if context.to_ptr().cast_unsigned() == device.context.raw().addr() {
        return Ok(());
    }
    Err(Error::invalid(format!("the {kind} belongs to another context; create it in the device's opencl.context")))
}

fn pointer(handle: u64) -> *mut c_void {
    ptr::with_exposed_provenance_mut(handle as usize)
}

fn number(pointer: *mut c_void) -> u64 {
    pointer.expose_provenance() as u64
}
