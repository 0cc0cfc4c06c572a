//! Spreads the levels of a u8 image of one channel evenly.
//!
//! With `n` pixels, `cdf` of them at or below a level and `h` at the lowest level present, the level becomes
//! `sat(f32(cdf − h)·(255 / f32(n − h)))`, in f32. A constant image is unchanged.

use super::reduction::{self, MAX_ELEMENTS};
use crate::abi::UMAT_HAL_OP_EQUALIZE_HIST;
use crate::spec::{Attributes, OperatorSpec, Outputs, required};
use crate::{DType, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.equalize_hist", "Raises contrast by flattening the histogram.", &infer)
        .id(UMAT_HAL_OP_EQUALIZE_HIST)
        .cases(|case| {
            case.image("src", &[DType::U8], &[1]);
            reduction::levels_case(case);
        });

fn infer(_: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    src.image()?;
    reduction::check_gray("src", src, &[DType::U8])?;
    reduction::check(src, None, MAX_ELEMENTS)?;
    Ok(TensorDesc::dense(DType::U8, src.layout(), src.shape())?.into())
}
