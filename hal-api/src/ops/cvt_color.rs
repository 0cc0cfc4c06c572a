//! Converts u8, u16 and f32 images between colour formats.
//!
//! As in OpenCV, a code that reads colour takes 3 or 4 channels, whatever its name says. A missing alpha is opaque: 255,
//! 65535 or 1. Gray is `(3735·B + 19235·G + 9798·R + 16384) >> 15`, or in f32 `(0.114·B + 0.587·G) + 0.299·R`.
//!
//! The output has the input's layout, except that gray from HWC is HW, and colour from HW is HWC.

use super::choice::choice;
use super::image::{PIXEL_TYPES, check_pixel_type, dense_image, weighted_sum_tolerance};
use crate::abi::UMAT_HAL_OP_CVT_COLOR;
use crate::spec::{AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{Error, Layout, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.cvt_color", "Converts an image to another colour format.", &infer)
        .id(UMAT_HAL_OP_CVT_COLOR)
        .attributes(&[AttributeSpec::new("code", ColorCode::KIND, "The conversion.")])
        .tolerance(weighted_sum_tolerance)
        .cases(|case| {
            case.image("src", PIXEL_TYPES, &[3, 4, 1]);
            case.each("code");
        });

/// The weights of blue, green and red in an integer gray, in units of 2 to the power of minus [`GRAY_SHIFT`].
pub const GRAY_FIXED_WEIGHTS: [u32; 3] = [3735, 19235, 9798];
/// The fractional bits of [`GRAY_FIXED_WEIGHTS`].
pub const GRAY_SHIFT: u32 = 15;
/// The weights of blue, green and red in an f32 gray.
pub const GRAY_WEIGHTS: [f32; 3] = [0.114, 0.587, 0.299];

choice! {
    /// A conversion. The values are those of OpenCV's `COLOR_` constants, where some have two names.
    ColorCode {
        /// Adds alpha.
        BgrToBgra = 0, "bgr2bgra" | "rgb2rgba";
        /// Drops alpha.
        BgraToBgr = 1, "bgra2bgr" | "rgba2rgb";
        /// Swaps red and blue, and adds alpha.
        BgrToRgba = 2, "bgr2rgba" | "rgb2bgra";
        /// Swaps red and blue, and drops alpha.
        RgbaToBgr = 3, "rgba2bgr" | "bgra2rgb";
        /// Swaps red and blue.
        BgrToRgb = 4, "bgr2rgb" | "rgb2bgr";
        /// Swaps red and blue, and keeps alpha.
        BgraToRgba = 5, "bgra2rgba" | "rgba2bgra";
        /// Gray from blue, green, red.
        BgrToGray = 6, "bgr2gray";
        /// Gray from red, green, blue.
        RgbToGray = 7, "rgb2gray";
        /// Repeats gray three times.
        GrayToBgr = 8, "gray2bgr" | "gray2rgb";
        /// Repeats gray three times, and adds alpha.
        GrayToBgra = 9, "gray2bgra" | "gray2rgba";
        /// Gray from blue, green, red, ignoring alpha.
        BgraToGray = 10, "bgra2gray";
        /// Gray from red, green, blue, ignoring alpha.
        RgbaToGray = 11, "rgba2gray";
    }
}

/// The second names.
#[allow(non_upper_case_globals, missing_docs)]
impl ColorCode {
    pub const RgbToRgba: Self = Self::BgrToBgra;
    pub const RgbaToRgb: Self = Self::BgraToBgr;
    pub const RgbToBgra: Self = Self::BgrToRgba;
    pub const BgraToRgb: Self = Self::RgbaToBgr;
    pub const RgbToBgr: Self = Self::BgrToRgb;
    pub const RgbaToBgra: Self = Self::BgraToRgba;
    pub const GrayToRgb: Self = Self::GrayToBgr;
    pub const GrayToRgba: Self = Self::GrayToBgra;
}

/// What happens to each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Conversion {
    /// Output channel `i` is input channel `sources[i]`, or opaque for `None`. Entries past the last are unused.
    #[allow(missing_docs)]
    Reorder { sources: [Option<u8>; 4] },
    /// Gray, from blue in channel `blue` (0 or 2), green in channel 1 and red in channel `2 - blue`.
    #[allow(missing_docs)]
    Gray { blue: u8 },
}

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Params {
    /// What happens to each pixel.
    pub conversion: Conversion,
    /// The input's channels.
    pub src_channels: usize,
    /// The output's channels.
    pub dst_channels: usize,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        use ColorCode::*;

        let (code, channels) = (ColorCode::read(attributes, "code")?, src.image()?.channels.size);
        check_pixel_type(src)?;
        let (fits, needed) = match code {
            GrayToBgr | GrayToBgra => (channels == 1, "1 channel"),
            _ => (matches!(channels, 3 | 4), "3 or 4 channels"),
        };
        if !fits {
            let layout = src.layout();
            return Err(Error::invalid(format!("{code} needs {needed}, got {channels} in {src} ({layout:?})")));
        }
        let reorder = |[first, second, third]: [u8; 3]| Conversion::Reorder {
            sources: [Some(first), Some(second), Some(third), (channels == 4).then_some(3)],
        };
        let (conversion, dst_channels) = match code {
            BgrToBgra => (reorder([0, 1, 2]), 4),
            BgraToBgr => (reorder([0, 1, 2]), 3),
            BgrToRgba | BgraToRgba => (reorder([2, 1, 0]), 4),
            RgbaToBgr | BgrToRgb => (reorder([2, 1, 0]), 3),
            GrayToBgr => (reorder([0; 3]), 3),
            GrayToBgra => (reorder([0; 3]), 4),
            BgrToGray | BgraToGray => (Conversion::Gray { blue: 0 }, 1),
            RgbToGray | RgbaToGray => (Conversion::Gray { blue: 2 }, 1),
        };
        Ok(Self { conversion, src_channels: channels as usize, dst_channels })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    let (channels, image) = (Params::check(attributes, src)?.dst_channels as u64, src.image()?);
    let layout = match src.layout() {
        Layout::HW | Layout::HWC if channels == 1 => Layout::HW,
        Layout::HW => Layout::HWC,
        layout => layout,
    };
    Ok(dense_image(src.dtype(), layout, [image.batch.size, image.rows.size, image.columns.size, channels])?.into())
}
