//! Counts, as i32, the elements of one channel that differ from 0. NaN does, and −0 does not. See [`reduction`].

use super::reduction::{self, MASKED_INPUTS};
use crate::abi::UMAT_HAL_OP_COUNT_NON_ZERO;
use crate::spec::{Attributes, OperatorSpec, Outputs, required};
use crate::{DType, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.count_non_zero", "Counts the elements that are not zero.", &infer)
        .id(UMAT_HAL_OP_COUNT_NON_ZERO)
        .inputs(MASKED_INPUTS)
        .outputs(&["count"])
        .cases(|case| {
            let src = case.image("src", DType::ALL, &[1]);
            case.mask("mask", &src);
            case.values("src", |index, random| [0.0, -0.0, random * 200.0, -1.0][(index as f64 * random) as usize % 4]);
        });

fn infer(_: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    reduction::check_gray("src", src, DType::ALL)?;
    reduction::check(src, inputs[1].as_ref(), i32::MAX as u64)?;
    Ok(reduction::results(src, DType::I32, &[])?.into())
}
