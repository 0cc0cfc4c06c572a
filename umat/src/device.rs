use std::fmt;
use std::str::FromStr;

use umat_hal_core as core;

use crate::{Allocator, DeviceKind, Error, Result, Stats, Unavailable, runtime};

/// Something that holds [`UMat`](crate::UMat)s and runs operators on them.
///
/// It is named `cpu`, or by its backend and a number: `cuda:0`. A bare backend name parses to that backend's best device.
///
/// ```
/// let device: umat::Device = "cpu".parse()?;
/// assert_eq!(device, umat::Device::cpu());
/// # Ok::<(), umat::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Device(pub(crate) core::Device);

impl Device {
    /// The host's processor. It loads no driver.
    pub fn cpu() -> Self {
        runtime::start();
        Self(core::Device::cpu())
    }

    /// An NVIDIA GPU through CUDA, by CUDA's number for it.
    pub fn nv_gpu(index: usize) -> Result<Self> {
        format!("cuda:{index}").parse()
    }

    /// A GPU of any make, discrete ones first. Each is counted once, under the best backend that reaches it.
    pub fn gpu(index: usize) -> Result<Self> {
        runtime::start();
        core::Device::gpu(index).map(Self)
    }

    /// The device that `UMAT_DEVICE` names, or else the best real accelerator, or else the CPU.
    ///
    /// It fails only if `UMAT_DEVICE` names a device that cannot be used.
    pub fn default_accelerator() -> Result<Self> {
        runtime::start();
        core::Device::default_accelerator().map(Self)
    }

    /// The CPU, then every backend's devices. It starts every driver.
    pub fn all() -> Vec<Self> {
        runtime::start();
        core::Device::all().into_iter().map(Self).collect()
    }

    /// The backends and plugin files that give no device, each with the reason. It starts every driver.
    pub fn unavailable() -> Vec<Unavailable> {
        runtime::start();
        core::unavailable()
    }

    /// `cpu`, or the backend and a number: `cuda:0`.
    pub fn name(&self) -> &'static str {
        self.0.name()
    }

    /// The backend's name: `cuda`.
    pub fn backend(&self) -> &'static str {
        self.0.backend()
    }

    /// The device's number among its backend's.
    pub fn index(&self) -> usize {
        self.0.index()
    }

    /// The hardware's name, as its driver gives it.
    pub fn product(&self) -> &'static str {
        &self.0.info().name
    }

    /// The driver and its version.
    pub fn driver(&self) -> &'static str {
        &self.0.info().driver
    }

    /// What sort of hardware it is.
    pub fn kind(&self) -> DeviceKind {
        self.0.info().kind
    }

    /// The size of its memory, if that is known.
    pub fn memory_bytes(&self) -> Option<u64> {
        Some(self.0.info().memory_bytes).filter(|&bytes| bytes > 0)
    }

    /// Where its `UMat`s come from.
    pub fn allocator(&self) -> Allocator {
        Allocator(self.0)
    }

    /// This device's share of [`stats`](crate::stats).
    pub fn stats(&self) -> Stats {
        Stats::of([self.0])
    }

    /// Waits for all of umat's work on the device, from every thread.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// A driver's object: `cuda.context`, `opencl.context`, `opencl.device`, `vulkan.instance`,
    /// `vulkan.physical_device` or `vulkan.device`. It stays umat's, and lives as long as the process.
    pub fn native_handle(&self, kind: &str) -> Result<u64> {
        self.0.native_handle(kind)
    }

    #[doc(hidden)]
    pub fn core(&self) -> core::Device {
        self.0
    }

    #[doc(hidden)]
    pub fn from_core(device: core::Device) -> Self {
        Self(device)
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        runtime::start();
        core::Device::by_name(name).map(Self)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
