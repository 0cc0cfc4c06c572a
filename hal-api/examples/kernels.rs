//! A backend with no operator at all, which compiles and launches the host's kernels and so runs every one.
//!
//! OpenCL stands for a vendor's driver. For brevity each command finishes before it returns, so there are no events.

use std::ffi::CStr;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self, CL_DEVICE_TYPE_CPU};
use opencl3::memory::{self, CL_MEM_USE_HOST_PTR, ClMem};
use opencl3::{kernel, program::Program};
use umat_hal_api::sdk::{Backend, Device, HostAddress, KernelSource, Launch, RowCopy};
use umat_hal_api::{Access, DeviceInfo, DeviceKind, Error, ErrorKind, Features, KernelFormat, MemoryKind, Result};

umat_hal_api::export_backend!(Jit);

const ALIGNMENT: usize = 128;

struct Jit(Context);

fn failed(error: impl ToString) -> Error {
    Error::failed(error.to_string())
}

fn hardware() -> Result<device::Device> {
    let first = device::get_all_devices(CL_DEVICE_TYPE_CPU).ok().and_then(|found| found.first().copied());
    first
        .map(device::Device::new)
        .ok_or_else(|| Error::new(ErrorKind::Unavailable, "OpenCL has no device that is a CPU"))
}

impl Backend for Jit {
    const NAME: &'static CStr = c"rust_jit";
    const VERSION: &'static str = "1.0.0";

    type Device = Self;

    fn devices() -> Result<Vec<DeviceInfo>> {
        // The host writes its kernels for these features and limits. Claim little at first.
        let mut info = DeviceInfo::new(hardware()?.name().map_err(failed)?, DeviceKind::Software);
        info.features = Features::SYNCHRONOUS | Features::HOST_MEMORY | Features::EXACT_FMA;
        info.features = info.features | Features::I64 | Features::STORAGE_8 | Features::STORAGE_16;
        info.base_alignment = ALIGNMENT as u32;
        (info.kernel_format, info.kernel_version) = (KernelFormat::OpenClC, 120);
        (info.max_workgroup_size, info.max_grid, info.shared_memory_bytes) = (256, [65_535; 3], 32 << 10);
        (info.max_buffers, info.inline_scalar_bytes) = (16, 256);
        Ok(vec![info])
    }

    fn open(_: usize) -> Result<Self> {
        Context::from_device(&hardware()?).map(Self).map_err(failed)
    }
}

/// The device is a CPU, so both kinds of memory are the host's, which the driver uses in place.
struct Buffer {
    object: memory::Buffer<u8>,
    address: usize,
    _block: Vec<u8>,
}

impl Buffer {
    fn at(&self, offset: u64) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address + offset as usize)
    }
}

impl Device for Jit {
    type Buffer = Buffer;
    type Stream = CommandQueue;
    type Event = ();
    type Plan = ();
    /// A `cl_kernel` holds its arguments, and several streams may launch it at once. Beside it is its workgroup.
    type Kernel = (Mutex<kernel::Kernel>, [usize; 3]);

    fn allocate(&self, bytes: u64, _: MemoryKind) -> Result<Buffer> {
        let (mut block, padded) = (Vec::<u8>::new(), (bytes as usize).saturating_add(ALIGNMENT));
        block.try_reserve_exact(padded).map_err(|error| Error::new(ErrorKind::OutOfMemory, error.to_string()))?;
        block.resize(padded, 0);
        let start = block.as_mut_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT));
        // SAFETY: the block holds that many bytes from there, and is dropped after the object.
        let object = unsafe { memory::Buffer::create(&self.0, CL_MEM_USE_HOST_PTR, bytes as usize, start.cast()) };
        Ok(Buffer { object: object.map_err(failed)?, address: start.expose_provenance(), _block: block })
    }

    fn map(&self, buffer: &Buffer, _: Access) -> Result<HostAddress> {
        // SAFETY: the bytes are initialised, and live as long as the buffer.
        Ok(unsafe { HostAddress::new(buffer.at(0)) })
    }

    fn create_stream(&self) -> Result<CommandQueue> {
        CommandQueue::create_default(&self.0, 0).map_err(failed)
    }

    fn copy(&self, _: &mut CommandQueue, copy: &RowCopy<'_, Buffer>) -> Result<()> {
        for row in 0..copy.rows {
            let [from, to] =
                [&copy.source, &copy.destination].map(|side| side.buffer.at(side.offset + row * side.pitch));
            // SAFETY: the host keeps the rows inside their buffers and apart, and orders all uses of them.
            unsafe { ptr::copy_nonoverlapping(from, to, copy.row_bytes as usize) };
        }
        Ok(())
    }

    fn compile(&self, source: &KernelSource<'_>) -> Result<Self::Kernel> {
        let code = str::from_utf8(source.code).map_err(failed)?;
        let program = Program::create_and_build_from_source(&self.0, code, "-cl-std=CL1.2 -w").map_err(failed)?;
        let function = kernel::Kernel::create(&program, &source.entry.to_string_lossy()).map_err(failed)?;
        Ok((Mutex::new(function), source.workgroup.map(|side| side as usize)))
    }

    fn launch(&self, queue: &mut CommandQueue, kernel: &Self::Kernel, launch: &Launch<'_, Buffer>) -> Result<()> {
        let (function, workgroup) = (kernel.0.lock().unwrap_or_else(PoisonError::into_inner), &kernel.1);
        let threads = [0, 1, 2].map(|axis| launch.grid[axis] as usize * workgroup[axis]);
        // SAFETY: these are the arguments that the ABI gives an OpenCL C kernel, and the host keeps the buffers alive.
        unsafe {
            for (index, binding) in (0..).step_by(2).zip(launch.bindings()) {
                function.set_arg(index, &binding.buffer.object.get()).map_err(failed)?;
                function.set_arg(index + 1, &binding.offset).map_err(failed)?;
            }
            if let scalars @ [_, ..] = launch.scalars {
                let index = 2 * launch.bindings().len() as u32;
                kernel::set_kernel_arg(function.get(), index, scalars.len(), scalars.as_ptr().cast())
                    .map_err(failed)?;
            }
            let (threads, workgroup) = (threads.as_ptr(), workgroup.as_ptr());
            queue.enqueue_nd_range_kernel(function.get(), 3, ptr::null(), threads, workgroup, &[]).map_err(failed)?;
        }
        drop(function);
        queue.finish().map_err(failed)
    }
}
