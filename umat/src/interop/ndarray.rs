use ndarray::{Array, ArrayD, ArrayRef, Dimension};

use crate::foreign::Memory;
use crate::{Device, Element, Error, Result, UMat};

impl UMat {
    /// A copy on the CPU of an array or a view with any strides. Axes and channels keep their order.
    pub fn from_ndarray<T: Element, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Self> {
        let strides: Vec<_> =
            array.strides().iter().map(|stride| stride.wrapping_mul(size_of::<T>() as isize)).collect();
        let memory =
            Memory::host(array.as_ptr().cast_mut().cast(), T::DTYPE, array.shape()).strides(strides).read_only();
        // SAFETY: the array is borrowed until the wrapper is dropped, and the CPU has made its copy by then.
        unsafe { Self::from_foreign(&Device::cpu(), memory) }?.copy()
    }

    /// Waits, and gives a copy as an array of the same shape.
    pub fn to_ndarray<T: Element, D: Dimension>(&self) -> Result<Array<T, D>> {
        let array = ArrayD::from_shape_vec(self.shape(), self.to_vec()?).and_then(ArrayD::into_dimensionality);
        array.map_err(|_| {
            Error::invalid(format!("an array of {} dimensions cannot hold {self:?}", D::NDIM.unwrap_or(0)))
        })
    }
}
