use umat_hal_core::{self as core, Tensor};

use crate::mat::dense;
use crate::{DType, Device, Element, Result, UMat};

/// A device's memory. A [`UMat`]'s goes back to a pool when its last handle is dropped, so a steady loop asks the driver
/// for none.
///
/// ```
/// use umat::{DType, Device};
///
/// let allocator = Device::default_accelerator()?.allocator();
/// let sum = allocator.zeros(DType::F32, [480, 640, 3])?;
/// drop(sum);
/// allocator.trim()?;
/// # Ok::<(), umat::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocator(pub(crate) core::Device);

impl Allocator {
    /// The device whose memory this is.
    pub fn device(&self) -> Device {
        Device(self.0)
    }

    /// A new `UMat` of zeros.
    pub fn zeros(&self, dtype: DType, shape: impl AsRef<[usize]>) -> Result<UMat> {
        Tensor::zeros(self.0, &dense(dtype, shape.as_ref())?).map(UMat)
    }

    /// A new `UMat` that has one value everywhere, or one for each channel.
    pub fn filled<T: Element>(&self, values: &[T], shape: impl AsRef<[usize]>) -> Result<UMat> {
        Tensor::filled(self.0, &dense(T::DTYPE, shape.as_ref())?, bytemuck::cast_slice(values)).map(UMat)
    }

    /// A new `UMat` with a copy of these elements, which are in row-major order.
    pub fn upload<T: Element>(&self, elements: &[T], shape: impl AsRef<[usize]>) -> Result<UMat> {
        UMat::copied_from(self.0, bytemuck::cast_slice(elements), T::DTYPE, shape.as_ref())
    }

    /// Zeros on the CPU, in memory that this device copies to and from at full speed, without the caller waiting.
    pub fn pinned(&self, dtype: DType, shape: impl AsRef<[usize]>) -> Result<UMat> {
        Tensor::pinned(self.0, &dense(dtype, shape.as_ref())?).map(UMat)
    }

    /// Waits for the device's work, and gives all memory that no `UMat` uses back to the driver.
    pub fn trim(&self) -> Result<()> {
        self.0.trim()
    }

    /// The most bytes that the pool keeps: at first a quarter of the device's memory, and at most 1 GiB of the host's.
    pub fn pool_limit(&self) -> u64 {
        self.0.pool_limit()
    }

    /// Sets [`pool_limit`](Self::pool_limit). It does not limit the memory under live `UMat`s.
    pub fn set_pool_limit(&self, bytes: u64) {
        self.0.set_pool_limit(bytes);
    }
}
