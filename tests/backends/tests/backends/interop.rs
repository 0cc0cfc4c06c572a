//! Memory and streams that belong to someone else.

use std::ffi::CStr;
use std::ptr;

use cudarc::driver::sys::{cuCtxGetCurrent, cuCtxSetCurrent};
use umat_backend_tests::Device;
use umat_hal_api::{Access, DeviceKind, ErrorKind, Features, MemoryKind, Result};

use crate::{on_each, pattern, refusal};

/// The kinds of a device's own buffers and streams.
fn kinds(device: &Device) -> Option<[&'static CStr; 2]> {
    match device.backend {
        "cuda" => Some([c"cuda.pointer", c"cuda.stream"]),
        "opencl" => Some([c"opencl.mem", c"opencl.queue"]),
        _ => None,
    }
}

#[test]
fn borrowed_memory_streams_and_contexts_are_left_to_their_owners() {
    on_each(|device, stream| {
        let Some([memory, queue]) = kinds(device) else { return Ok(()) };
        let (data, buffer) = (pattern(4096), stream.upload(&pattern(4096))?);
        let (handle, offset) = buffer.export(memory)?;
        let (handle, offset) = if device.backend == "cuda" { (handle + 256, 0) } else { (handle, offset + 256) };
        assert_eq!(refusal(device.import_buffer(memory, handle, offset, 1 << 42)), Some(ErrorKind::InvalidArgument));
        let imported = device.import_buffer(memory, handle, offset, 1000)?;
        let staging = device.allocate(4096, MemoryKind::Staging)?;

        let adopted = device.import_stream(queue, device.native_handle(Some(stream), queue)?)?;
        adopted.copy(imported.rows(0, 1000), staging.rows(0, 1000), [1, 1000])?;
        let event = adopted.record(0)?;
        drop(adopted);
        device.wait_idle()?;
        assert!(event.is_complete()?);
        assert!(staging.mapped(Access::Read, 1000, |host| host == &data[256..1256])?);
        drop(imported);
        assert!(stream.download(&buffer, 4096)? == data);
        if device.backend == "cuda" { check_that_the_callers_context_returns(device) } else { Ok(()) }
    });
}

#[test]
fn host_memory_is_used_in_place_or_refused() {
    #[repr(align(4096))]
    struct Page([u8; 4096]);
    on_each(|device, stream| {
        let mut page = Box::new(Page([9; 4096]));
        let imported = device.import_buffer(c"host.pointer", page.0.as_mut_ptr() as u64, 0, 4096);
        let must = device.info.kind == DeviceKind::Software && device.info.features.contains(Features::HOST_MEMORY);
        if must || imported.is_ok() {
            let (source, imported) = (stream.upload(&[1, 2])?, imported?);
            stream.copy(source.rows(0, 2), imported.rows(1, 2), [1, 2])?;
            stream.finish()?;
            assert_eq!(page.0[..4], [9, 1, 2, 9]);
        } else {
            assert_eq!(refusal(imported), Some(ErrorKind::Unsupported));
        }
        Ok(())
    });
}

#[test]
fn unknown_kinds_are_unsupported() {
    on_each(|device, stream| {
        let (kind, buffer) = (c"example.handle", stream.upload(&[0])?);
        let refusals = [
            refusal(device.import_buffer(kind, 256, 0, 256)),
            refusal(device.import_stream(kind, 256)),
            refusal(device.native_handle(None, kind)),
            refusal(buffer.export(kind)),
        ];
        assert_eq!(refusals, [Some(ErrorKind::Unsupported); 4]);
        Ok(())
    });
}

fn check_that_the_callers_context_returns(device: &Device) -> Result<()> {
    for context in [ptr::null_mut(), device.native_handle(None, c"cuda.context")? as *mut _] {
        let mut current = ptr::dangling_mut();
        // SAFETY: the driver has started, and the context is null or live.
        unsafe {
            cuCtxSetCurrent(context).result().unwrap();
            device.stream()?.upload(&[1])?;
            cuCtxGetCurrent(&mut current).result().unwrap();
        }
        assert_eq!(current, context);
    }
    Ok(())
}
