//! Luma and chroma: their weights, and how video formats store them.

use super::code::Form;
use crate::ops::choice::choice;
use crate::{DType, Error, Result, TensorDesc};

/// The factors between colour and full-size `Y`, `Cb` and `Cr`. Chroma is stored plus 128, 32768 or 0.5.
///
/// `Y` weighs blue, green and red by [`GRAY_WEIGHTS`](super::GRAY_WEIGHTS). Integers use the [`fixed`](super::fixed)
/// factors, and apply `D` to each sum of products.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Differences {
    /// `Cb = (B - Y)·k₀` and `Cr = (R - Y)·k₁`.
    pub forward: [f32; 2],
    /// `B = Y + Cb·k₀`, `G = Y + (Cb·k₁ + Cr·k₂)` and `R = Y + Cr·k₃`.
    pub inverse: [f32; 4],
}

impl Differences {
    pub(super) const YCRCB: Self = Self { forward: [0.564, 0.713], inverse: [1.773, -0.344, -0.714, 1.403] };
    pub(super) const YUV: Self = Self { forward: [0.492, 0.877], inverse: [2.032, -0.395, -0.581, 1.14] };
}

choice! {
    /// The standard that says which colours a video's luma and chroma stand for.
    YuvMatrix {
        /// Standard-definition video and JPEG; the only one in OpenCV.
        Bt601 = 601, "bt601";
        /// High-definition video.
        Bt709 = 709, "bt709";
        /// Ultra-high-definition video, with non-constant luminance.
        Bt2020 = 2020, "bt2020";
    }
}

/// With `y = max(Y - black, 0)·luma + 2¹⁹`, `u = U - 128` and `v = V - 128`: `B = (y + u·k₀) >> 20`,
/// `G = (y + u·k₁ + v·k₂) >> 20` and `R = (y + v·k₃) >> 20`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoding {
    /// The luma of black.
    pub black: i32,
    /// The factor of luma.
    pub luma: i32,
    /// `k₀` to `k₃`.
    pub chroma: [i32; 4],
}

impl Decoding {
    /// The fractional bits of the factors.
    pub const SHIFT: u32 = 20;

    pub(super) fn new(matrix: YuvMatrix, is_full_range: bool) -> Self {
        let (blue, red) = match matrix {
            // OpenCV's factors, which it rounded to three decimals first.
            YuvMatrix::Bt601 if !is_full_range => {
                return Self { black: 16, luma: 1220542, chroma: [2116026, -409993, -852492, 1673527] };
            }
            YuvMatrix::Bt601 => (0.114, 0.299),
            YuvMatrix::Bt709 => (0.0722, 0.2126),
            YuvMatrix::Bt2020 => (0.0593, 0.2627),
        };
        let (black, luma_steps, chroma_steps) = if is_full_range { (0, 255.0, 255.0) } else { (16, 219.0, 224.0) };
        let fixed = |factor: f64, steps: f64| (factor * 255.0 / steps * f64::from(1 << Self::SHIFT)).round() as i32;
        let (green, to_blue, to_red) = (1.0 - blue - red, 2.0 * (1.0 - blue), 2.0 * (1.0 - red));
        let chroma = [to_blue, -to_blue * blue / green, -to_red * red / green, to_red];
        Self { black, luma: fixed(1.0, luma_steps), chroma: chroma.map(|factor| fixed(factor, chroma_steps)) }
    }
}

/// Each of `Y`, `U` and `V` is `(k₀·B + k₁·G + k₂·R + bias) >> shift`.
///
/// 4:2:0 takes its chroma from the top left pixel of each block, and 4:2:2 from the sums of each pair's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    /// `k₀`, `k₁`, `k₂` and the bias, for each of the three.
    pub weights: [[i32; 4]; 3],
    /// Their fractional bits.
    pub shift: u32,
}

impl Encoding {
    pub(super) fn new(packing: Packing) -> Self {
        let (shift, [y, u, v]) = match packing {
            Packing::Packed { .. } => (14, [[1606, 8258, 4211], [3596, -2384, -1212], [-582, -3015, 3596]]),
            _ => (20, [[102760, 528482, 269484], [460324, -305135, -155188], [-74448, -385875, 460324]]),
        };
        let biased =
            |([blue, green, red], offset): ([i32; 3], i32)| [blue, green, red, (2 * offset + 1) << (shift - 1)];
        Self { weights: [(y, 16), (u, 128), (v, 128)].map(biased), shift }
    }
}

/// Where the chroma of an image of `H` rows and `W` columns lies. `W` is even, and in 4:2:0 so is `H`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// 4:2:0. Below the luma come `H/2` rows of chroma pairs.
    SemiPlanar,
    /// 4:2:0. The chroma pairs are the pixels of a second input.
    TwoPlanes,
    /// 4:2:0. Below the luma come `H/2` half rows of one chroma and then `H/2` of the other, two to a row.
    Planar,
    /// 4:2:2. Each pixel has luma in this one of its two channels, and in the other one chroma of its pair.
    #[allow(missing_docs)]
    Packed { luma: usize },
}

/// A format with chroma at half the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Subsampled {
    /// Where the chroma lies.
    pub packing: Packing,
    /// Whether `V` comes before `U`.
    pub is_v_first: bool,
}

impl Form {
    pub(super) fn subsampled(self) -> Option<Subsampled> {
        let packing = match self {
            Self::Nv12 | Self::Nv21 => Packing::SemiPlanar,
            Self::I420 | Self::Yv12 => Packing::Planar,
            Self::Yuy2 | Self::Yvyu => Packing::Packed { luma: 0 },
            Self::Uyvy => Packing::Packed { luma: 1 },
            _ => return None,
        };
        Some(Subsampled { packing, is_v_first: matches!(self, Self::Nv21 | Self::Yv12 | Self::Yvyu) })
    }
}

impl Packing {
    /// The rows of the picture that `src` holds.
    pub(super) fn decoded_rows(self, src: &TensorDesc, uv: Option<&TensorDesc>) -> Result<u64> {
        let image = src.image()?;
        if let Some(uv) = uv {
            self.encoded_rows(src)?;
            let chroma = uv.image()?;
            let sizes = [chroma.batch.size, 2 * chroma.rows.size, 2 * chroma.columns.size, chroma.channels.size];
            if uv.dtype() != DType::U8 || sizes != [image.batch.size, image.rows.size, image.columns.size, 2] {
                return Err(Error::invalid(format!(
                    "uv must be u8 with 2 channels, and half the size of {src}, got {uv}"
                )));
            }
            return Ok(image.rows.size);
        }
        match self {
            Self::Packed { .. } => self.encoded_rows(src),
            _ if image.rows.size % 3 == 0 && image.columns.size % 2 == 0 => Ok(image.rows.size / 3 * 2),
            _ => Err(Error::invalid(format!("4:2:0 needs an even width and a multiple of 3 rows, got {src}"))),
        }
    }

    /// The rows in which the picture `src` is stored.
    pub(super) fn encoded_rows(self, src: &TensorDesc) -> Result<u64> {
        let (rows, columns) = src.image().map(|image| (image.rows.size, image.columns.size))?;
        match self {
            Self::Packed { .. } if columns % 2 == 0 => Ok(rows),
            Self::Packed { .. } => Err(Error::invalid(format!("4:2:2 needs an even width, got {src}"))),
            _ if rows % 2 == 0 && columns % 2 == 0 => Ok(rows / 2 * 3),
            _ => Err(Error::invalid(format!("4:2:0 needs an even width and height, got {src}"))),
        }
    }
}
