//! The level that best parts a u8 or u16 image of one channel in two, by Otsu's method, in the image's type.
//!
//! All is in f64, with `r = 1/n` for `n` pixels, `h[t]` of them at level `t`, and `μ = Σt·h[t]·r`. From `q = m = 0`, each
//! level in turn takes these steps. The result is the first level with the highest score above 0, or else 0.
//!
//! 1. `p = h[t]·r`, `m ← m·q` and `q ← q + p`.
//! 2. Go on to the next level if `min(q, 1 − q) < 2⁻²³` or `max(q, 1 − q) > 1 − 2⁻²³`.
//! 3. `m ← (m + t·p)/q`, `z = (μ − q·m)/(1 − q)`, and the score is `q·(1 − q)·(m − z)·(m − z)`.
//!
//! See [`reduction`] for batches.

use super::reduction::{self, MAX_ELEMENTS};
use crate::abi::UMAT_HAL_OP_OTSU_THRESHOLD;
use crate::spec::{Attributes, OperatorSpec, Outputs, required};
use crate::{DType, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.otsu_threshold", "Finds the threshold that best parts dark from bright.", &infer)
        .id(UMAT_HAL_OP_OTSU_THRESHOLD)
        .outputs(&["level"])
        .cases(|case| {
            case.image("src", &[DType::U8, DType::U16], &[1]);
            reduction::levels_case(case);
        });

/// The least share of the pixels that makes a class.
pub const LEAST_SHARE: f64 = f32::EPSILON as f64;

fn infer(_: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    reduction::check_gray("src", src, &[DType::U8, DType::U16])?;
    reduction::check(src, None, MAX_ELEMENTS)?;
    Ok(reduction::results(src, src.dtype(), &[])?.into())
}
