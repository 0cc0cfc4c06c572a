//! Numbers at which implementations tend to disagree.

use fastrand::Rng;
use umat_hal_kernel::ir::{Constant, Type};

/// An edge of `ty`, a neighbour of one, or now and then an ordinary value.
pub fn hard_value(rng: &mut Rng, ty: Type) -> Constant {
    match ty {
        Type::F32 => {
            let value = float(rng, f32::MAX.into(), f32::MIN_POSITIVE.into()) as f32;
            Constant::from_bits(ty, nudge(rng, value.to_bits().into(), value.is_normal()))
        }
        Type::F64 => {
            let value = float(rng, f64::MAX, f64::MIN_POSITIVE);
            Constant::from_bits(ty, nudge(rng, value.to_bits(), value.is_normal()))
        }
        _ => Constant::from_bits(ty, integer(rng, ty.bits())),
    }
}

fn integer(rng: &mut Rng, bits: u32) -> u64 {
    let top = 1u64 << (bits - 1);
    match rng.u8(..8) {
        0 | 1 => pick(rng, &[0, 1, u64::MAX, top, top - 1]),
        2 => rng.i64(-12..70) as u64,
        3 => (1u64 << rng.u32(..bits)).wrapping_add_signed(rng.i64(-1..=1)),
        4 => u64::from_le_bytes([(); 8].map(|()| pick(rng, &[0, 1, 0x7f, 0x80, 0xff]))),
        // Halfway between two floats, give or take a last bit that rounding twice would lose.
        5 => (((1 << 24 | rng.u64(..1 << 24) | 1) << rng.u32(..bits.max(25) - 24)) - 1) + rng.u64(..3),
        6 => (rng.i64(..) >> rng.u32(..64)) as u64,
        _ => rng.u64(..),
    }
}

fn float(rng: &mut Rng, largest: f64, smallest: f64) -> f64 {
    let magnitude = match rng.u8(..10) {
        0 | 1 => pick(rng, &[0.0, 0.0, 1.0, 2.0, f64::INFINITY, f64::NAN, largest, smallest, smallest * 4.0]),
        // The limits of the integer types, of whole floats, and of f16.
        2 => 2f64.powi(pick(rng, &[-25, -24, -14, -1, 8, 16, 23, 24, 31, 32, 52, 53, 63, 64])),
        3 => f64::from(rng.u32(..600)) / 2.0,
        // Halfway between two f16, or two f32.
        4 => f64::from(rng.u32(2048..4096) | 1) * 2f64.powi(rng.i32(-36..6)),
        5 => f64::from(rng.u32(1 << 24..1 << 25) | 1) * 2f64.powi(rng.i32(-40..10)),
        6 => (smallest.log2() + rng.f64() * (largest.log2() - smallest.log2())).exp2(),
        _ => (1.0 + rng.f64()) * 2f64.powi(rng.i32(-12..34)),
    };
    if rng.bool() { magnitude } else { -magnitude }
}

fn nudge(rng: &mut Rng, bits: u64, has_neighbours: bool) -> u64 {
    if has_neighbours { bits.wrapping_add_signed(pick(rng, &[-1, 0, 0, 0, 0, 1])) } else { bits }
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
