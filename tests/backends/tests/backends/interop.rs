//! Memory, streams and contexts that belong to someone else.

use std::{ptr, slice};

use cudarc::driver::sys::{self, CUstreamCaptureMode, cuCtxGetCurrent, cuCtxSetCurrent};
use umat::foreign::{HOST_POINTER, Memory};
use umat::{Access, DType, DeviceKind, ErrorKind, Result, UMat};
use umat_hal_api::abi::{SizedStruct, umat_hal_copy, umat_hal_foreign_memory, umat_hal_rows};
use umat_hal_api::{Features, MemoryKind};

use crate::{devices, with_variable};

#[test]
fn borrowed_memory_and_streams_are_left_to_their_owners() -> Result<()> {
    for device in devices() {
        let [memory, queue] = match device.backend() {
            "cuda" => ["cuda.pointer", "cuda.stream"],
            "opencl" => ["opencl.mem", "opencl.queue"],
            _ => continue,
        };
        let (driver, data) = (device.core().driver()?, Vec::from_iter((0..4096).map(|at| (at % 251) as u8)));
        let mat = device.allocator().upload(&data, [4096])?;
        let loan = mat.lend(memory, Access::Read)?;
        let (handle, offset) =
            if device.backend() == "cuda" { (loan.handle() + 256, 0) } else { (loan.handle(), loan.offset() + 256) };
        let part = |bytes| umat_hal_foreign_memory { handle, offset, bytes, ..SizedStruct::empty() };
        let (mut own, staging) = (driver.create_queue()?, driver.allocate(4096, MemoryKind::Staging)?);
        // SAFETY: the loan and `own` outlive what wraps them, the copy lies in both buffers, and it is over when read.
        unsafe {
            let refusal = driver.import_buffer(memory, part(1 << 42)).err().map(|error| error.kind());
            assert_eq!(refusal, Some(ErrorKind::InvalidArgument));
            let imported = driver.import_buffer(memory, part(1000))?;
            let mut adopted = driver.import_queue(queue, driver.native_handle(Some(&mut own), queue)?)?;
            let [source, destination] =
                [&imported, &staging].map(|side| umat_hal_rows { buffer: side.handle(), offset: 0, pitch: 1000 });
            adopted.copy(&umat_hal_copy { source, destination, row_bytes: 1000, rows: 1, ..SizedStruct::empty() })?;
            let event = adopted.record(false)?;
            drop(adopted);
            driver.wait_idle()?;
            assert!(event.is_complete()?);
            let address = staging.map(Access::Read)?;
            assert!(slice::from_raw_parts(address, 1000) == &data[256..1256]);
            staging.unmap(address)?;
        }
        own.record(false)?.wait()?;
        assert!(mat.to_vec::<u8>()? == data);
    }
    Ok(())
}

#[test]
fn a_software_device_takes_host_memory() -> Result<()> {
    #[repr(align(4096))]
    struct Page([u8; 4096]);
    for device in devices() {
        if device.kind() == DeviceKind::Software && device.core().info().features.contains(Features::HOST_MEMORY) {
            let page = Box::leak(Box::new(Page([9; 4096])));
            let memory = Memory::new(HOST_POINTER, page.0.as_mut_ptr() as u64, DType::U8, [4096]);
            // SAFETY: the page is never freed or used again.
            assert_eq!(unsafe { UMat::from_foreign(&device, memory) }?.copy()?.to_vec::<u8>()?, [9; 4096]);
        }
    }
    Ok(())
}

#[test]
fn the_callers_cuda_context_returns() -> Result<()> {
    for device in devices().into_iter().filter(|device| device.backend() == "cuda") {
        for context in [ptr::null_mut(), device.native_handle("cuda.context")? as *mut _] {
            let mut current = ptr::dangling_mut();
            // SAFETY: the driver has started, and the context is null or live.
            unsafe {
                cuCtxSetCurrent(context).result().unwrap();
                device.allocator().upload(&[1u8], [1])?.wait()?;
                cuCtxGetCurrent(&mut current).result().unwrap();
            }
            assert_eq!(current, context);
        }
    }
    Ok(())
}

#[test]
fn another_librarys_capture_of_a_cuda_graph_goes_on() -> Result<()> {
    // A capture affects the whole process.
    if !with_variable("UMAT_CACHE_BYTES", "0") {
        return Ok(());
    }
    for device in devices().into_iter().filter(|device| device.backend() == "cuda") {
        let (mut stream, mut graph) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the context is live, and each call that makes a handle is given room for it.
        unsafe {
            cuCtxSetCurrent(device.native_handle("cuda.context")? as *mut _).result().unwrap();
            sys::cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32).result().unwrap();
            sys::cuStreamBeginCapture_v2(stream, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).result().unwrap();
        }
        let doubled = || {
            let numbers = device.allocator().upload(&[3u8, 200], [2])?;
            umat::add(&numbers, &numbers, ())?.to_vec::<u8>()
        };
        assert_eq!(doubled()?, [6, 255]);
        assert_eq!(std::thread::scope(|scope| scope.spawn(doubled).join().unwrap())?, [6, 255]);
        // SAFETY: the stream is live, and the call writes the handle.
        unsafe { sys::cuStreamEndCapture(stream, &mut graph) }.result().unwrap();
    }
    Ok(())
}
