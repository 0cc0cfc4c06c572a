//! The least and the greatest element of one channel, and where each first occurs in row-major order.
//!
//! `values` is f64 `[min, max]`, and `locations` is i32 `[[x, y], [x, y]]`. NaN is left out. If nothing is selected, the
//! values are 0 and the coordinates −1. In a tensor that is not an image, `x` is along the last axis and `y` counts through
//! all others. See [`reduction`] for batches and masks.

use super::reduction::{self, MASKED_INPUTS};
use crate::abi::UMAT_HAL_OP_MIN_MAX_LOC;
use crate::spec::{Attributes, OperatorSpec, Outputs, required};
use crate::{DType, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.min_max_loc", "Finds the least and the greatest element.", &infer)
        .id(UMAT_HAL_OP_MIN_MAX_LOC)
        .inputs(MASKED_INPUTS)
        .outputs(&["values", "locations"])
        .cases(|case| {
            let src = case.image("src", DType::ALL, &[1]);
            case.mask("mask", &src);
            reduction::levels_case(case);
        });

/// The number of different `x` in a location.
pub fn width(src: &TensorDesc) -> u64 {
    src.image().map_or_else(|_| src.shape().last().copied().unwrap_or(1), |image| image.columns.size)
}

fn infer(_: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    reduction::check_gray("src", src, DType::ALL)?;
    reduction::check_not_empty(src)?;
    reduction::check(src, inputs[1].as_ref(), i32::MAX as u64)?;
    [reduction::results(src, DType::F64, &[2]), reduction::results(src, DType::I32, &[2, 2])].into_iter().collect()
}
