//! A kernel launched straight through CUDA's driver, as the yardstick for a small call.

use std::ffi::{CStr, c_void};

use anyhow::Result;
use cudarc::driver::{result, sys};

const BLOCK: u32 = 256;

/// Adds one word of two arrays in each thread.
const PTX: &CStr = c"
.version 6.0
.target sm_50
.address_size 64
.visible .entry sum(.param .u64 first, .param .u64 second, .param .u64 result) {
    .reg .u32 %group, %lane, %left, %right;
    .reg .u64 %offset, %at;
    mov.u32 %group, %ctaid.x;
    mov.u32 %lane, %tid.x;
    mad.lo.u32 %lane, %group, 256, %lane;
    mul.wide.u32 %offset, %lane, 4;
    ld.param.u64 %at, [first];
    add.u64 %at, %at, %offset;
    ld.global.u32 %left, [%at];
    ld.param.u64 %at, [second];
    add.u64 %at, %at, %offset;
    ld.global.u32 %right, [%at];
    add.u32 %left, %left, %right;
    ld.param.u64 %at, [result];
    add.u64 %at, %at, %offset;
    st.global.u32 [%at], %left;
    ret;
}
";

/// The kernel, a stream and three arrays, which all last as long as the process.
pub struct Add {
    function: sys::CUfunction,
    stream: sys::CUstream,
    arrays: [sys::CUdeviceptr; 3],
    groups: u32,
}

impl Add {
    /// Makes the device's primary context current, which also spares umat's calls a switch, as in any CUDA program.
    pub fn new(device: usize, bytes: usize) -> Result<Self> {
        let groups = bytes.div_ceil(4 * BLOCK as usize);
        // SAFETY: each call gets what the one before it made, and the PTX ends with a zero.
        unsafe {
            result::ctx::set_current(result::primary_ctx::retain(result::device::get(device as i32)?)?)?;
            let function =
                result::module::get_function(result::module::load_data(PTX.as_ptr().cast())?, c"sum".into())?;
            let array = || result::malloc_sync(groups * 4 * BLOCK as usize);
            let stream = result::stream::create(result::stream::StreamKind::NonBlocking)?;
            Ok(Self { function, stream, arrays: [array()?, array()?, array()?], groups: groups as u32 })
        }
    }

    pub fn launch(&self) -> Result<()> {
        let mut arguments = self.arrays.each_ref().map(|array| (&raw const *array).cast_mut().cast::<c_void>());
        let (grid, block) = ((self.groups, 1, 1), (BLOCK, 1, 1));
        // SAFETY: the arguments are the kernel's, and each array has a word for every thread.
        Ok(unsafe { result::launch_kernel(self.function, grid, block, 0, self.stream, &mut arguments) }?)
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        Ok(unsafe { result::stream::synchronize(self.stream) }?)
    }
}
