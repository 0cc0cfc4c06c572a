//! Filters that weigh their window: `filter_2d` and `sep_filter_2d`, and the formula of all others of their kind.
//!
//! The kernel is not flipped. Pixels, weights and `delta` are first rounded to [`Linear::work`]. A sum adds
//! `weight·pixel` for each tap in turn, top to bottom and left to right, and skips the taps whose weight is zero.
//!
//! - A **dense** kernel is one sum that starts at `delta`.
//! - A **separable** one is a sum down each column that starts at 0, and then a sum along the row that starts at `delta`.
//!
//! Then `dst = sat(sum)`.

use super::elementwise::finite;
use super::image::weighted_sum_tolerance;
use super::window::{self, ANCHOR, BORDER, DTYPE, FILTER_TYPES, MAX_KSIZE, Window};
use crate::abi::{UMAT_HAL_OP_FILTER_2D, UMAT_HAL_OP_SEP_FILTER_2D};
use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

pub(super) const DELTA: AttributeSpec =
    AttributeSpec::new("delta", AttributeKind::Float, "Added to each result.").default_float(0.0);

/// `filter_2d`.
pub static FILTER_2D: OperatorSpec =
    OperatorSpec::new("org.opencv.filter_2d", "Correlates an image with a kernel.", &infer)
        .id(UMAT_HAL_OP_FILTER_2D)
        .attributes(&[
            AttributeSpec::new("kernel", AttributeKind::Floats, "The weights, row by row: at most 131072."),
            AttributeSpec::new("ksize", AttributeKind::Size, "The kernel's size, unless it is square.").optional(),
            ANCHOR,
            DELTA,
            DTYPE,
            BORDER,
        ])
        .tolerance(weighted_sum_tolerance)
        .cases(|case| {
            let (width, height) = case.pick(&[(3, 3), (5, 5), (2, 4), (1, 1), (9, 1), (1, 6), (13, 11)]);
            case.set("ksize", (width, height));
            case.set("kernel", &case_weights(width * height)[..]);
            case.attribute("anchor", &["", "0x0"]);
            describe_rest(case);
        });

/// `sep_filter_2d`.
pub static SEP_FILTER_2D: OperatorSpec =
    OperatorSpec::new("org.opencv.sep_filter_2d", "Correlates an image with a row kernel and a column kernel.", &infer)
        .id(UMAT_HAL_OP_SEP_FILTER_2D)
        .attributes(&[
            AttributeSpec::new("kernel_x", AttributeKind::Floats, "The weights along a row: at most 4095."),
            AttributeSpec::new("kernel_y", AttributeKind::Floats, "The weights down a column: at most 4095."),
            ANCHOR,
            DELTA,
            DTYPE,
            BORDER,
        ])
        .tolerance(weighted_sum_tolerance)
        .cases(|case| {
            let (width, height) = case.pick(&[(3, 3), (7, 4), (1, 1), (2, 9), (41, 1), (3, 35)]);
            case.set("kernel_x", &case_weights(width)[..]);
            case.set("kernel_y", &case_weights(height)[..]);
            case.attribute("anchor", &["", "0x0"]);
            describe_rest(case);
        });

/// One call of a linear filter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Linear {
    /// The taps.
    pub window: Window,
    /// Their weights, already rounded to [`work`](Self::work).
    pub weights: Weights,
    /// Where the sum starts, rounded likewise.
    pub delta: f64,
    /// The type of the sums: f64 if the input or the output is, and else f32.
    pub work: DType,
    /// The output's type.
    pub dtype: DType,
}

/// A kernel.
#[derive(Clone, Debug, PartialEq)]
pub enum Weights {
    /// A weight for each cell, row by row.
    Dense(Vec<f64>),
    /// The weights along a row, and those down a column.
    Separable([Vec<f64>; 2]),
}

impl Weights {
    /// A weight for each cell, row by row.
    pub fn dense(&self) -> Vec<f64> {
        match self {
            Self::Dense(cells) => cells.clone(),
            Self::Separable([x, y]) => y.iter().flat_map(|down| x.iter().map(move |across| down * across)).collect(),
        }
    }

    fn factors(&mut self) -> &mut [Vec<f64>] {
        match self {
            Self::Dense(cells) => std::slice::from_mut(cells),
            Self::Separable(axes) => axes,
        }
    }
}

impl Linear {
    /// The arguments of a validated call of `filter_2d` or `sep_filter_2d`.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let (window, dtype) = check(request.attributes, request.input(0)?)?;
        let given = |name| request.attributes.get(name).floats().to_vec();
        let weights = match request.spec.id {
            UMAT_HAL_OP_FILTER_2D => Weights::Dense(given("kernel")),
            _ => Weights::Separable(["kernel_x", "kernel_y"].map(given)),
        };
        Ok(Self::of(window, weights, request.attributes.float("delta")?, [request.input(0)?.dtype(), dtype]))
    }

    /// A filter between these input and output types.
    pub(super) fn of(window: Window, mut weights: Weights, delta: f64, dtypes: [DType; 2]) -> Self {
        let work = if dtypes.contains(&DType::F64) { DType::F64 } else { DType::F32 };
        let round = |number: f64| if work == DType::F32 { f64::from(number as f32) } else { number };
        weights.factors().iter_mut().flatten().for_each(|weight| *weight = round(*weight));
        // A sum that starts at +0 never becomes -0, so adding a zero term changes nothing.
        Self { window, weights, delta: round(delta) + 0.0, work, dtype: dtypes[1] }
    }

    /// Whether every sum over pixels of this type is a whole number within i16. Integers then give the same result.
    pub fn fits_i16(&self, source: DType) -> bool {
        let gain = |weights: &[f64]| {
            weights.iter().map(|weight| if weight.fract() == 0.0 { weight.abs() } else { f64::INFINITY }).sum::<f64>()
        };
        let gain = match &self.weights {
            Weights::Dense(cells) => gain(cells),
            Weights::Separable([x, y]) => gain(x) * gain(y),
        };
        source == DType::U8 && self.delta.fract() == 0.0 && 255.0 * gain + self.delta.abs() <= i16::MAX.into()
    }
}

fn check(attributes: &Attributes, src: &TensorDesc) -> Result<(Window, DType)> {
    let dtype = window::output_type(attributes, src, FILTER_TYPES)?;
    let count = |name| match attributes.get(name).floats() {
        weights if weights.iter().all(|weight| weight.is_finite()) => Ok(weights.len()),
        _ => Err(Error::invalid(format!("{name} must be finite, got a NaN or an infinity"))),
    };
    let taps = |name| match count(name)? {
        taps if taps <= MAX_KSIZE as usize => Ok(taps),
        taps => Err(Error::invalid(format!("{name} must have at most {MAX_KSIZE} weights, got {taps}"))),
    };
    let size = match attributes.spec().id {
        UMAT_HAL_OP_FILTER_2D => window::kernel_size(attributes, count("kernel")?)?,
        _ => [taps("kernel_x")?, taps("kernel_y")?],
    };
    finite(attributes, "delta")?;
    Ok((Window::read(attributes, size)?, dtype))
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    window::like(src, check(attributes, src)?.1)
}

/// Lopsided weights of both signs, with some zeros.
fn case_weights(count: i32) -> Vec<f64> {
    (0..count).map(|index| f64::from((index * index + 3 * index + 4) % 7 - 1) / (2.3 * f64::from(count))).collect()
}

/// The part of a case that every linear filter has.
pub(super) fn describe_rest(case: &mut Case<'_>) {
    case.image("src", FILTER_TYPES, &[1, 3, 4, 2, 5]);
    case.attribute("dtype", &["", "i16", "f32", "f64"]);
    case.attribute("delta", &["", "128", "-0.3"]);
    case.each("border");
}
