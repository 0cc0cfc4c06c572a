//! `dst = sat(|fma(src, alpha, beta)|)` as u8, computed in f32, for a tensor of any rank and type.

use super::elementwise::{Operands, finite};
use crate::abi::UMAT_HAL_OP_CONVERT_SCALE_ABS;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request};
use crate::{DType, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.convert_scale_abs", "Converts |src * alpha + beta| to u8, saturating.", &infer)
        .id(UMAT_HAL_OP_CONVERT_SCALE_ABS)
        .attributes(&[
            AttributeSpec::new("alpha", AttributeKind::Float, "The factor.").default_float(1.0),
            AttributeSpec::new("beta", AttributeKind::Float, "Added after the factor.").default_float(0.0),
        ])
        .cases(|case| {
            case.array("src", DType::ALL);
            case.attribute("alpha", &["", "0.004", "-1.5"]);
            case.attribute("beta", &["", "-100.5"]);
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// What is read.
    pub operands: Operands,
    /// `alpha` and `beta`.
    pub factors: [f32; 2],
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let factors = [finite(attributes, "alpha")? as f32, finite(attributes, "beta")? as f32];
        Ok(Self { operands: Operands::one(attributes, inputs)?, factors })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Params::check(attributes, inputs)?.operands.output(DType::U8)
}
