//! Updates a running average: `dst = fma(dst, 1 - alpha, src·alpha)`, where a [mask](super::elementwise) allows.
//!
//! `src` has any rank and type. It, `alpha` and `1 - alpha` are first rounded to the output's type.

use super::bitwise::one_operand;
use super::elementwise::{ONE_INPUT_AND_MASK, Operands, finite};
use crate::abi::UMAT_HAL_OP_ACCUMULATE_WEIGHTED;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.accumulate_weighted", "Moves the running average in dst towards src.", &infer)
        .id(UMAT_HAL_OP_ACCUMULATE_WEIGHTED)
        .inputs(ONE_INPUT_AND_MASK)
        .accumulates(true)
        .attributes(&[
            AttributeSpec::new("alpha", AttributeKind::Float, "The weight of src."),
            AttributeSpec::new("dtype", AttributeKind::DType, "The average's type: f32 or f64.")
                .default_int(DType::F32.depth()),
        ])
        .cases(|case| {
            one_operand(case);
            case.attribute("alpha", &["0.05", "1", "-2.5"]);
            case.attribute("dtype", &["", "f64"]);
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// What is read, beside the output.
    pub operands: Operands,
    /// The weights of `dst` and of `src`.
    pub weights: [f64; 2],
    /// The output's type.
    pub dtype: DType,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let (alpha, dtype) = (finite(attributes, "alpha")?, attributes.dtype("dtype").unwrap_or(DType::F32));
        if !matches!(dtype, DType::F32 | DType::F64) {
            return Err(Error::invalid(format!("the average must be f32 or f64, got {dtype}")));
        }
        Ok(Self { operands: Operands::one(attributes, inputs)?, weights: [1.0 - alpha, alpha], dtype })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let params = Params::check(attributes, inputs)?;
    params.operands.output(params.dtype)
}
