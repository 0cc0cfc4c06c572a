//! The extension through which memory and streams are shared with other libraries.

use std::ffi::{CStr, c_char};

use super::{umat_hal_buffer, umat_hal_device, umat_hal_status, umat_hal_stream};

/// The name under which `extension` gives a [`umat_hal_interop`], at version 1.
pub const UMAT_HAL_EXTENSION_INTEROP: &CStr = c"org.umat.interop";

/// Memory that something else owns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct umat_hal_foreign_memory {
    /// Bytes in this struct.
    pub size: u32,
    /// What `handle` is: `host.pointer`, `cuda.pointer`, or a name of the vendor's.
    pub kind: *const c_char,
    /// The address or handle. The host rounds an address down to the device's `base_alignment` and
    /// `binding_alignment`; the bytes that this adds are never written. A kernel may load the whole aligned word
    /// of four bytes around any element, and so the first and the last, but ignores what else is in it.
    pub handle: u64,
    /// Where the buffer starts, for kinds that are not addresses.
    pub offset: u64,
    /// The buffer's length.
    pub bytes: u64,
    /// Bytes from row to row, for kinds that need it; otherwise 0.
    pub pitch: u64,
}

/// Sharing with other libraries. An entry answers `UMAT_HAL_UNSUPPORTED` for a kind of handle that it does not know.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct umat_hal_interop {
    /// Bytes in this struct.
    pub size: u32,
    /// Wraps foreign memory as a device buffer. `buffer_free` releases the wrapper and leaves the memory alone.
    pub buffer_import: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            memory: *const umat_hal_foreign_memory,
            buffer: *mut *mut umat_hal_buffer,
        ) -> umat_hal_status,
    >,
    /// Gives a device buffer's `host.pointer`, `cuda.pointer`, `opencl.mem` or `vulkan.buffer`, and the offset in it at
    /// which the buffer starts. The plugin keeps ownership.
    pub buffer_export: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            buffer: *mut umat_hal_buffer,
            kind: *const c_char,
            handle: *mut u64,
            offset: *mut u64,
        ) -> umat_hal_status,
    >,
    /// Wraps a foreign stream, such as a `cuda.stream`. `stream_destroy` releases the wrapper, even while work is
    /// pending, and leaves the stream alone. Events recorded on it outlive both.
    pub stream_import: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            kind: *const c_char,
            handle: u64,
            stream: *mut *mut umat_hal_stream,
        ) -> umat_hal_status,
    >,
    /// Gives a driver object: a stream's `cuda.stream` or `opencl.queue`, or with a null stream the device's
    /// `cuda.context`, `opencl.context`, `opencl.device`, `vulkan.instance`, `vulkan.physical_device` or
    /// `vulkan.device`. The plugin keeps ownership.
    pub native_handle: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            stream: *mut umat_hal_stream,
            kind: *const c_char,
            handle: *mut u64,
        ) -> umat_hal_status,
    >,
    /// Waits for all flushed work on the device, with other libraries' as far as the driver allows.
    pub device_wait: Option<unsafe extern "C" fn(device: *mut umat_hal_device) -> umat_hal_status>,
}
