//! Copying and setting under a mask.

use umat_hal_api::ops::{self, elementwise::Scalar};

use super::call::{Call, calls};
use crate::spec::Value;
use crate::{Result, UMat};

calls! {
    /// Copies the elements that a mask selects, as OpenCV's `copyTo` does. The others are zero in a new result.
    ///
    /// The mask is u8, and has the shape of `src`, or its size and one channel.
    copy_to, copy_to_into(src: &UMat; mask: &UMat) => Call::new(&ops::copy_to::SPEC, &[Some(src), Some(mask)]);
}

/// Sets the elements of `dst`, or those that a mask selects, as OpenCV's `setTo` does.
///
/// `value` is one number or one for each channel, and is rounded and saturated. The mask is as for [`copy_to`].
///
/// ```
/// use umat::UMat;
///
/// let pixels = UMat::from_slice(&[1u8, 2, 3, 4, 5, 6], [1, 2, 3])?;
/// umat::set_to(&pixels, &[0.0, 0.0, 300.0], Some(&UMat::from_slice(&[0u8, 1], [1, 2])?))?;
/// assert_eq!(pixels.to_vec::<u8>()?, [1, 2, 3, 0, 0, 255]);
/// # Ok::<(), umat::Error>(())
/// ```
pub fn set_to(dst: &UMat, value: &[f64], mask: Option<&UMat>) -> Result<()> {
    if mask.is_none() {
        let scalar = Scalar::new("value", value, dst.0.desc()).map_err(|error| error.context("set_to"))?;
        let channels = scalar.axis.map_or(1, |axis| dst.shape()[axis]);
        let pixel = crate::convert_to(&UMat::from_slice(&scalar.values[..channels], [channels])?, dst.dtype())?;
        return dst.0.fill(&pixel.to_bytes()?);
    }
    let shape: Value = dst.shape().iter().map(|&size| size as i64).collect();
    let call = Call::new(&ops::set_to::SPEC, &[mask]).with("value", value)?.with("dtype", dst.dtype())?;
    call.with("shape", shape)?.with("layout", dst.layout())?.run_into(dst)
}
