//! Compiles PTX with the driver, and launches it.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use cudarc::driver::sys::{self, CUfunction, CUjit_option, CUjitInputType, CUmodule};
use umat_hal_api::sdk::{KernelSource, Launch};
use umat_hal_api::{Error, Result};

use crate::context::Context;
use crate::error::{Check, output};
use crate::memory::Buffer;
use crate::stream::Stream;

/// A launch lays its arguments out on the stack.
pub(crate) const MAX_BUFFERS: usize = 64;

const LOG_BYTES: usize = 16 << 10;

pub(crate) struct Kernel {
    function: CUfunction,
    workgroup: [u32; 3],
    module: CUmodule,
    context: Context,
    /// The driver cannot give a module's code back.
    cubin: Vec<u8>,
}

// SAFETY: a module and its functions belong to no thread.
unsafe impl Send for Kernel {}
// SAFETY: a launch leaves its function unchanged.
unsafe impl Sync for Kernel {}

impl Kernel {
    pub fn create(context: Context, source: &KernelSource<'_>) -> Result<Self> {
        if source.buffers.len() > MAX_BUFFERS {
            return Err(Error::unsupported(format!("a kernel takes at most {MAX_BUFFERS} buffers")));
        }
        let cubin = match source.binary {
            // The driver takes no length, and would read anything else as text up to a zero byte.
            Some(binary) if binary.starts_with(b"\x7fELF") => binary.to_vec(),
            Some(_) => return Err(Error::invalid("the kernel's binary is not a cubin")),
            None => compile(source)?,
        };
        // SAFETY: the image is a whole cubin that the driver made, and the call writes the handle.
        let module =
            unsafe { output("loading a kernel", |module| sys::cuModuleLoadData(module, cubin.as_ptr().cast())) }?;
        let mut kernel = Self { function: ptr::null_mut(), workgroup: source.workgroup, module, context, cubin };
        // SAFETY: the module is live, and the name is a C string.
        unsafe { sys::cuModuleGetFunction(&mut kernel.function, module, source.entry.as_ptr()) }
            .check("finding the kernel's entry")?;
        Ok(kernel)
    }

    pub fn binary(&self) -> Vec<u8> {
        self.cubin.clone()
    }

    #[inline]
    pub fn launch(&self, stream: &mut Stream, launch: &Launch<'_, Buffer>) -> Result<()> {
        let mut addresses = [MaybeUninit::<u64>::uninit(); MAX_BUFFERS];
        let mut arguments = [MaybeUninit::<*mut c_void>::uninit(); MAX_BUFFERS + 1];
        for ((binding, address), argument) in launch.bindings().zip(&mut addresses).zip(&mut arguments) {
            argument.write(ptr::from_mut(address.write(binding.buffer.address + binding.offset)).cast());
        }
        arguments[launch.bindings().len()].write(launch.scalars.as_ptr().cast_mut().cast());
        let ([columns, rows, layers], [x, y, z]) = (launch.grid, self.workgroup);
        let (stream, arguments) = (stream.raw(), arguments.as_mut_ptr().cast());
        // SAFETY: the host passes the buffers and scalars that the kernel takes, and the driver copies them.
        unsafe {
            sys::cuLaunchKernel(self.function, columns, rows, layers, x, y, z, 0, stream, arguments, ptr::null_mut())
        }
        .check("launching a kernel")
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and the host has waited for its launches.
        self.context.destroy(|| unsafe { sys::cuModuleUnload(self.module) });
    }
}

/// Turns PTX into a cubin. Of the driver's ways to compile, only its linker hands the result over.
fn compile(source: &KernelSource<'_>) -> Result<Vec<u8>> {
    let (what, mut ptx, mut log) = ("compiling a kernel", [source.code, &[0]].concat(), vec![0u8; LOG_BYTES]);
    let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES - 1)];
    // SAFETY: the options, their values and the log outlive the linker, and the cubin is copied before that ends.
    let cubin = unsafe {
        let linker = output(what, |linker| sys::cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), linker))?;
        let (kind, name, mut bytes) = (CUjitInputType::CU_JIT_INPUT_PTX, source.entry.as_ptr(), 0);
        let (text, length) = (ptx.as_mut_ptr().cast(), ptx.len());
        let cubin = sys::cuLinkAddData_v2(linker, kind, text, length, name, 0, ptr::null_mut(), ptr::null_mut())
            .check(what)
            .and_then(|()| output(what, |cubin| sys::cuLinkComplete(linker, cubin, &mut bytes)))
            .map(|cubin| slice::from_raw_parts(cubin.cast::<u8>(), bytes).to_vec());
        sys::cuLinkDestroy(linker);
        cubin
    };
    cubin.map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        Error::new(error.kind(), format!("{error}\n{log}").trim_end())
    })
}
