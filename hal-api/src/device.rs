use std::ffi::c_char;
use std::{fmt, ops};

use crate::abi;

/// What sort of hardware a device is, which ranks it when a default is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// umat's own CPU backend.
    Cpu,
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// An NPU or any other accelerator.
    Accelerator,
    /// A driver that computes on the CPU. It is used only when named.
    Software,
}

abi::coded!(DeviceKind: u32, Software {
    Cpu = UMAT_HAL_DEVICE_CPU,
    DiscreteGpu = UMAT_HAL_DEVICE_DISCRETE_GPU,
    IntegratedGpu = UMAT_HAL_DEVICE_INTEGRATED_GPU,
    Accelerator = UMAT_HAL_DEVICE_ACCELERATOR,
    Software = UMAT_HAL_DEVICE_SOFTWARE,
});

/// Prints `discrete GPU`.
impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cpu => "CPU",
            Self::DiscreteGpu => "discrete GPU",
            Self::IntegratedGpu => "integrated GPU",
            Self::Accelerator => "accelerator",
            Self::Software => "software",
        })
    }
}

/// The code that a device compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KernelFormat {
    /// The device runs named operators only.
    None,
    /// NVIDIA's PTX text.
    Ptx,
    /// OpenCL C source.
    OpenClC,
    /// A SPIR-V module for Vulkan.
    SpirV,
}

abi::coded!(KernelFormat: u32, None {
    None = UMAT_HAL_KERNEL_NONE,
    Ptx = UMAT_HAL_KERNEL_PTX,
    OpenClC = UMAT_HAL_KERNEL_OPENCL_C,
    SpirV = UMAT_HAL_KERNEL_SPIRV,
});

/// How memory is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Read and left as it is.
    Read,
    /// Written and not read. Bytes that are not written keep their values.
    Write,
    /// Read and written.
    ReadWrite,
}

abi::coded!(Access: u32, ReadWrite {
    Read = UMAT_HAL_ACCESS_READ,
    Write = UMAT_HAL_ACCESS_WRITE,
    ReadWrite = UMAT_HAL_ACCESS_READ_WRITE,
});

impl Access {
    /// Whether the memory may change.
    #[doc(hidden)]
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The device's own memory, for operators, kernels and copies.
    Device,
    /// Cached, pinned host memory that the device copies to and from.
    Staging,
}

abi::coded!(MemoryKind: u32, Device { Device = UMAT_HAL_MEMORY_DEVICE, Staging = UMAT_HAL_MEMORY_STAGING, });

/// A set of optional abilities. The `UMAT_HAL_FEATURE_` constants in the header say what each promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub u64);

#[allow(missing_docs)]
impl Features {
    pub const NONE: Self = Self(0);
    pub const SYNCHRONOUS: Self = Self(abi::UMAT_HAL_FEATURE_SYNCHRONOUS);
    pub const HOST_MEMORY: Self = Self(abi::UMAT_HAL_FEATURE_HOST_MEMORY);
    pub const PEER_COPY: Self = Self(abi::UMAT_HAL_FEATURE_PEER_COPY);
    pub const F64: Self = Self(abi::UMAT_HAL_FEATURE_F64);
    pub const I64: Self = Self(abi::UMAT_HAL_FEATURE_I64);
    pub const STORAGE_8: Self = Self(abi::UMAT_HAL_FEATURE_STORAGE_8);
    pub const STORAGE_16: Self = Self(abi::UMAT_HAL_FEATURE_STORAGE_16);
    pub const EXACT_FMA: Self = Self(abi::UMAT_HAL_FEATURE_EXACT_FMA);
    pub const EXACT_DIVIDE: Self = Self(abi::UMAT_HAL_FEATURE_EXACT_DIVIDE);
    pub const EXACT_SQRT: Self = Self(abi::UMAT_HAL_FEATURE_EXACT_SQRT);
    pub const DOT_PRODUCT: Self = Self(abi::UMAT_HAL_FEATURE_DOT_PRODUCT);
    pub const INLINE_PTX: Self = Self(abi::UMAT_HAL_FEATURE_INLINE_PTX);
    pub const PARAMETERS: Self = Self(abi::UMAT_HAL_FEATURE_PARAMETERS);
    pub const PAIRS: Self = Self(abi::UMAT_HAL_FEATURE_PAIRS);
    pub const FLOAT_CONTROLS: Self = Self(abi::UMAT_HAL_FEATURE_FLOAT_CONTROLS);
    pub const HALF_PAIRS: Self = Self(abi::UMAT_HAL_FEATURE_HALF_PAIRS);

    /// Whether all of `other` is in the set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The set with `other` added or removed.
    #[must_use]
    pub const fn with(self, other: Self, present: bool) -> Self {
        Self(if present { self.0 | other.0 } else { self.0 & !other.0 })
    }
}

impl ops::BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other, true)
    }
}

/// What a device is, needs and can do. `umat_hal_device_info` documents each field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct DeviceInfo {
    pub name: String,
    pub driver: String,
    pub kind: DeviceKind,
    pub features: Features,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub base_alignment: u32,
    pub row_alignment: u32,
    pub kernel_format: KernelFormat,
    pub kernel_version: u32,
    pub compute_units: u32,
    pub max_workgroup_size: u32,
    pub max_grid: [u32; 3],
    pub shared_memory_bytes: u32,
    pub max_buffers: u32,
    pub inline_scalar_bytes: u32,
    pub binding_alignment: u32,
    pub max_binding_bytes: u64,
}

impl DeviceInfo {
    /// A device that has no features, no limits on memory, and no compiler.
    pub fn new(name: impl Into<String>, kind: DeviceKind) -> Self {
        Self { name: name.into(), kind, ..Self::from_abi(&abi::SizedStruct::empty()) }
    }

    /// The description as the ABI spells it. Long texts are cut.
    #[doc(hidden)]
    pub fn to_abi(&self) -> abi::umat_hal_device_info {
        abi::umat_hal_device_info {
            name: to_chars(&self.name),
            driver: to_chars(&self.driver),
            kind: self.kind.to_abi(),
            features: self.features.0,
            memory_bytes: self.memory_bytes,
            max_allocation_bytes: self.max_allocation_bytes,
            base_alignment: self.base_alignment,
            row_alignment: self.row_alignment,
            kernel_format: self.kernel_format.to_abi(),
            kernel_version: self.kernel_version,
            compute_units: self.compute_units,
            max_workgroup_size: self.max_workgroup_size,
            max_grid: self.max_grid,
            shared_memory_bytes: self.shared_memory_bytes,
            max_buffers: self.max_buffers,
            inline_scalar_bytes: self.inline_scalar_bytes,
            binding_alignment: self.binding_alignment,
            max_binding_bytes: self.max_binding_bytes,
            ..abi::SizedStruct::empty()
        }
    }

    /// The description that the ABI spells so, with each zero replaced by what it stands for.
    #[doc(hidden)]
    pub fn from_abi(info: &abi::umat_hal_device_info) -> Self {
        let limit = |bytes: u64| if bytes == 0 { u64::MAX } else { bytes };
        Self {
            name: from_chars(&info.name),
            driver: from_chars(&info.driver),
            kind: DeviceKind::from_abi(info.kind),
            features: Features(info.features),
            memory_bytes: info.memory_bytes,
            max_allocation_bytes: limit(info.max_allocation_bytes),
            base_alignment: info.base_alignment.max(1),
            row_alignment: info.row_alignment.max(1),
            kernel_format: KernelFormat::from_abi(info.kernel_format),
            kernel_version: info.kernel_version,
            compute_units: info.compute_units,
            max_workgroup_size: info.max_workgroup_size,
            max_grid: info.max_grid,
            shared_memory_bytes: info.shared_memory_bytes,
            max_buffers: info.max_buffers,
            inline_scalar_bytes: info.inline_scalar_bytes,
            binding_alignment: info.binding_alignment.max(16),
            max_binding_bytes: limit(info.max_binding_bytes),
        }
    }
}

fn to_chars<const N: usize>(text: &str) -> [c_char; N] {
    let kept = &text.as_bytes()[..text.floor_char_boundary(N - 1)];
    std::array::from_fn(|at| kept.get(at).map_or(0, |&byte| byte as c_char))
}

fn from_chars(chars: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(chars);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}
