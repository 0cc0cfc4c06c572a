//! Marks edges with 255 in a u8 image of one channel.
//!
//! 1. The gradients are `src` and `dy`, if that is given, and both are i16. Otherwise `src` is u8, and they are its Sobel
//!    derivatives with a replicated border; those of aperture 7 are `sat(g / 16)`.
//! 2. The magnitude `m` is `|gx| + |gy|`, or `gx² + gy²`, of the first channel in which it is greatest, and 0 outside.
//! 3. With `Y = |gy|·2¹⁵`, a pixel is a peak if: where `Y < 13573·|gx|`, `m` exceeds the left one and is at least the right
//!    one; where `Y > 79109·|gx|`, the same upward and downward; and otherwise, `m` exceeds both diagonal neighbours, which
//!    are up-left and down-right unless just one gradient is negative.
//! 4. Edges are the peaks above [`Params::low`] that are 8-connected through such peaks to one above [`Params::high`].

use super::image::dense_image;
use super::reduction;
use crate::abi::UMAT_HAL_OP_CANNY;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Layout, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec = OperatorSpec::new("org.opencv.canny", "Finds edges by Canny's method.", &infer)
    .id(UMAT_HAL_OP_CANNY)
    .inputs(&[InputSpec::required("src"), InputSpec::optional("dy")])
    .attributes(&[
        AttributeSpec::new("low", AttributeKind::Float, "The gradient above which an edge goes on."),
        AttributeSpec::new("high", AttributeKind::Float, "The gradient above which an edge starts."),
        AttributeSpec::new("aperture", AttributeKind::Int, "The Sobel kernel's size: 3, 5 or 7.").default_int(3),
        AttributeSpec::new("l2", AttributeKind::Bool, "Whether the gradient's length is Euclidean.").default_int(0),
    ])
    .cases(|case| {
        let src = case.image("src", &[DType::U8, DType::I16], &[1, 3, 4]);
        let gain = if src.dtype() == DType::I16 {
            case.like("dy", &src, DType::I16);
            50.0
        } else {
            let (aperture, gain) = case.pick(&[(3, 1.0), (5, 12.0), (7, 150.0)]);
            case.set("aperture", aperture);
            gain
        };
        let (low, high) = case.pick(&[(150.0, 600.0), (500.5, 20.0), (-1.0, 0.0)]);
        case.set("low", low * gain);
        case.set("high", high * gain);
        case.each("l2");
    });

/// `tan 22.5°` and `tan 67.5°`, in 15 fractional bits.
pub const TANGENTS: [u32; 2] = [13573, 79109];

/// The weights that smooth and those that differentiate, each from the centre to the right or downward.
pub const fn sobel_weights(aperture: usize) -> [[i32; 4]; 2] {
    match aperture {
        3 => [[2, 1, 0, 0], [0, 1, 0, 0]],
        5 => [[6, 4, 1, 0], [0, 2, 1, 0]],
        _ => [[20, 15, 6, 1], [0, 5, 4, 1]],
    }
}

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The lesser threshold: divided by 16 for aperture 7, for `l2` capped at 32767 and squared, and then floored.
    pub low: u32,
    /// The greater threshold, likewise.
    pub high: u32,
    /// The Sobel kernel's size, or 1 if the gradients are given.
    pub aperture: usize,
    /// Whether magnitudes are sums of squares.
    pub l2: bool,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let src = required(inputs, 0)?;
        let aperture = match (attributes.int("aperture")?, &inputs[1]) {
            (size @ (3 | 5 | 7), None) => reduction::check_type("src", src, &[DType::U8]).map(|()| size as usize)?,
            (3, Some(dy)) => {
                reduction::check_type("a gradient", src, &[DType::I16])?;
                reduction::check_alike(["src", "dy"], src, dy).map(|()| 1)?
            }
            (size, None) => return Err(Error::invalid(format!("aperture must be 3, 5 or 7, got {size}"))),
            (size, Some(_)) => return Err(Error::invalid(format!("given gradients take no aperture, got {size}"))),
        };
        let (first, second, l2) = (attributes.float("low")?, attributes.float("high")?, attributes.int("l2")? != 0);
        if first.is_nan() || second.is_nan() {
            return Err(Error::invalid(format!("low and high must be numbers, got {first} and {second}")));
        }
        // No peak has a magnitude of 0, so a negative threshold acts as 0 does.
        let [low, high] = [first.min(second), first.max(second)].map(|threshold| {
            let threshold = threshold.max(0.0) / if aperture == 7 { 16.0 } else { 1.0 };
            (if l2 { threshold.min(32767.0).powi(2) } else { threshold }) as u32
        });
        Ok(Self { low, high, aperture, l2 })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    let image = src.image()?;
    Params::check(attributes, inputs)?;
    reduction::check_few_channels(src)?;
    reduction::check(src, None, reduction::MAX_ELEMENTS)?;
    // As with gray from colour, an interleaved image loses its channel axis.
    let layout = if src.layout() == Layout::HWC { Layout::HW } else { src.layout() };
    Ok(dense_image(DType::U8, layout, [image.batch.size, image.rows.size, image.columns.size, 1])?.into())
}
