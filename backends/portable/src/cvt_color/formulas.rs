//! The spec's formulas for one pixel.

use umat_hal_api::ops::cvt_color::{Conversion, Decoding, GRAY_FIXED_WEIGHTS, GRAY_SHIFT, GRAY_WEIGHTS, SHIFT, fixed};
use umat_hal_api::{DType, Error, Result};
use umat_hal_kernel::access::{Format, Run};
use umat_hal_kernel::{Argument, F32, I32, Number, U32, Val, kernel};

use crate::elementwise::constants;

/// From three components to three. A gray is all three.
#[derive(Argument, Clone, Debug)]
pub(super) enum Formula {
    Gray,
    /// The factors, and the number that stands for no chroma.
    ToDifferences(Run, i32),
    FromDifferences(Run, i32),
    ToHsv {
        hues: I32,
    },
    FromHsv {
        sectors: F32,
    },
    Decode {
        black: I32,
        luma: I32,
        chroma: [I32; 4],
    },
    /// From the sums of a mosaic's sites.
    SumsToColor,
    SumsToGray,
}

impl Formula {
    pub(super) fn new(conversion: Conversion, output: Format) -> Result<Self> {
        let factors = |factors: &[f32]| match output.dtype {
            DType::F32 => constants(DType::F32, &factors.iter().map(|&factor| factor.into()).collect::<Vec<_>>()),
            _ => constants(DType::I32, &factors.iter().map(|&factor| fixed(factor).into()).collect::<Vec<_>>()),
        };
        let middle = if output.dtype == DType::U16 { 32768 } else { 128 };
        Ok(match conversion {
            Conversion::Gray => Self::Gray,
            Conversion::ToDifferences(differences) => Self::ToDifferences(factors(&differences.forward), middle),
            Conversion::FromDifferences(differences) => Self::FromDifferences(factors(&differences.inverse), middle),
            Conversion::ToHsv { hues } => Self::ToHsv { hues: I32::new(hues.into()) },
            Conversion::FromHsv { hues } => Self::FromHsv { sectors: F32::new(6.0 / f32::from(hues)) },
            Conversion::Decode(_, Decoding { black, luma, chroma, .. }) => {
                Self::Decode { black: black.into(), luma: luma.into(), chroma: chroma.map(I32::new) }
            }
            Conversion::Demosaic { .. } if output.channels == 1 => Self::SumsToGray,
            Conversion::Demosaic { .. } => Self::SumsToColor,
            other => return Err(Error::unsupported(format!("{other:?} is not a function of one pixel"))),
        })
    }

    pub(super) fn on_integers(&self, pixel: [I32; 3]) -> [I32; 3] {
        let descale = |sum: I32| (sum + (1 << (SHIFT - 1))) >> SHIFT;
        let unsigned = |weights: [u32; 3], shift: u32| {
            let sum: U32 = weighted(pixel.map(I32::cast), weights) + (1 << (shift - 1));
            [(sum >> shift).cast(); 3]
        };
        match self {
            Self::Gray => unsigned(GRAY_FIXED_WEIGHTS, GRAY_SHIFT),
            Self::SumsToGray => unsigned(GRAY_WEIGHTS.map(|weight| fixed(weight) as u32), SHIFT + 2),
            Self::SumsToColor => pixel.map(|sum| (sum + 2) >> 2),
            Self::ToDifferences(factors, middle) => {
                let (y, k) = (descale(weighted(pixel, GRAY_WEIGHTS.map(fixed))), factors.values::<i32>());
                [y, descale((pixel[0] - y) * k[0]) + *middle, descale((pixel[2] - y) * k[1]) + *middle]
            }
            Self::FromDifferences(factors, middle) => {
                chroma_terms(pixel, I32::new(*middle), &factors.values()).map(|term| pixel[0] + descale(term))
            }
            Self::Decode { black, luma, chroma } => {
                let y = (pixel[0] - *black).max(0) * *luma + (1 << (Decoding::SHIFT - 1));
                chroma_terms(pixel, I32::new(128), chroma).map(|term| (y + term) >> Decoding::SHIFT)
            }
            Self::ToHsv { hues } => bytes_to_hsv(pixel, *hues),
            Self::FromHsv { sectors } => {
                let [h, s, v] = pixel.map(I32::cast::<f32>);
                from_hsv([h, s * (1.0 / 255.0), v * (1.0 / 255.0)], *sectors).map(|channel| (channel * 255.0).cast())
            }
        }
    }

    pub(super) fn on_floats(&self, pixel: [F32; 3]) -> [F32; 3] {
        let y = weighted(pixel, GRAY_WEIGHTS);
        match self {
            Self::ToDifferences(factors, _) => {
                let k = factors.values::<f32>();
                [y, (pixel[0] - y) * k[0] + 0.5, (pixel[2] - y) * k[1] + 0.5]
            }
            Self::FromDifferences(factors, _) => {
                chroma_terms(pixel, F32::new(0.5), &factors.values()).map(|term| pixel[0] + term)
            }
            Self::ToHsv { .. } => floats_to_hsv(pixel),
            Self::FromHsv { sectors } => from_hsv(pixel, *sectors),
            _ => [y; 3],
        }
    }
}

pub(super) fn weighted<T: Number>(pixel: [Val<T>; 3], weights: [T; 3]) -> Val<T> {
    pixel.into_iter().zip(weights).map(|(channel, weight)| channel * weight).sum()
}

/// What chroma adds to blue, green and red.
fn chroma_terms<T: Number>([_, cb, cr]: [Val<T>; 3], middle: Val<T>, k: &[Val<T>]) -> [Val<T>; 3] {
    let (cb, cr) = (cb - middle, cr - middle);
    [cb * k[0], cb * k[1] + cr * k[2], cr * k[3]]
}

/// The value, its distance from the least channel, the hue's offset within a third of the circle, and that third's start.
#[kernel]
fn hexagon<T: Number>([b, g, r]: [Val<T>; 3], starts: [T; 3]) -> [Val<T>; 4] {
    let v = b.max(g).max(r);
    let by_greatest = |[red, green, blue]: [Val<T>; 3]| (v == r).select::<T>(red, (v == g).select::<T>(green, blue));
    [v, v - b.min(g).min(r), by_greatest([g - b, b - r, r - g]), by_greatest(starts.map(Val::new))]
}

#[kernel]
fn bytes_to_hsv(pixel: [I32; 3], hues: I32) -> [I32; 3] {
    let [v, d, n, start] = hexagon(pixel, [0, 2, 4]);
    let scaled = |x: I32, range: I32, divisor: I32| {
        let quotient = (range << 12).cast::<f32>() / divisor.max(1).cast::<f32>();
        // The sum has no fraction, so its low bits are the nearest integer.
        let nearest = ((quotient + 8_388_608.0).to_bits() & 0x7f_ffff).cast::<i32>();
        (x * nearest + 2048) >> 12
    };
    let h = scaled(n + start * d, hues, d * 6);
    [(h < 0).select(h + hues, h), scaled(d, I32::new(255), v), v]
}

#[kernel]
fn floats_to_hsv(pixel: [F32; 3]) -> [F32; 3] {
    let [v, d, n, start] = hexagon(pixel, [0.0, 120.0, 240.0]);
    let h = n * (F32::new(60.0) / (d + f32::EPSILON)) + start;
    [(h < 0.0).select(h + 360.0, h), d / (v.abs() + f32::EPSILON), v]
}

#[kernel]
fn from_hsv([h, s, v]: [F32; 3], sectors: F32) -> [F32; 3] {
    let (whole, one) = ((h * sectors).floor(), F32::new(1.0));
    let (f, sector) = (h * sectors - whole, whole - ((whole + 0.5) * (1.0 / 6.0)).floor() * 6.0);
    let (low, falling, rising) = (v * (one - s), v * (one - s * f), v * (one - s * (one - f)));
    let steps: [(&[(f32, F32)], F32); 3] = [
        (&[(2.0, low), (3.0, rising), (5.0, v)], falling),
        (&[(1.0, rising), (3.0, v), (4.0, falling)], low),
        (&[(1.0, v), (2.0, falling), (4.0, low), (5.0, rising)], v),
    ];
    steps.map(|(steps, last)| steps.iter().rfold(last, |later, &(end, value)| (sector < end).select(value, later)))
}
