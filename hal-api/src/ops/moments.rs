//! Each channel's sum, mean and standard deviation, as f64. See [`reduction`] for batches, masks and totals.
//!
//! With `r = 1/n` for `n` selected pixels, or 0 for none: `mean = Σx·r` and `std_dev = √max(Σx²·r − mean·mean, 0)`.

use super::reduction::{self, MASKED_INPUTS, MAX_ELEMENTS, masked_case, total_tolerance};
use crate::abi::{UMAT_HAL_OP_MEAN, UMAT_HAL_OP_MEAN_STD_DEV, UMAT_HAL_OP_SUM_ELEMS};
use crate::spec::{Attributes, OperatorSpec, Outputs, required};
use crate::{DType, Result, TensorDesc};

/// `Σx`.
pub static SUM_ELEMS: OperatorSpec = OperatorSpec::new("org.opencv.sum_elems", "Sums each channel.", &infer)
    .id(UMAT_HAL_OP_SUM_ELEMS)
    .inputs(MASKED_INPUTS)
    .outputs(&["sum"])
    .tolerance(total_tolerance)
    .cases(masked_case);

/// The mean.
pub static MEAN: OperatorSpec = OperatorSpec::new("org.opencv.mean", "Gives each channel's mean.", &infer)
    .id(UMAT_HAL_OP_MEAN)
    .inputs(MASKED_INPUTS)
    .outputs(&["mean"])
    .tolerance(|request| total_tolerance(request).min(1e-12))
    .cases(masked_case);

/// The mean and the standard deviation.
pub static MEAN_STD_DEV: OperatorSpec =
    OperatorSpec::new("org.opencv.mean_std_dev", "Gives each channel's mean and standard deviation.", &infer)
        .id(UMAT_HAL_OP_MEAN_STD_DEV)
        .inputs(MASKED_INPUTS)
        .outputs(&["mean", "std_dev"])
        // Where the variance is nearly 0, its root magnifies the last bits of the totals.
        .tolerance(|request| if total_tolerance(request) > 0.0 { 1e-6 } else { 0.0 })
        .cases(masked_case);

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    reduction::check(src, inputs[1].as_ref(), MAX_ELEMENTS)?;
    let result = reduction::results(src, DType::F64, &[reduction::images_and_channels(src).1])?;
    Ok(attributes.spec().outputs.iter().map(|_| result).collect())
}
