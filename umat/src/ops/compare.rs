//! Functions that give u8 masks.

use umat_hal_api::ops;

use super::Comparison;
use super::Operand;
use super::call::{Call, calls};
use crate::UMat;

calls! {
    /// Gives 255 for each element where `src1` relates so to `src2`, and 0 elsewhere, as OpenCV's `compare` does.
    ///
    /// ```
    /// use umat::{Comparison, UMat};
    ///
    /// let row = UMat::from_slice(&[1u8, 2, 3], [1, 3])?;
    /// assert_eq!(umat::compare(&row, 1.5, Comparison::Greater)?.to_vec::<u8>()?, [0, 255, 255]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    compare, compare_into<'a>(src1: impl Into<Operand<'a>>, src2: impl Into<Operand<'a>>; comparison: Comparison)
    => Call::binary(&ops::compare::SPEC, [src1.into(), src2.into()], None)?.with("comparison", comparison)?;

    /// Gives 255 for each pixel whose channels all lie within their bounds, and 0 elsewhere, as OpenCV's `inRange` does.
    ///
    /// The bounds are both scalars, or both like `src`.
    ///
    /// ```
    /// use umat::UMat;
    ///
    /// let hsv = UMat::from_slice(&[60u8, 200, 200, 60, 10, 200], [1, 2, 3])?;
    /// assert_eq!(umat::in_range(&hsv, [50.0, 100.0, 100.0], [70.0, 255.0, 255.0])?.to_vec::<u8>()?, [255, 0]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    in_range, in_range_into<'a>(src: &'a UMat, lower: impl Into<Operand<'a>>, upper: impl Into<Operand<'a>>;) => {
        let (lower, upper) = (lower.into(), upper.into());
        let call = Call::new(&ops::in_range::SPEC, &[Some(src), lower.mat, upper.mat]);
        call.with("lower", lower.scalar)?.with("upper", upper.scalar)?
    };
}
