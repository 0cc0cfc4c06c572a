//! Gives one u8 for each pixel of 1 to 4 channels: 255 if `lower <= src <= upper` in every channel, and else 0.
//!
//! The bounds are two tensors like `src`, or two scalars. Those are rounded to whole numbers for an integer type but not
//! clamped, and to f32 for f16 and f32. A tensor that is not an image has one channel.

use super::elementwise::{Scalar, common_layout, limits};
use super::image::with_channels;
use crate::abi::UMAT_HAL_OP_IN_RANGE;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec = OperatorSpec::new(
    "org.opencv.in_range",
    "Gives 255 where every channel lies within bounds, and 0 elsewhere.",
    &infer,
)
.id(UMAT_HAL_OP_IN_RANGE)
.inputs(&[InputSpec::required("src"), InputSpec::optional("lowerb"), InputSpec::optional("upperb")])
.attributes(&[
    AttributeSpec::new("lower", AttributeKind::Floats, "Stands for lowerb: one number, or one per channel.").optional(),
    AttributeSpec::new("upper", AttributeKind::Floats, "Stands for upperb, likewise.").optional(),
])
.cases(|case| {
    let src = case.array("src", DType::ALL);
    if case.attribute("lower", &["20.5", "-1e10/0/-100/30", "300", ""]).is_empty() {
        case.like("lowerb", &src, src.dtype());
        case.like("upperb", &src, src.dtype());
    } else {
        case.attribute("upper", &["200", "1e10/250.5/4e4/1e3"]);
    }
});

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The channels of `src`.
    pub channels: usize,
    /// The lower and upper bound of each channel, unless inputs give them. Those of integers are within the type's range.
    pub bounds: Option<[[f64; 4]; 2]>,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let src = required(inputs, 0)?;
        let channels =
            src.layout().positions().and_then(|[.., axis]| axis).map_or(1, |axis| src.shape()[axis] as usize);
        if !(1..=4).contains(&channels) {
            return Err(Error::invalid(format!("src must have 1 to 4 channels, got {channels} in {src}")));
        }
        let bounds = match (&inputs[1], &inputs[2], attributes.get("lower").floats(), attributes.get("upper").floats())
        {
            (Some(lowerb), Some(upperb), [], []) => {
                for (name, bound) in [("lowerb", lowerb), ("upperb", upperb)] {
                    common_layout(("src", src), (name, bound))?;
                    if (bound.dtype(), bound.layout()) != (src.dtype(), src.layout()) {
                        return Err(Error::invalid(format!(
                            "{name} must have the type and layout of {src:?}, got {bound:?}"
                        )));
                    }
                }
                None
            }
            (None, None, lower @ [_, ..], upper @ [_, ..]) => {
                let bounds = [Scalar::new("lower", lower, src)?.values, Scalar::new("upper", upper, src)?.values];
                Some(if src.dtype().is_float() { bounds } else { whole(bounds, limits(src.dtype())) })
            }
            _ => return Err(Error::invalid("the bounds must be two tensors or two scalars")),
        };
        Ok(Self { channels, bounds })
    }
}

fn whole([mut lower, mut upper]: [[f64; 4]; 2], [least, greatest]: [f64; 2]) -> [[f64; 4]; 2] {
    for (lower, upper) in lower.iter_mut().zip(&mut upper) {
        let (low, high) = (lower.round_ties_even(), upper.round_ties_even());
        let selects_some = low <= greatest && high >= least;
        (*lower, *upper) = if selects_some { (low.max(least), high.min(greatest)) } else { (greatest, least) };
    }
    [lower, upper]
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    Params::check(attributes, inputs)?;
    let output = match src.layout().positions() {
        Some(_) => with_channels(src, DType::U8, 1),
        None => TensorDesc::dense(DType::U8, src.layout(), src.shape()),
    };
    Ok(output?.into())
}
