//! DLPack's structs, as of version 1.0, and the two forms in which a capsule holds one.

use std::ffi::{CStr, c_void};

use umat_hal_api::abi::umat_hal_dtype;

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
pub const CUDA_HOST: i32 = 3;
pub const CUDA_MANAGED: i32 = 13;
pub const BOOL: umat_hal_dtype = umat_hal_dtype { code: 6, bits: 8, lanes: 1 };

pub const READ_ONLY: u64 = 1;
pub const IS_COPIED: u64 = 2;

/// `DLTensor`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Description {
    pub data: *mut c_void,
    pub device_type: i32,
    pub device_id: i32,
    pub ndim: i32,
    pub dtype: umat_hal_dtype,
    pub shape: *const i64,
    /// In elements. Null means row-major with no gaps.
    pub strides: *const i64,
    pub byte_offset: u64,
}

pub type Deleter<M> = unsafe extern "C" fn(*mut M);

/// A description with its owner.
pub trait Managed: Sized + 'static {
    /// The capsule's name while it owns the tensor.
    const NAME: &CStr;
    /// Its name once a consumer does.
    const USED: &CStr;

    fn new(description: Description, flags: u64, context: *mut c_void, deleter: Deleter<Self>) -> Self;
    /// The description and the flags, unless the version is one that we cannot read.
    fn contents(&self) -> Option<(Description, u64)>;
    fn context(&self) -> *mut c_void;
    fn deleter(&self) -> Option<Deleter<Self>>;
}

/// `DLManagedTensor`.
#[repr(C)]
pub struct Legacy {
    description: Description,
    context: *mut c_void,
    deleter: Option<Deleter<Self>>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
pub struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<Deleter<Self>>,
    flags: u64,
    description: Description,
}

impl Managed for Legacy {
    const NAME: &CStr = c"dltensor";
    const USED: &CStr = c"used_dltensor";

    fn new(description: Description, _: u64, context: *mut c_void, deleter: Deleter<Self>) -> Self {
        Self { description, context, deleter: Some(deleter) }
    }

    fn contents(&self) -> Option<(Description, u64)> {
        Some((self.description, 0))
    }

    fn context(&self) -> *mut c_void {
        self.context
    }

    fn deleter(&self) -> Option<Deleter<Self>> {
        self.deleter
    }
}

impl Managed for Versioned {
    const NAME: &CStr = c"dltensor_versioned";
    const USED: &CStr = c"used_dltensor_versioned";

    fn new(description: Description, flags: u64, context: *mut c_void, deleter: Deleter<Self>) -> Self {
        Self { version: [1, 0], context, deleter: Some(deleter), flags, description }
    }

    fn contents(&self) -> Option<(Description, u64)> {
        (self.version[0] == 1).then_some((self.description, self.flags))
    }

    fn context(&self) -> *mut c_void {
        self.context
    }

    fn deleter(&self) -> Option<Deleter<Self>> {
        self.deleter
    }
}

/// Hands a tensor back to its producer when dropped.
pub struct Owned<M: Managed>(pub *mut M);

// SAFETY: DLPack lets any thread call a deleter, with or without the GIL.
unsafe impl<M: Managed> Send for Owned<M> {}

impl<M: Managed> Drop for Owned<M> {
    fn drop(&mut self) {
        // SAFETY: this is the tensor's one owner, and does not use it again.
        unsafe {
            if let Some(deleter) = (*self.0).deleter() {
                deleter(self.0);
            }
        }
    }
}
