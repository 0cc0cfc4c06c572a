//! Changes the type of a tensor of any rank, and may scale it.
//!
//! With `alpha` 1 and `beta` 0, `dst = sat(src)`. Otherwise `dst = sat(fma(src, alpha, beta))`, with all three first
//! rounded to [`Params::work`]. That is f64 for an f64 output, from f64 to f32 or i32, and from i32 to i32; else f32.
//!
//! The input `factors`, two f64, gives `alpha` and `beta` from the device. The `fma` is then always done.

use crate::abi::UMAT_HAL_OP_CONVERT_TO;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Layout, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.convert_to", "Converts src * alpha + beta to another type, saturating.", &infer)
        .id(UMAT_HAL_OP_CONVERT_TO)
        .inputs(&[InputSpec::required("src"), InputSpec::optional("factors")])
        .attributes(&[
            AttributeSpec::new("dtype", AttributeKind::DType, "The output's type; by default, the input's.").optional(),
            AttributeSpec::new("alpha", AttributeKind::Float, "The factor.").default_float(1.0),
            AttributeSpec::new("beta", AttributeKind::Float, "Added after the factor.").default_float(0.0),
        ])
        .cases(|case| {
            case.array("src", DType::ALL);
            case.each("dtype");
            if case.pick(&[false, true]) {
                case.tensor("factors", DType::F64, Layout::Plain, &[2]);
                return case.values("factors", |_, random| 7.0 * random - 2.0);
            }
            case.attribute("alpha", &["", "0.5", "0.00392156862745098", "-255", "1e30"]);
            case.attribute("beta", &["", "-100.5"]);
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The output's type.
    pub dtype: DType,
    /// The factor.
    pub alpha: f64,
    /// Added after the factor.
    pub beta: f64,
    /// The type of the `fma`, f32 or f64; `None` if the values are only converted.
    pub work: Option<DType>,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let src = required(inputs, 0)?;
        let dtype = attributes.dtype("dtype").unwrap_or(src.dtype());
        let (alpha, beta) = (attributes.float("alpha")?, attributes.float("beta")?);
        if !alpha.is_finite() || !beta.is_finite() {
            return Err(Error::invalid(format!("alpha and beta must be finite, got {alpha:?} and {beta:?}")));
        }
        let is_plain = alpha == 1.0 && beta == 0.0;
        match &inputs[1] {
            Some(_) if !is_plain => return Err(Error::invalid("give either factors, or alpha and beta")),
            Some(factors) if (factors.dtype(), factors.shape()) != (DType::F64, &[2]) => {
                return Err(Error::invalid(format!("factors must be 2 f64, got {factors}")));
            }
            _ => {}
        }
        let work = match (src.dtype(), dtype) {
            _ if is_plain && inputs[1].is_none() => None,
            (_, DType::F64) | (DType::F64, DType::F32 | DType::I32) | (DType::I32, DType::I32) => Some(DType::F64),
            _ => Some(DType::F32),
        };
        Ok(Self { dtype, alpha, beta, work })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    Ok(TensorDesc::dense(Params::check(attributes, inputs)?.dtype, src.layout(), src.shape())?.into())
}
