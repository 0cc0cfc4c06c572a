//! Compares each element of a tensor of any rank and type with a threshold.
//!
//! The threshold is the attribute `thresh`, or the input `level`, which has the type of `src` and holds one element, or
//! one for each image. For integers, `thresh` is rounded down and `maxval` is `sat(maxval)`. For f16 and f32, both are
//! rounded to f32.

use super::choice::choice;
use super::elementwise::{Operands, Scalar, limits};
use crate::abi::UMAT_HAL_OP_THRESHOLD;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, Request};
use crate::{DType, Error, Layout, MAX_RANK, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.threshold", "Replaces the elements on one side of a threshold, or on both.", &infer)
        .id(UMAT_HAL_OP_THRESHOLD)
        .inputs(&[InputSpec::required("src"), InputSpec::optional("level")])
        .attributes(&[
            AttributeSpec::new("thresh", AttributeKind::Float, "The threshold, unless level gives it.").optional(),
            AttributeSpec::new("maxval", AttributeKind::Float, "What the binary kinds write.").default_float(255.0),
            AttributeSpec::new("kind", ThresholdKind::KIND, "What is written.")
                .default_int(ThresholdKind::Binary as i64),
        ])
        .cases(|case| {
            let src = case.array("src", DType::ALL);
            if case.attribute("thresh", &["100", "", "0.5", "-200.5", "1e10"]).is_empty() {
                let levels = case.pick(&[1, src.image().map_or(1, |image| image.batch.size)]);
                case.tensor("level", src.dtype(), Layout::Plain, &[levels]);
            }
            case.attribute("maxval", &["", "-1000.5"]);
            case.each("kind");
        });

choice! {
    /// What becomes of an element `x` at the threshold `t`. The values are those of OpenCV's `THRESH_` constants.
    ThresholdKind {
        /// `maxval` if `x > t`, else 0.
        Binary = 0, "binary";
        /// `maxval` if `x <= t`, else 0.
        BinaryInverted = 1, "binary_inv";
        /// `x` if `x <= t`, else `t`.
        Truncate = 2, "trunc";
        /// `x` if `x > t`, else 0.
        ToZero = 3, "tozero";
        /// `x` if `x <= t`, else 0.
        ToZeroInverted = 4, "tozero_inv";
    }
}

/// One call's arguments. A threshold beyond an integer type's range is replaced, with the kind, by an equivalent inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// `src`, and the threshold as a scalar or as `level` stretched with strides of 0.
    pub operands: Operands,
    /// What is written.
    pub kind: ThresholdKind,
    /// What the binary kinds write.
    pub maxval: f64,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let mut operands = Operands::one(attributes, inputs)?;
        let (mut kind, form) = (ThresholdKind::read(attributes, "kind")?, operands.form);
        match (attributes.get("thresh").floats(), &inputs[1]) {
            ([], Some(level)) => operands.tensors[1] = Some(stretch_level(level, &form)?),
            ([thresh], None) if thresh.is_nan() => return Err(Error::invalid("thresh must be a number, got NaN")),
            (&[mut thresh], None) => {
                if !form.dtype().is_float() {
                    (kind, thresh) = within(limits(form.dtype()), kind, thresh.floor());
                }
                operands.scalar = Some(Scalar::new("thresh", &[thresh], &form)?);
            }
            _ => return Err(Error::invalid("it needs either thresh or the input level")),
        }
        Ok(Self { operands, kind, maxval: attributes.float("maxval")? })
    }
}

/// Every element is above a threshold under the range, as none is above the range's top.
fn within([low, high]: [f64; 2], kind: ThresholdKind, thresh: f64) -> (ThresholdKind, f64) {
    use ThresholdKind::*;
    match kind {
        Binary if thresh < low => (BinaryInverted, high),
        BinaryInverted if thresh < low => (Binary, high),
        ToZero if thresh < low => (ToZeroInverted, high),
        ToZeroInverted if thresh < low => (ToZero, high),
        _ => (kind, thresh.clamp(low, high)),
    }
}

fn stretch_level(level: &TensorDesc, src: &TensorDesc) -> Result<TensorDesc> {
    let (mut strides, batch) = ([0; MAX_RANK], src.layout().positions().and_then(|[batch, ..]| batch));
    let mut axes = level.axes().filter(|axis| axis.size != 1);
    let fits = match (axes.next(), axes.next(), batch) {
        (None, ..) => true,
        (Some(axis), None, Some(batch)) => {
            strides[batch] = axis.stride;
            axis.size == src.shape()[batch]
        }
        _ => false,
    };
    if !fits || level.dtype() != src.dtype() {
        let dtype = src.dtype();
        return Err(Error::invalid(format!(
            "level must hold one {dtype}, or one for each image of {src}, got {level}"
        )));
    }
    TensorDesc::strided(level.dtype(), src.layout(), src.shape(), &strides[..src.rank()], level.offset())
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Ok(Params::check(attributes, inputs)?.operands.form.into())
}
