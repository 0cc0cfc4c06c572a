//! Tensors and the opaque handles.

/// An open device. It is never closed.
#[repr(C)]
pub struct umat_hal_device {
    _opaque: [u8; 0],
}

/// A block of memory.
#[repr(C)]
pub struct umat_hal_buffer {
    _opaque: [u8; 0],
}

/// A queue whose commands run in order, each seeing what the earlier ones wrote.
#[repr(C)]
pub struct umat_hal_stream {
    _opaque: [u8; 0],
}

/// One point in a stream.
#[repr(C)]
pub struct umat_hal_event {
    _opaque: [u8; 0],
}

/// A compiled kernel.
#[repr(C)]
pub struct umat_hal_kernel {
    _opaque: [u8; 0],
}

/// What a plugin keeps between preparing an operator and running it.
#[repr(C)]
pub struct umat_hal_plan {
    _opaque: [u8; 0],
}

/// The most dimensions that a tensor has.
pub const UMAT_HAL_MAX_RANK: usize = 8;

/// Signed integers.
pub const UMAT_HAL_DTYPE_INT: u8 = 0;
/// Unsigned integers.
pub const UMAT_HAL_DTYPE_UINT: u8 = 1;
/// IEEE 754 floating point.
pub const UMAT_HAL_DTYPE_FLOAT: u8 = 2;

/// An element type, as in DLPack. Frozen.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "layout-check", derive(abi_stable::StableAbi))]
pub struct umat_hal_dtype {
    /// A `UMAT_HAL_DTYPE_` constant.
    pub code: u8,
    /// Bits in one element.
    pub bits: u8,
    /// Always 1: channels are an axis.
    pub lanes: u16,
}

/// Not an image: any rank.
pub const UMAT_HAL_LAYOUT_PLAIN: u32 = 0;
/// Rows, columns.
pub const UMAT_HAL_LAYOUT_HW: u32 = 1;
/// Rows, columns, channels.
pub const UMAT_HAL_LAYOUT_HWC: u32 = 2;
/// Images, rows, columns, channels.
pub const UMAT_HAL_LAYOUT_NHWC: u32 = 3;
/// Channels, rows, columns.
pub const UMAT_HAL_LAYOUT_CHW: u32 = 4;
/// Images, channels, rows, columns.
pub const UMAT_HAL_LAYOUT_NCHW: u32 = 5;

/// A strided view of a buffer. Frozen.
///
/// Element (i, j, ...) starts `offset + i * strides[0] + j * strides[1] + ...` bytes into the buffer. The offset and
/// strides are multiples of the element's size. An optional input that was left out is all zeros, so `dtype.bits` is 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "layout-check", derive(abi_stable::StableAbi))]
pub struct umat_hal_tensor {
    /// Null while an operator is inferred or prepared.
    pub buffer: *mut umat_hal_buffer,
    /// Bytes from the start of the buffer to element 0.
    pub offset: u64,
    /// The elements' type.
    pub dtype: umat_hal_dtype,
    /// A `UMAT_HAL_LAYOUT_` constant.
    pub layout: u16,
    /// The entries of `shape` and `strides` in use.
    pub rank: u16,
    /// Elements along each axis.
    pub shape: [u64; UMAT_HAL_MAX_RANK],
    /// Bytes between neighbours along each axis. A stride may be negative, and on an input it may be zero.
    pub strides: [i64; UMAT_HAL_MAX_RANK],
}
