//! Shares memory and streams with other libraries, which must work in the device's primary context.

use std::ptr;

use cudarc::driver::sys::CUpointer_attribute::{self, *};
use cudarc::driver::sys::{self, CUdeviceptr, CUmemorytype};
use umat_hal_api::sdk::{Exported, ForeignMemory};
use umat_hal_api::{Error, ErrorKind, Result};

use crate::device::Device;
use crate::error::output;
use crate::memory::Buffer;
use crate::stream::Stream;

/// `CU_STREAM_PER_THREAD`, which names another stream on each thread.
const PER_THREAD_STREAM: u64 = 2;

pub(crate) fn import_buffer(device: &Device, memory: &ForeignMemory<'_>) -> Result<Buffer> {
    let (first, bytes) = (memory.handle, memory.bytes);
    let refusal = match &*memory.kind {
        "cuda.pointer" => Error::invalid(format!("the {bytes} bytes at {first:#x} are not CUDA memory")),
        "host.pointer" => Error::unsupported("a CUDA device can work in host memory only if that is pinned"),
        kind => return Err(Error::unsupported(format!("a CUDA device imports a cuda.pointer, not a {kind}"))),
    };
    let refuse = |error: Error| if error.kind() == ErrorKind::DeviceLost { error } else { refusal.clone() };
    // SAFETY: each attribute is read as the type that the driver gives it.
    let (kind, ordinal) = unsafe {
        (
            attribute::<u32>(first, CU_POINTER_ATTRIBUTE_MEMORY_TYPE).map_err(refuse)?,
            attribute::<i32>(first, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL).map_err(refuse)?,
        )
    };
    if kind == CUmemorytype::CU_MEMORYTYPE_DEVICE as u32 && ordinal != device.description.ordinal {
        return Err(Error::invalid(format!("the memory at {first:#x} belongs to cuda:{ordinal}")));
    }
    // SAFETY: the attribute is an address.
    let on_device = |address| unsafe { attribute(address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER) }.map_err(refuse);
    on_device(first.saturating_add(bytes.saturating_sub(1)))?;
    Ok(Buffer::wrap(device.context, on_device(first)?))
}

/// # Safety
/// `T` is the attribute's type.
unsafe fn attribute<T>(address: CUdeviceptr, name: CUpointer_attribute) -> Result<T> {
    // SAFETY: the caller's promise. The driver only looks the address up.
    unsafe { output("importing memory", |value: *mut T| sys::cuPointerGetAttribute(value.cast(), name, address)) }
}

pub(crate) fn export_buffer(buffer: &Buffer, kind: &str) -> Result<Exported> {
    match (kind, buffer.pinned()) {
        ("cuda.pointer", _) | ("host.pointer", Some(_)) => Ok(Exported { handle: buffer.address, offset: 0 }),
        _ => Err(Error::unsupported(format!("a CUDA device's memory is a cuda.pointer, not a {kind}"))),
    }
}

pub(crate) fn import_stream(device: &Device, kind: &str, handle: u64) -> Result<Stream> {
    if kind != "cuda.stream" {
        return Err(Error::unsupported(format!("a CUDA device adopts a cuda.stream, not a {kind}")));
    }
    if handle == PER_THREAD_STREAM {
        return Err(Error::unsupported(
            "other threads cannot wait for the per-thread default stream; pass a created stream or the legacy default",
        ));
    }
    let raw = ptr::with_exposed_provenance_mut(handle as usize);
    // SAFETY: the host passes a live stream, and the call writes a handle.
    let context = unsafe { output("adopting a stream", |context| sys::cuStreamGetCtx(raw, context)) }?;
    if context != device.context.raw() {
        return Err(Error::invalid("the cuda.stream does not belong to this device's primary context"));
    }
    Ok(Stream::wrap(raw))
}

pub(crate) fn native_handle(device: &Device, stream: Option<&mut Stream>, kind: &str) -> Result<u64> {
    match (kind, stream) {
        ("cuda.stream", Some(stream)) => Ok(stream.raw().expose_provenance() as u64),
        ("cuda.context", _) => Ok(device.context.raw().expose_provenance() as u64),
        _ => Err(Error::unsupported(format!("a CUDA device has no {kind}"))),
    }
}
