//! Sharing memory with other libraries, such as decoders and inference engines, with no copy.
//!
//! [`UMat::from_foreign`] wraps theirs, [`UMat::lend`] lends ours, and [`Stream::adopt`] puts umat's work on their
//! stream. A handle's kind is one of this module's constants, or a name that a vendor's backend documents.

use std::fmt;

use umat_hal_core::{self as core, Tensor};

use crate::{Access, DType, Device, Layout, Result, Stream, UMat};

/// An address in the host's memory.
pub const HOST_POINTER: &str = core::HOST_POINTER;
/// A `CUdeviceptr` in the device's primary context.
pub const CUDA_POINTER: &str = "cuda.pointer";
/// A `CUstream`.
pub const CUDA_STREAM: &str = "cuda.stream";
/// A `cl_mem`.
pub const OPENCL_MEM: &str = "opencl.mem";
/// A `VkBuffer`.
pub const VULKAN_BUFFER: &str = "vulkan.buffer";

/// An array that something else owns. It is dense and writable unless stated otherwise.
#[must_use]
pub struct Memory {
    kind: &'static str,
    handle: u64,
    offset: u64,
    dtype: DType,
    shape: Vec<usize>,
    strides: Option<Vec<isize>>,
    is_writable: bool,
    release: Option<Box<dyn FnOnce() + Send>>,
}

impl Memory {
    /// An array at a handle of any kind. An address is that of element 0.
    pub fn new(kind: &'static str, handle: u64, dtype: DType, shape: impl AsRef<[usize]>) -> Self {
        Self {
            kind,
            handle,
            offset: 0,
            dtype,
            shape: shape.as_ref().into(),
            strides: None,
            is_writable: true,
            release: None,
        }
    }

    /// An array in the host's memory, for the CPU.
    pub fn host(first: *mut u8, dtype: DType, shape: impl AsRef<[usize]>) -> Self {
        Self::new(HOST_POINTER, first.expose_provenance() as u64, dtype, shape)
    }

    /// Bytes from the handle's start to element 0.
    pub fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// Bytes between neighbours along each axis. A stride may be negative.
    pub fn strides(self, strides: impl AsRef<[isize]>) -> Self {
        Self { strides: Some(strides.as_ref().into()), ..self }
    }

    /// Makes it an error to write the array through umat.
    pub fn read_only(self) -> Self {
        Self { is_writable: false, ..self }
    }

    /// Called once, on any thread and outside umat's locks, when umat has refused the memory or finished with it.
    ///
    /// If work is still pending when the last `UMat` is dropped, a later call on the device makes this one, and
    /// [`Device::synchronize`] always does.
    pub fn on_release(self, release: impl FnOnce() + Send + 'static) -> Self {
        Self { release: Some(Box::new(release)), ..self }
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Memory({:?} {} at {} {:#x})", self.shape, self.dtype, self.kind, self.handle)
    }
}

impl UMat {
    /// Wraps foreign memory. umat's uses of it follow all that the calling thread's stream holds so far.
    ///
    /// # Safety
    /// The elements are initialised memory of this device until they are released. Meanwhile the owner orders its own
    /// uses with umat's: by waiting, by a [`Loan`], or by working on an adopted stream.
    pub unsafe fn from_foreign(device: &Device, memory: Memory) -> Result<Self> {
        let Memory { kind, handle, offset, dtype, shape, strides, is_writable, release } = memory;
        let (layout, shape) = (Layout::default_for_rank(shape.len()), bytemuck::cast_slice(&shape));
        let strides = strides.as_deref().map(bytemuck::cast_slice);
        let foreign = core::Foreign { kind, handle, offset, dtype, layout, shape, strides, is_writable, release };
        // SAFETY: the caller's promise.
        unsafe { Tensor::import(device.0, foreign) }.map(Self)
    }

    /// Lends the memory, as a handle of this kind, to any work of another library's.
    ///
    /// It waits for umat's conflicting work, and ending the loan waits for the whole device.
    pub fn lend(&self, kind: &str, access: Access) -> Result<Loan> {
        self.0.lend(kind, access, None).map(Loan)
    }

    /// Lends the memory to work that is queued on `stream` before the loan ends. Nothing waits on the host.
    pub fn lend_on(&self, stream: &Stream, kind: &str, access: Access) -> Result<Loan> {
        self.0.lend(kind, access, Some(&stream.0)).map(Loan)
    }
}

/// While this lives another library may use a [`UMat`]'s memory, and conflicting uses through umat are errors.
///
/// The elements lie as [`UMat::strides`] says.
#[must_use = "the memory is lent only until this is dropped"]
pub struct Loan(core::Loan);

impl Loan {
    /// The address of element 0, or the driver's object.
    pub fn handle(&self) -> u64 {
        self.0.handle().handle
    }

    /// Bytes from the start of that object to element 0; 0 for an address.
    pub fn offset(&self) -> u64 {
        self.0.handle().offset
    }

    /// Ends the loan as dropping it does, and reports a failure.
    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}

impl fmt::Debug for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loan({:#x} + {})", self.handle(), self.offset())
    }
}
