//! Functions of each element.

use umat_hal_api::ops;

use super::call::{Call, calls};
use crate::{Result, UMat};

calls! {
    /// The square root of each float.
    sqrt, sqrt_into(src: &UMat;) => Call::new(&ops::sqrt::SPEC, &[Some(src)]);

    /// e to the power of each float.
    exp, exp_into(src: &UMat;) => Call::new(&ops::exp::SPEC, &[Some(src)]);

    /// The natural logarithm of each float.
    log, log_into(src: &UMat;) => Call::new(&ops::log::SPEC, &[Some(src)]);

    /// Raises each element to a power. Integers round and saturate.
    ///
    /// A negative number has no fractional power: that is NaN, or the integer 0.
    pow, pow_into(src: &UMat; power: f64) => Call::new(&ops::pow::SPEC, &[Some(src)]).with("power", power)?;

    /// The length of each vector whose coordinates are the floats of `x` and `y`.
    magnitude, magnitude_into(x: &UMat, y: &UMat;) => Call::new(&ops::magnitude::SPEC, &[Some(x), Some(y)]);

    /// Saturates `|src * alpha + beta|` to u8, as OpenCV's `convertScaleAbs` does.
    convert_scale_abs, convert_scale_abs_into(src: &UMat; alpha: f64, beta: f64)
    => Call::new(&ops::convert_scale_abs::SPEC, &[Some(src)]).with("alpha", alpha)?.with("beta", beta)?;

    /// Replaces each 8-bit or 16-bit element by its entry in `table`, as OpenCV's `LUT` does.
    ///
    /// The table has 256 or 65536 entries of any type, with one channel or with those of `src`.
    ///
    /// ```
    /// use umat::UMat;
    ///
    /// let gamma = UMat::from_vec((0..=255u8).map(|x| (f32::from(x) / 255.0).powi(2)).collect(), [256])?;
    /// assert_eq!(umat::lut(&UMat::from_slice(&[0u8, 255], [1, 2])?, &gamma)?.to_vec::<f32>()?, [0.0, 1.0]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    lut, lut_into(src: &UMat, table: &UMat;) => Call::new(&ops::lut::SPEC, &[Some(src), Some(table)]);
}

/// Sets an f32 or f64 `average` to `average * (1 - alpha) + src * alpha`, as OpenCV's `accumulateWeighted` does.
///
/// The mask is as in [`Arithmetic::mask`](crate::Arithmetic::mask).
///
/// ```
/// use umat::UMat;
///
/// let background = UMat::from_slice(&[100.0f32, 100.0], [1, 2])?;
/// umat::accumulate_weighted(&UMat::from_slice(&[100u8, 200], [1, 2])?, &background, 0.25, None)?;
/// assert_eq!(background.to_vec::<f32>()?, [100.0, 125.0]);
/// # Ok::<(), umat::Error>(())
/// ```
pub fn accumulate_weighted(src: &UMat, average: &UMat, alpha: f64, mask: Option<&UMat>) -> Result<()> {
    let call = Call::new(&ops::accumulate_weighted::SPEC, &[Some(src), mask]);
    call.with("alpha", alpha)?.with("dtype", average.dtype())?.run_into(average)
}
