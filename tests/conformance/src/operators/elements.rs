//! Making elements, and comparing them.

use fastrand::Rng;
use half::f16;
use umat_hal_api::spec::case::Values;
use umat_hal_api::{DType, TensorDesc};

/// What an input's elements look like, unless its operator prescribes them.
#[derive(Clone, Copy, Debug)]
pub(super) enum Texture {
    Noise,
    /// Flat areas, ramps and edges, with many equal neighbours.
    Smooth,
    /// The ends of the type's range, ties in rounding, NaN and infinities.
    Extreme,
}

/// How far float inputs may go.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// A tolerance is stated for floats in 0..1, so only an exact call gets others.
    pub(super) is_wide: bool,
    pub(super) is_finite: bool,
}

const LARGE: [f64; 10] = [32767.5, -32768.5, 65503.0, 65535.5, 2147483520.0, -2147483648.0, 3e9, -3e9, 1e-3, -0.0];

impl Texture {
    pub(super) const ALL: &[Self] = &[Self::Noise, Self::Smooth, Self::Extreme];

    /// The elements of a dense tensor.
    pub(super) fn paint(self, desc: &TensorDesc, reach: Reach, rng: &mut Rng) -> Vec<u8> {
        let (dtype, is_wide) = (desc.dtype(), reach.is_wide);
        let (low, high) = match dtype {
            DType::U8 => (0.0, 255.0),
            DType::I8 => (-128.0, 127.0),
            DType::U16 => (0.0, 65535.0),
            DType::I16 => (-32768.0, 32767.0),
            DType::I32 if matches!(self, Self::Smooth) => (-300.0, 300.0),
            DType::I32 => (i32::MIN.into(), i32::MAX.into()),
            _ if is_wide && !matches!(self, Self::Smooth) => (-100.0, 400.0),
            _ => (0.0, 1.0),
        };
        let (size, phase) = (dtype.size() as u64, rng.u64(..1000));
        let [rows, columns, channels] = match desc.image() {
            Ok(image) => [image.rows, image.columns, image.channels].map(|axis| (axis.stride as u64 / size, axis.size)),
            Err(_) => [(41, u64::MAX), (1, 41), (1, 1)],
        };
        let value = |index: u64| match self {
            Self::Noise => low + (high - low) * rng.f64(),
            Self::Smooth => {
                let [y, x, channel] = [rows, columns, channels].map(|(step, size)| index / step % size);
                let patch = ((y + phase) / 7 * 5 + (x + y / 3 + phase) / 9 * 3) % 8;
                let level = patch * 32 + (patch % 2) * ((x + 2 * y + 5 * channel) % 32);
                low + (high - low) * level as f64 / 255.0
            }
            Self::Extreme => match rng.u8(..64) {
                0 if dtype.is_float() && !reach.is_finite => [f64::NAN, f64::INFINITY, -f64::INFINITY][rng.usize(..3)],
                0..16 => low,
                16..32 => high,
                32..40 => 0.0,
                _ if dtype.is_float() && !is_wide => rng.f64(),
                // An f16 would overflow to infinity.
                40..48 if dtype != DType::F16 => LARGE[rng.usize(..LARGE.len())],
                _ => f64::from(rng.i32(-8..520)) / 2.0,
            },
        };
        encode(dtype, (0..desc.elements()).map(value))
    }
}

/// The elements that an operator prescribes for a dense tensor.
pub(super) fn prescribe(desc: &TensorDesc, values: &Values, rng: &mut Rng) -> Vec<u8> {
    encode(desc.dtype(), (0..desc.elements()).map(|index| values(index, rng.f64())))
}

/// Rounds and saturates.
fn encode(dtype: DType, values: impl Iterator<Item = f64>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for value in values {
        let whole = value.round_ties_even();
        match dtype {
            DType::U8 => bytes.push(whole as u8),
            DType::I8 => bytes.extend((whole as i8).to_ne_bytes()),
            DType::U16 => bytes.extend((whole as u16).to_ne_bytes()),
            DType::I16 => bytes.extend((whole as i16).to_ne_bytes()),
            DType::I32 => bytes.extend((whole as i32).to_ne_bytes()),
            DType::F16 => bytes.extend(f16::from_f64(value).to_ne_bytes()),
            DType::F32 => bytes.extend((value as f32).to_ne_bytes()),
            _ => bytes.extend(value.to_ne_bytes()),
        }
    }
    bytes
}

pub(super) fn decode(dtype: DType, element: &[u8]) -> f64 {
    use bytemuck::pod_read_unaligned as read;
    match dtype {
        DType::U8 => element[0].into(),
        DType::I8 => read::<i8>(element).into(),
        DType::U16 => read::<u16>(element).into(),
        DType::I16 => read::<i16>(element).into(),
        DType::I32 => read::<i32>(element).into(),
        DType::F16 => read::<f16>(element).into(),
        DType::F32 => read::<f32>(element).into(),
        _ => read(element),
    }
}

/// All NaNs are alike, and so are both zeros. A device may flush denormals.
pub(super) fn agree(actual: f64, expected: f64, tolerance: f64) -> bool {
    let is_tiny = |value: f64| value.abs() < f32::MIN_POSITIVE.into();
    actual == expected
        || (actual - expected).abs() <= tolerance
        || (actual.is_nan() && expected.is_nan())
        || (is_tiny(actual) && is_tiny(expected))
}
