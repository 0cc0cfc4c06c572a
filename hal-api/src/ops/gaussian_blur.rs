//! Blurs images, each channel on its own.
//!
//! - **u8 and u16** use [`Gaussian::fixed_weights`] with 8 and 16 fractional bits. Nothing is rounded between the
//!   passes, so their order is free: `dst = (Σ + 2¹⁵) >> 16` for u8 and `(Σ + 2³¹) >> 32` for u16.
//! - **i16, f32 and f64** are a separable [linear](super::linear) filter with [`Gaussian::weights`].

use super::Border;
use super::elementwise::finite;
use super::image::weighted_sum_tolerance;
use super::linear::{Linear, Weights};
use super::window::{self, BORDER, FILTER_TYPES, MAX_KSIZE, Window};
use crate::abi::UMAT_HAL_OP_GAUSSIAN_BLUR;
use crate::spec::{
    AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, Table, TableSpec, required,
};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.gaussian_blur", "Blurs an image with a Gaussian kernel.", &infer)
        .id(UMAT_HAL_OP_GAUSSIAN_BLUR)
        .attributes(&[
            AttributeSpec::new(
                "ksize",
                AttributeKind::Size,
                "Odd, at most 4095; a side of 0 or less follows from sigma.",
            )
            .default_int(0),
            AttributeSpec::new(
                "sigma",
                AttributeKind::Float,
                "The standard deviation in pixels; 0 follows from ksize.",
            )
            .default_float(0.0),
            AttributeSpec::new("sigma_y", AttributeKind::Float, "The vertical standard deviation; 0 takes sigma.")
                .default_float(0.0),
            BORDER,
        ])
        .tables(&[
            TableSpec::new(
                "weights_x",
                "Horizontal weights: i32 that sum to 2^8 (u8) or 2^16 (u16), f64 (f64), or else f32.",
                |request| table(request, |params| params.x),
            ),
            TableSpec::new("weights_y", "Vertical weights, in the same form.", |request| {
                table(request, |params| params.y)
            }),
        ])
        .tolerance(weighted_sum_tolerance)
        .cases(|case| {
            if case.attribute("ksize", &["5", "3", "11", "1", "1x7", "31x3", "0", "101", "4095x1"]) == "4095x1" {
                case.at_most(40);
            }
            case.image("src", FILTER_TYPES, &[3, 1, 4, 2, 5]);
            case.attribute("sigma", &["", "1.7", "0.01"]);
            case.attribute("sigma_y", &["", "3"]);
            case.each("border");
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The kernel along a row.
    pub x: Gaussian,
    /// The kernel down a column.
    pub y: Gaussian,
    /// What lies beyond the edge.
    pub border: Border,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    /// The taps.
    pub fn window(&self) -> Window {
        Window::centred([self.x.size as usize, self.y.size as usize], self.border)
    }

    /// The same blur as a linear filter, for an image of a type that is not blurred in fixed point.
    pub fn linear(&self, dtype: DType) -> Option<Linear> {
        let weights = || Weights::Separable([self.x.weights(), self.y.weights()]);
        (!matches!(dtype, DType::U8 | DType::U16)).then(|| Linear::of(self.window(), weights(), 0.0, [dtype; 2]))
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        window::check_source(src, FILTER_TYPES)?;
        let (width, height) = attributes.size("ksize")?;
        if [width, height].iter().any(|&side| side > MAX_KSIZE.into()) {
            return Err(Error::invalid(format!("ksize must be at most {MAX_KSIZE}, got {width}x{height}")));
        }
        if [width, height].iter().any(|&side| side > 0 && side % 2 == 0) {
            return Err(Error::invalid(format!("ksize must be odd, got {width}x{height}")));
        }
        let (sigma, sigma_y) = (finite(attributes, "sigma")?, finite(attributes, "sigma_y")?);
        Ok(Self {
            x: Gaussian::new(width.max(0) as u32, sigma, src.dtype())?,
            y: Gaussian::new(height.max(0) as u32, if sigma_y > 0.0 { sigma_y } else { sigma }, src.dtype())?,
            border: Border::read(attributes, "border")?,
        })
    }
}

/// A symmetric kernel on one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gaussian {
    /// The number of taps, which in a blur is odd.
    pub size: u32,
    /// The standard deviation; if it is not positive, the weights follow from the size alone.
    pub sigma: f64,
}

/// The kernels of sizes 1 to 9 that have no sigma, from the edge to the centre, in 256ths.
const SMALL_KERNELS: [&[u16]; 5] = [&[256], &[64, 128], &[16, 64, 96], &[8, 28, 56, 72], &[4, 13, 30, 51, 60]];

impl Gaussian {
    fn new(size: u32, sigma: f64, dtype: DType) -> Result<Self> {
        if size != 0 {
            return Ok(Self { size, sigma });
        }
        if sigma <= 0.0 {
            return Err(Error::invalid("it needs a ksize or a positive sigma, such as ksize=5 or sigma=1.5"));
        }
        let sigmas_across = if dtype == DType::U8 { 6.0 } else { 8.0 };
        match (sigma * sigmas_across + 1.0).round_ties_even() as u32 | 1 {
            size @ ..=MAX_KSIZE => Ok(Self { size, sigma }),
            _ => Err(Error::invalid(format!(
                "a sigma of {sigma:?} needs a ksize above the limit of {MAX_KSIZE}; give a smaller sigma, or a ksize"
            ))),
        }
    }

    /// A kernel on its own, which may have any size up to 2²⁴. In an even one, both middle taps count as the centre.
    pub fn with_size(size: u64, sigma: f64) -> Result<Self> {
        match size {
            _ if !sigma.is_finite() => Err(Error::invalid(format!("sigma must be finite, got {sigma}"))),
            1..=0x100_0000 => Ok(Self { size: size as u32, sigma }),
            _ => Err(Error::invalid(format!("ksize must be from 1 to 2^24, got {size}"))),
        }
    }

    /// The taps on each side of the centre.
    pub fn radius(&self) -> u32 {
        (self.size - 1) / 2
    }

    /// All `size` weights, which sum to about 1.
    pub fn weights(&self) -> Vec<f64> {
        self.mirror(self.edge_to_centre())
    }

    /// All `size` weights, which sum to exactly `1 << bits`.
    pub fn fixed_weights(&self, bits: u32) -> Vec<u32> {
        // Each weight passes its rounding error inward, and the centre takes what is left.
        let (one, mut error) = (1u32 << bits, 0.0);
        let quantise = |weight: &f64| {
            let exact = weight * f64::from(one) + error;
            error = exact - exact.round_ties_even();
            exact.round_ties_even() as u32
        };
        let mut half: Vec<u32> = self.edge_to_centre()[..self.radius() as usize].iter().map(quantise).collect();
        half.push(one - 2 * half.iter().sum::<u32>());
        self.mirror(half)
    }

    fn edge_to_centre(&self) -> Vec<f64> {
        let centre_taps = f64::from(2 - self.size % 2);
        let sigma = match SMALL_KERNELS.get(self.radius() as usize).filter(|_| self.size % 2 == 1) {
            _ if self.sigma > 0.0 => self.sigma,
            Some(kernel) => return kernel.iter().map(|&weight| f64::from(weight) / 256.0).collect(),
            None => f64::from(self.size).mul_add(0.15, 0.35),
        };
        let scale = -0.5 / (sigma * sigma);
        let weight = |distance: u32| ((f64::from(distance) + (centre_taps - 1.0) / 2.0).powi(2) * scale).exp();
        let side: Vec<f64> = (1..=self.radius()).rev().map(weight).collect();
        let normalise = 1.0 / (2.0 * side.iter().sum::<f64>() + centre_taps);
        side.into_iter().chain([1.0]).map(|weight| weight * normalise).collect()
    }

    fn mirror<T: Copy>(&self, half: Vec<T>) -> Vec<T> {
        half.iter().chain(half.iter().rev().skip(self.size as usize % 2)).copied().collect()
    }
}

fn table(request: &Request<'_>, axis: fn(Params) -> Gaussian) -> Result<Table> {
    let kernel = axis(Params::new(request)?);
    Ok(match request.input(0)?.dtype() {
        DType::F64 => Table::F64(kernel.weights()),
        DType::I16 | DType::F32 => Table::F32(kernel.weights().into_iter().map(|weight| weight as f32).collect()),
        dtype => Table::I32(kernel.fixed_weights(8 * dtype.size() as u32).into_iter().map(u32::cast_signed).collect()),
    })
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    Params::check(attributes, src)?;
    window::like(src, src.dtype())
}
