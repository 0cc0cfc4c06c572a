//! Smooths an image but keeps its edges, by weighing each neighbour by its distance and by its difference in colour.
//!
//! All is in f32. For each tap whose [`Params::weights`] entry `s` is not zero, top to bottom and left to right:
//!
//! 1. `d` is the sum, in order, of the channels' absolute differences from the centre, and `t = (d·d)·falloff`.
//! 2. `n` is `t` rounded half to even, and `f = t - n`. With [`EXP2`] as `c`, `e = (((c₄·f + c₃)·f + c₂)·f + c₁)·f + 1`.
//! 3. `w = s·e·2ⁿ` if `t >` [`CUTOFF`], and else 0.
//! 4. `w` is added to a total, and `w·pixel` to each channel's sum.
//!
//! Then `dst = sat(sum / total)`. A window that holds a NaN or an infinity has no defined result.

use super::elementwise::finite;
use super::window::{self, BORDER, Window};
use crate::abi::UMAT_HAL_OP_BILATERAL_FILTER;
use crate::spec::{
    AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, Table, TableSpec, required,
};
use crate::{DType, Error, Result, TensorDesc};

const TYPES: &[DType] = &[DType::U8, DType::F32];

/// The widest neighbourhood.
pub const MAX_DIAMETER: u32 = 361;

/// `c₄` down to `c₁`. Within a half of 0, the polynomial is 2 to that power, to 3 parts in a million. Unlike a device's
/// own exponential, it has the same bits everywhere.
pub const EXP2: [f32; 4] = [0.009_582_873, 0.055_906_482, 0.240_240_99, 0.693_124_2];

/// The binary logarithm below which either factor of a weight counts as 0. It keeps denormals out.
pub const CUTOFF: f32 = -40.0;

/// A sigma up to this leaves the image as it is.
const LEAST_SIGMA: f64 = 1e-6;

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.bilateral_filter", "Smooths an image but keeps its edges.", &infer)
        .id(UMAT_HAL_OP_BILATERAL_FILTER)
        .attributes(&[
            AttributeSpec::new("d", AttributeKind::Int, "The diameter, at most 361; 0 follows from sigma_space.")
                .default_int(0),
            AttributeSpec::new("sigma_color", AttributeKind::Float, "The standard deviation of differences in colour."),
            AttributeSpec::new("sigma_space", AttributeKind::Float, "The standard deviation of distances, in pixels."),
            BORDER,
        ])
        .tables(&[TableSpec::new("weights", "The weights by distance over a square, row by row, as f32.", |request| {
            Ok(Table::F32(Params::new(request)?.weights()))
        })])
        .tolerance(super::image::weighted_sum_tolerance)
        .cases(|case| {
            case.attribute("d", &["5", "0", "2", "9"]);
            case.attribute("sigma_color", &["40", "0.2", "0"]);
            case.attribute("sigma_space", &["3", "0.3"]);
            case.image("src", TYPES, &[3, 1]);
            case.each("border");
            case.finite();
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The square around the disc of taps.
    pub window: Window,
    /// `-log₂e / 2σ²`, for the colour's sigma.
    pub falloff: f32,
    sigma_space: f64,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    /// The weight of each cell by its distance, row by row. It is zero outside the disc.
    pub fn weights(&self) -> Vec<f32> {
        let (side, radius) = (self.window.size[0], self.window.anchor[0]);
        let weight = |cell: usize| {
            let square = (cell / side).abs_diff(radius).pow(2) + (cell % side).abs_diff(radius).pow(2);
            let exponent = square as f64 * falloff(self.sigma_space);
            if square <= radius.pow(2) && exponent > CUTOFF.into() { exponent.exp2() as f32 } else { 0.0 }
        };
        (0..self.window.cells()).map(weight).collect()
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        window::check_source(src, TYPES)?;
        if let channels @ (2 | 4..) = src.image()?.channels.size {
            return Err(Error::invalid(format!("src must have 1 or 3 channels, got {channels}")));
        }
        let (color, space) = (finite(attributes, "sigma_color")?, finite(attributes, "sigma_space")?);
        let radius = match attributes.int("d")? {
            _ if color.min(space) <= LEAST_SIGMA => 0,
            ..=0 => ((1.5 * space).round_ties_even() as u64).max(1),
            diameter => (diameter as u64 / 2).max(1),
        };
        if radius > (MAX_DIAMETER / 2).into() {
            return Err(Error::invalid(format!(
                "d, which without a value is 3 times sigma_space, must be at most {MAX_DIAMETER}, got {}",
                radius.saturating_mul(2).saturating_add(1)
            )));
        }
        let window = Window::read(attributes, [2 * radius as usize + 1; 2])?;
        Ok(Self { window, falloff: falloff(color) as f32, sigma_space: space })
    }
}

fn falloff(sigma: f64) -> f64 {
    -0.5 * std::f64::consts::LOG2_E / sigma.max(LEAST_SIGMA).powi(2)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    Params::check(attributes, src)?;
    window::like(src, src.dtype())
}
