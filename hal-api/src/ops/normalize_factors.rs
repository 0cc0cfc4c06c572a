//! The f64 `[scale, shift]` with which [`convert_to`](super::convert_to) gives an image a range or a norm.
//!
//! All channels are measured together; see [`reduction`] for batches and masks. A range or norm of at most 2⁻⁵² gives a
//! scale of 0.
//!
//! - **A norm:** `scale = alpha / norm` and `shift = 0`.
//! - **`min_max`**, with `alpha` and `beta` sorted to `low ≤ high`: `scale = (high − low)·(1/(max − min))` and
//!   `shift = low − min·scale`. For f32 results, the scale is first rounded to f32, and the shift is the f32 difference
//!   `f32(low) − f32(min·scale)`.

use super::norm::NormKind;
use super::reduction::{self, MASKED_INPUTS, MAX_ELEMENTS};
use crate::abi::UMAT_HAL_OP_NORMALIZE_FACTORS;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.normalize_factors", "Gives the scale and shift that normalise an image.", &infer)
        .id(UMAT_HAL_OP_NORMALIZE_FACTORS)
        .inputs(MASKED_INPUTS)
        .outputs(&["factors"])
        .attributes(&[
            AttributeSpec::new("kind", NormKind::KIND, "inf, l1, l2 or min_max.").default_int(NormKind::L2 as i64),
            AttributeSpec::new("alpha", AttributeKind::Float, "The norm, or one end of the range.").default_float(1.0),
            AttributeSpec::new("beta", AttributeKind::Float, "The other end of the range.").default_float(0.0),
            AttributeSpec::new("dtype", AttributeKind::DType, "The normalised type; by default, the input's.")
                .optional(),
        ])
        .tolerance(reduction::total_tolerance)
        .cases(|case| {
            reduction::masked_case(case);
            case.attribute("kind", &["min_max", "", "l1", "inf"]);
            case.attribute("alpha", &["", "0.3"]);
            case.attribute("beta", &["", "255"]);
            case.attribute("dtype", &["", "f32"]);
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// What is measured.
    pub kind: NormKind,
    /// The wanted norm.
    pub alpha: f64,
    /// The wanted range's lower and upper end.
    pub range: [f64; 2],
    /// Whether the normalised image is f32.
    pub is_for_f32: bool,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        let (kind, alpha, beta) =
            (NormKind::read(attributes, "kind")?, attributes.float("alpha")?, attributes.float("beta")?);
        if !matches!(kind, NormKind::Inf | NormKind::L1 | NormKind::L2 | NormKind::MinMax) {
            return Err(Error::invalid(format!("kind must be inf, l1, l2 or min_max, got {kind}")));
        }
        if !(alpha - beta).is_finite() {
            return Err(Error::invalid(format!("alpha and beta must span a finite range, got {alpha:?} and {beta:?}")));
        }
        let is_for_f32 = attributes.dtype("dtype").unwrap_or(src.dtype()) == DType::F32;
        Ok(Self { kind, alpha, range: [alpha.min(beta), alpha.max(beta)], is_for_f32 })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    Params::check(attributes, src)?;
    reduction::check(src, inputs[1].as_ref(), MAX_ELEMENTS)?;
    Ok(reduction::results(src, DType::F64, &[2])?.into())
}
