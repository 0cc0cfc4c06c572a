//! `box_filter` and `blur`: the sum or the mean of a rectangle, for each channel on its own.
//!
//! The sum is taken in [`Params::work`], in any order; that of integers is exact. [`Mean`] turns it into the result.

use super::window::{self, ANCHOR, BORDER, DTYPE, Window};
use crate::abi::{UMAT_HAL_OP_BLUR, UMAT_HAL_OP_BOX_FILTER};
use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

const TYPES: &[DType] = &[DType::U8, DType::U16, DType::I16, DType::I32, DType::F32, DType::F64];

/// Longer sums of f32 would lose more than the tolerance allows.
const LONGEST_F32_SIDE: usize = 31;

const KSIZE: AttributeSpec = AttributeSpec::new("ksize", AttributeKind::Size, "Each side is from 1 to 4095.");

/// `blur`.
pub static BLUR: OperatorSpec = OperatorSpec::new("org.opencv.blur", "Takes the mean of a rectangle.", &infer)
    .id(UMAT_HAL_OP_BLUR)
    .attributes(&[KSIZE, ANCHOR, BORDER])
    .tolerance(tolerance)
    .cases(describe);

/// `box_filter`.
pub static BOX_FILTER: OperatorSpec =
    OperatorSpec::new("org.opencv.box_filter", "Takes the mean or the sum of a rectangle, in any type.", &infer)
        .id(UMAT_HAL_OP_BOX_FILTER)
        .attributes(&[
            KSIZE,
            ANCHOR,
            AttributeSpec::new("normalize", AttributeKind::Bool, "Whether to divide the sum by the area.")
                .default_int(1),
            DTYPE,
            BORDER,
        ])
        .tolerance(tolerance)
        .cases(|case| {
            describe(case);
            case.each("normalize");
            case.attribute("dtype", &["", "f32", "i32", "u16", "f64"]);
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The rectangle.
    pub window: Window,
    /// The type of the sum: u16 or i32 where that holds every sum of integers, f32 for an f32 image with sides up to
    /// 31, and f64 for the rest and for an f64 output.
    pub work: DType,
    /// What becomes of the sum.
    pub mean: Mean,
    /// The output's type.
    pub dtype: DType,
}

/// The last step, from a sum `S`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Mean {
    /// `sat(S)`.
    None,
    /// `sat(((S + bias)·factor) >> 23)`, from u8 to u8 with an area of at most 256.
    Fixed { bias: u32, factor: u32 },
    /// `sat(f32(S)·factor)`.
    Single(f32),
    /// `sat(S·factor)`, for a sum in f64.
    Double(f64),
}

impl Mean {
    /// The fractional bits of a fixed factor.
    pub const BITS: u32 = 23;
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        let dtype = window::output_type(attributes, src, TYPES)?;
        if src.dtype().is_float() && !dtype.is_float() {
            return Err(Error::invalid(format!("dtype must be f32 or f64 for a src of {}, got {dtype}", src.dtype())));
        }
        let window = Window::read(attributes, window::ksize(attributes.size("ksize")?)?)?;
        Ok(Self::of(window, attributes.get("normalize").ints() != [0], [src.dtype(), dtype]))
    }

    /// A filter between these input and output types.
    pub(super) fn of(window: Window, normalize: bool, [source, dtype]: [DType; 2]) -> Self {
        let area = window.cells() as u32;
        let work = match source {
            _ if dtype == DType::F64 => DType::F64,
            DType::U8 if area <= 1 << 8 => DType::U16,
            DType::U8 if area <= 1 << 23 => DType::I32,
            DType::U16 | DType::I16 if area <= 1 << 15 => DType::I32,
            DType::F32 if window.size.iter().all(|&side| side <= LONGEST_F32_SIDE) => DType::F32,
            _ => DType::F64,
        };
        let mean = match (work, dtype) {
            _ if !normalize || area == 1 => Mean::None,
            (DType::U16, DType::U8) => {
                let (factor, rest) = ((1 << Mean::BITS) / area, (1 << Mean::BITS) % area);
                let rounds_up = 2 * rest >= area;
                Mean::Fixed { bias: area / 2 + u32::from(!rounds_up), factor: factor + u32::from(rounds_up) }
            }
            (DType::F64, _) => Mean::Double(f64::from(area).recip()),
            _ => Mean::Single(f64::from(area).recip() as f32),
        };
        Self { window, work, mean, dtype }
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    window::like(src, Params::check(attributes, src)?.dtype)
}

/// Floats in 0..1 show the order of summation, in proportion to the result.
fn tolerance(request: &Request<'_>) -> f64 {
    match Params::new(request) {
        Ok(Params { window, mean, .. }) if request.input(0).is_ok_and(|src| src.dtype().is_float()) => {
            1e-6 * if mean == Mean::None { window.cells() as f64 } else { 1.0 }
        }
        _ => 0.0,
    }
}

fn describe(case: &mut Case<'_>) {
    case.attribute("ksize", &["3", "5", "2x1", "1", "4x7", "17", "1x40", "101x33"]);
    case.attribute("anchor", &["", "0x0"]);
    case.image("src", TYPES, &[1, 3, 4, 2, 5]);
    case.each("border");
}
