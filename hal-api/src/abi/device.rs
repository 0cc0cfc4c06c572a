//! What a device says of itself, and the arguments of copies and kernels.

use std::ffi::c_char;

use super::umat_hal_buffer;

/// A driver that computes on the CPU. It is used only when named.
pub const UMAT_HAL_DEVICE_SOFTWARE: u32 = 0;
/// umat's own CPU backend.
pub const UMAT_HAL_DEVICE_CPU: u32 = 1;
/// A GPU with memory of its own.
pub const UMAT_HAL_DEVICE_DISCRETE_GPU: u32 = 2;
/// A GPU that shares the host's memory.
pub const UMAT_HAL_DEVICE_INTEGRATED_GPU: u32 = 3;
/// An NPU or any other accelerator.
pub const UMAT_HAL_DEVICE_ACCELERATOR: u32 = 4;

/// Every command has finished when its call returns. The event entries may be null.
pub const UMAT_HAL_FEATURE_SYNCHRONOUS: u64 = 0x1;
/// `buffer_map` accepts device memory, and gives the memory itself, cached, not a copy.
pub const UMAT_HAL_FEATURE_HOST_MEMORY: u64 = 0x2;
/// `stream_copy` accepts a source on another device of this plugin. The host waits for the source's writers first.
pub const UMAT_HAL_FEATURE_PEER_COPY: u64 = 0x4;
/// Kernels may use 64-bit floats.
pub const UMAT_HAL_FEATURE_F64: u64 = 0x100;
/// Kernels may use 64-bit integers.
pub const UMAT_HAL_FEATURE_I64: u64 = 0x200;
/// Kernels may load and store single bytes in buffers. In SPIR-V: `StorageBuffer8BitAccess`.
pub const UMAT_HAL_FEATURE_STORAGE_8: u64 = 0x400;
/// Kernels may load and store 16-bit values in buffers. In SPIR-V: `StorageBuffer16BitAccess`.
pub const UMAT_HAL_FEATURE_STORAGE_16: u64 = 0x800;
/// A fused multiply-add rounds once.
pub const UMAT_HAL_FEATURE_EXACT_FMA: u64 = 0x1000;
/// Division of 32-bit floats is correctly rounded.
pub const UMAT_HAL_FEATURE_EXACT_DIVIDE: u64 = 0x2000;
/// The square root of a 32-bit float is correctly rounded.
pub const UMAT_HAL_FEATURE_EXACT_SQRT: u64 = 0x4000;
/// Kernels may use packed 8-bit dot products. In SPIR-V: `SPV_KHR_integer_dot_product`.
pub const UMAT_HAL_FEATURE_DOT_PRODUCT: u64 = 0x8000;
/// OpenCL C may contain inline PTX for sm_61.
pub const UMAT_HAL_FEATURE_INLINE_PTX: u64 = 0x10000;
/// `kernel_create` accepts `UMAT_HAL_CONVENTION_PARAMETERS`, and so runs code that users wrote.
pub const UMAT_HAL_FEATURE_PARAMETERS: u64 = 0x20000;
/// The lesser or greater of two pairs of 16-bit integers takes one instruction. OpenCL C may then inline PTX for sm_90.
pub const UMAT_HAL_FEATURE_PAIRS: u64 = 0x40000;
/// SPIR-V may ask for `SignedZeroInfNanPreserve`, of `SPV_KHR_float_controls`, for each float that the device has.
pub const UMAT_HAL_FEATURE_FLOAT_CONTROLS: u64 = 0x80000;
/// SPIR-V may compute with `Float16`, and ask for `DenormPreserve` for that width alone.
pub const UMAT_HAL_FEATURE_HALF_PAIRS: u64 = 0x100000;

/// The device runs named operators only.
pub const UMAT_HAL_KERNEL_NONE: u32 = 0;
/// PTX text. The version is the compute capability: 90 for sm_90.
pub const UMAT_HAL_KERNEL_PTX: u32 = 1;
/// OpenCL C source. The version is 120 for OpenCL C 1.2.
pub const UMAT_HAL_KERNEL_OPENCL_C: u32 = 2;
/// A SPIR-V module for Vulkan. The version is SPIR-V's own word: 0x10300 for 1.3.
pub const UMAT_HAL_KERNEL_SPIRV: u32 = 3;

/// What a device is, needs and can do. The host zeroes it and sets `size`; the plugin fills in what fits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct umat_hal_device_info {
    /// Bytes in this struct.
    pub size: u32,
    /// A `UMAT_HAL_DEVICE_` constant.
    pub kind: u32,
    /// The product's name.
    pub name: [c_char; 256],
    /// The driver and its version. Cached kernels are reused only while this and the name stay the same.
    pub driver: [c_char; 256],
    /// `UMAT_HAL_FEATURE_` bits.
    pub features: u64,
    /// The device's memory, or 0 if it is not known.
    pub memory_bytes: u64,
    /// The largest buffer, or 0 for no limit.
    pub max_allocation_bytes: u64,
    /// What `buffer_allocate` aligns to: a power of two up to 4096. The host asks for multiples of it.
    pub base_alignment: u32,
    /// The host pads the rows of the images that it allocates to a multiple of this, a power of two; 0 for no padding.
    /// Views of those images may still start anywhere.
    pub row_alignment: u32,
    /// A `UMAT_HAL_KERNEL_` constant. The fields below matter only to a device that compiles kernels.
    pub kernel_format: u32,
    /// The newest version of that format that the device accepts.
    pub kernel_version: u32,
    /// Multiprocessors or cores, or 0 if that is not known.
    pub compute_units: u32,
    /// The most threads in a workgroup.
    pub max_workgroup_size: u32,
    /// The most workgroups along each axis of a grid.
    pub max_grid: [u32; 3],
    /// Memory that one workgroup shares.
    pub shared_memory_bytes: u32,
    /// The most buffers that a kernel takes.
    pub max_buffers: u32,
    /// The longest block of scalars that a launch takes by value.
    pub inline_scalar_bytes: u32,
    /// Each binding's offset is a multiple of this: a power of two from 16 to 256, or 0 for 16.
    pub binding_alignment: u32,
    /// Zero.
    pub reserved: u32,
    /// The longest binding, or 0 for no limit.
    pub max_binding_bytes: u64,
}

/// The device's own memory, aligned to at least 16 bytes.
pub const UMAT_HAL_MEMORY_DEVICE: u32 = 0;
/// Cached, pinned host memory, aligned to at least 16 bytes. The host maps it once, for its whole life, and uses it
/// only as one side of `stream_copy`.
pub const UMAT_HAL_MEMORY_STAGING: u32 = 1;

/// Read and left as it is.
pub const UMAT_HAL_ACCESS_READ: u32 = 1;
/// Written and not read. Bytes that are not written keep their values.
pub const UMAT_HAL_ACCESS_WRITE: u32 = 2;
/// Read and written.
pub const UMAT_HAL_ACCESS_READ_WRITE: u32 = 3;

/// One side of a copy. Frozen.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "layout-check", derive(abi_stable::StableAbi))]
pub struct umat_hal_rows {
    /// Device or staging memory.
    pub buffer: *mut umat_hal_buffer,
    /// Where the first row starts, with no alignment.
    pub offset: u64,
    /// Bytes from the start of one row to the next: at least the row's length.
    pub pitch: u64,
}

/// A copy of equally spaced rows. The two sides never overlap, and at most one is staging memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct umat_hal_copy {
    /// Bytes in this struct.
    pub size: u32,
    /// What is read.
    pub source: umat_hal_rows,
    /// What is written.
    pub destination: umat_hal_rows,
    /// Bytes in a row; not 0.
    pub row_bytes: u64,
    /// The number of rows; not 0.
    pub rows: u64,
}

/// The host wrote the kernel. It takes `buffer_count` buffers and then, unless `scalar_bytes` is 0, a block of scalars:
/// - PTX: a `.u64` pointer to each binding's first byte, then one `.align 8 .b8` array.
/// - OpenCL C: `__global uchar* base, ulong offset` for each binding, then one struct of `uint`s by value.
/// - SPIR-V: binding i is the storage buffer at set 0, binding i; the scalars are push constants at offset 0.
///
/// Scalars that exceed `inline_scalar_bytes` reach the kernel as one more read-only buffer, which the host fills.
pub const UMAT_HAL_CONVENTION_BLOCK: u32 = 0;
/// A user wrote the kernel. In PTX and OpenCL C it takes `parameters`, in order; SPIR-V is bound as for a block.
///
/// Each binding's offset is a multiple of `base_alignment` too, and its length may be any but 0. The host has checked the
/// arguments against PTX and SPIR-V. The plugin refuses what only it can see: arguments that OpenCL C does not take, and a
/// workgroup, shared memory or capability that the device lacks for this kernel.
pub const UMAT_HAL_CONVENTION_PARAMETERS: u32 = 1;

/// A pointer to the first byte of the next binding.
pub const UMAT_HAL_PARAMETER_BUFFER: u32 = 0;
/// `bytes` of a workgroup's shared memory: a `__local` pointer, or in PTX the dynamic amount, which is no parameter.
pub const UMAT_HAL_PARAMETER_SHARED: u32 = 1;
/// An integer in the block of scalars.
pub const UMAT_HAL_PARAMETER_INTEGER: u32 = 2;
/// A float in the block of scalars.
pub const UMAT_HAL_PARAMETER_FLOAT: u32 = 3;
/// A value of any type in the block of scalars, such as a vector or a struct.
pub const UMAT_HAL_PARAMETER_BYTES: u32 = 4;

/// One parameter of a kernel that a user wrote. Frozen.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "layout-check", derive(abi_stable::StableAbi))]
pub struct umat_hal_parameter {
    /// A `UMAT_HAL_PARAMETER_` constant.
    pub kind: u32,
    /// Where a value starts in the block of scalars, with no alignment; otherwise 0.
    pub offset: u32,
    /// The size of a value or of shared memory; 0 for a buffer.
    pub bytes: u32,
}

/// A kernel to compile, or to load from an earlier compilation.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct umat_hal_kernel_source {
    /// Bytes in this struct.
    pub size: u32,
    /// The workgroup's size along x, y and z, which every launch uses.
    pub workgroup: [u32; 3],
    /// The function to run.
    pub entry: *const c_char,
    /// Code in the device's `kernel_format`, with no alignment and no terminator.
    pub code: *const u8,
    /// Bytes in `code`.
    pub code_bytes: u64,
    /// What `kernel_binary` gave for the same source, device and driver. If loading it fails, the host asks again
    /// without it.
    pub binary: *const u8,
    /// Bytes in `binary`, or 0 to compile `code`.
    pub binary_bytes: u64,
    /// A `UMAT_HAL_ACCESS_` constant for each buffer.
    pub buffer_access: *const u32,
    /// The number of buffers.
    pub buffer_count: u32,
    /// Bytes in the block of scalars: a multiple of 4.
    pub scalar_bytes: u32,
    /// How the kernel takes its arguments: a `UMAT_HAL_CONVENTION_` constant.
    pub convention: u32,
    /// The number of parameters.
    pub parameter_count: u32,
    /// What a kernel of `UMAT_HAL_CONVENTION_PARAMETERS` takes.
    pub parameters: *const umat_hal_parameter,
}

/// The part of a device buffer that a kernel may touch. Frozen.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "layout-check", derive(abi_stable::StableAbi))]
pub struct umat_hal_binding {
    /// Device memory. Several bindings of one launch may name the same buffer.
    pub buffer: *mut umat_hal_buffer,
    /// A multiple of the device's `binding_alignment`.
    pub offset: u64,
    /// Not 0, and for the host's own kernels a multiple of 16. It lies inside the buffer, unless that was imported.
    pub bytes: u64,
}

/// One run of a kernel. The plugin copies what it needs before it returns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct umat_hal_launch {
    /// Bytes in this struct.
    pub size: u32,
    /// Workgroups along x, y and z; none is 0.
    pub grid: [u32; 3],
    /// As many as the kernel has buffers.
    pub bindings: *const umat_hal_binding,
    /// The block of scalars, with no alignment.
    pub scalars: *const u8,
    /// The number of bindings.
    pub binding_count: u32,
    /// The kernel's `scalar_bytes`.
    pub scalar_bytes: u32,
}
