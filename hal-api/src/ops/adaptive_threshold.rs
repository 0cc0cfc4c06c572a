//! Compares each pixel of a gray u8 image with the mean of the square around it.
//!
//! The mean has a replicated border and is rounded to u8. It is a [`blur`](super::box_filter), or a
//! [linear](super::linear) filter in f32 whose Gaussian weights follow from the size.

use super::choice::choice;
use super::elementwise::finite;
use super::gaussian_blur::Gaussian;
use super::linear::{Linear, Weights};
use super::window::{self, MAX_KSIZE, Window};
use super::{Border, box_filter};
use crate::abi::UMAT_HAL_OP_ADAPTIVE_THRESHOLD;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

choice! {
    /// How the neighbours are weighed. The values are those of OpenCV's `ADAPTIVE_THRESH_` constants.
    AdaptiveMethod {
        /// All alike.
        Mean = 0, "mean";
        /// By a Gaussian.
        Gaussian = 1, "gaussian";
    }
}

/// The operator.
pub static SPEC: OperatorSpec = OperatorSpec::new(
    "org.opencv.adaptive_threshold",
    "Marks the pixels that exceed their local mean minus c.",
    &infer,
)
.id(UMAT_HAL_OP_ADAPTIVE_THRESHOLD)
.attributes(&[
    AttributeSpec::new("block_size", AttributeKind::Int, "The square's side: odd, from 3 to 4095."),
    AttributeSpec::new("c", AttributeKind::Float, "Subtracted from the mean.").default_float(0.0),
    AttributeSpec::new("method", AdaptiveMethod::KIND, "How the neighbours are weighed.").default_int(0),
    AttributeSpec::new("invert", AttributeKind::Bool, "Whether to mark the other pixels.").default_int(0),
    AttributeSpec::new("max_value", AttributeKind::Float, "The value of a marked pixel; the others are 0.")
        .default_float(255.0),
])
.cases(|case| {
    case.attribute("block_size", &["11", "3", "17", "51"]);
    case.attribute("c", &["", "2.5", "-7", "1e12"]);
    case.each("method");
    case.each("invert");
    case.attribute("max_value", &["", "100.5"]);
    case.image("src", &[DType::U8], &[1]);
});

/// One call's arguments.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The filter that gives the mean.
    pub mean: LocalMean,
    /// What `pixel - mean` is compared with: `-ceil(c)`, or if inverted `-floor(c)`, kept within ±256.
    pub limit: i16,
    /// The result where the difference exceeds the limit.
    pub above: u8,
    /// The result elsewhere.
    pub below: u8,
}

/// A filter from u8 to u8.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum LocalMean {
    Box(box_filter::Params),
    Gaussian(Linear),
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let attributes = request.attributes;
        let window = check(attributes, request.input(0)?)?;
        let mean = match AdaptiveMethod::read(attributes, "method")? {
            AdaptiveMethod::Mean => LocalMean::Box(box_filter::Params::of(window, true, [DType::U8; 2])),
            AdaptiveMethod::Gaussian => {
                let weights = window.size.map(|side| Gaussian { size: side as u32, sigma: 0.0 }.weights());
                LocalMean::Gaussian(Linear::of(window, Weights::Separable(weights), 0.0, [DType::U8; 2]))
            }
        };
        let (c, marked) = (attributes.float("c")?.clamp(-256.0, 256.0), attributes.float("max_value")?);
        let marked = marked.round_ties_even() as u8;
        Ok(match attributes.int("invert")? {
            0 => Self { mean, limit: -c.ceil() as i16, above: marked, below: 0 },
            _ => Self { mean, limit: -c.floor() as i16, above: 0, below: marked },
        })
    }
}

fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Window> {
    window::check_source(src, &[DType::U8])?;
    if let channels @ 2.. = src.image()?.channels.size {
        return Err(Error::invalid(format!("src must have 1 channel, got {channels}; cvt_color makes it gray")));
    }
    finite(attributes, "c")?;
    finite(attributes, "max_value")?;
    Ok(Window::centred([window::odd_side(attributes, "block_size", 3, MAX_KSIZE.into())?; 2], Border::Replicate))
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    check(attributes, src)?;
    window::like(src, DType::U8)
}
