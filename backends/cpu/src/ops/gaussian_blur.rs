use fearless_simd::prelude::*;
use smallvec::SmallVec;
use umat_hal_api::ops::gaussian_blur::{Gaussian, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::families::Kernel;
use crate::families::separable::{self, Separable};
use crate::families::sheets::Sheets;
use crate::simd::{Level, block_starts, load_block, store_block, vectorised};

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { x, y, border, .. }, sheets) = (Params::new(request)?, Sheets::new(request)?);
    let radius = [x.radius(), y.radius()];
    Ok(match request.input(0)?.dtype() {
        DType::U8 => {
            let weights = |axis: Gaussian| axis.fixed_weights(8).into_iter().map(|weight| weight as u16).collect();
            separable::kernel(sheets, radius, border, Blur::<u16>::new(level, [x, y].map(weights)))
        }
        DType::U16 => {
            separable::kernel(sheets, radius, border, Blur::new(level, [x, y].map(|axis| axis.fixed_weights(16))))
        }
        _ => separable::kernel(sheets, radius, border, Blur::new(level, [x, y].map(|axis| axis.weights()))),
    })
}

/// Symmetric kernels whose weights, and the sums between the passes, are `W`.
struct Blur<W> {
    level: Level,
    /// From the centre outward.
    x: Vec<W>,
    y: Vec<W>,
}

impl<W> Blur<W> {
    fn new(level: Level, weights: [Vec<W>; 2]) -> Self {
        let [x, y] = weights.map(|mut weights| weights.split_off(weights.len() / 2));
        Self { level, x, y }
    }
}

macro_rules! blurs {
    ($($element:ty, $sum:ty, $vector:ident: $vertical:ident, $horizontal:ident;)*) => {$(
        impl Separable for Blur<$sum> {
            type Element = $element;
            type Sum = $sum;

            fn vertical(&self, rows: &[&[$element]], sums: &mut [$sum]) {
                #[inline(always)]
                fn pass<S: Simd>(simd: S, weights: &[$sum], rows: &[&[$element]], sums: &mut [$sum]) {
                    $vertical::<S, S::$vector>(simd, weights, rows, sums);
                }
                vectorised!(self.level, simd => pass(simd, &self.y, rows, sums))
            }

            fn horizontal(&self, sums: &[$sum], channels: usize, target: &mut [$element]) {
                #[inline(always)]
                fn pass<S: Simd>(simd: S, weights: &[$sum], sums: &[$sum], channels: usize, target: &mut [$element]) {
                    $horizontal::<S, S::$vector>(simd, weights, sums, channels, target);
                }
                vectorised!(self.level, simd => pass(simd, &self.x, sums, channels, target))
            }
        }
    )*};
}
blurs! {
    u8, u16, u8s: fixed_vertical, fixed_horizontal;
    u16, u32, u16s: fixed_vertical, fixed_horizontal;
    f32, f32, f32s: float_vertical, float_horizontal;
}

/// The vectors of sums that a pass keeps in registers at once. They share the cost of finding each tap.
const SUMS: usize = 4;

/// The elements of the vectors that `V` widens to.
type Wide<S, V> = <<V as SimdWiden<S>>::Widened as SimdBase<S>>::Element;

/// The rows at each distance from the centre, with their weight.
#[inline(always)]
fn row_pairs<'a, W: Copy, T>(weights: &'a [W], rows: &'a [&'a [T]]) -> impl Iterator<Item = (W, &'a [T], &'a [T])> {
    let (above, below) = (&rows[..weights.len() - 1], &rows[weights.len()..]);
    weights[1..].iter().zip(above.iter().rev().zip(below)).map(|(&weight, (&above, &below))| (weight, above, below))
}

#[inline(always)]
fn fixed_vertical<S: Simd, V: SimdIntWiden<S>>(
    simd: S,
    weights: &[Wide<S, V>],
    rows: &[&[V::Element]],
    sums: &mut [Wide<S, V>],
) {
    let centre = rows[weights.len() - 1];
    for at in block_starts(sums.len(), SUMS / 2 * V::LEN) {
        let [first, second]: [V; 2] = load_block(simd, centre, at);
        let (first, second) = (first.widen(), second.widen());
        let mut totals = [first.0, first.1, second.0, second.1];
        for total in &mut totals {
            *total *= weights[0];
        }
        for (weight, above, below) in row_pairs(weights, rows) {
            let (above, below): ([V; 2], [V; 2]) = (load_block(simd, above, at), load_block(simd, below, at));
            for part in 0..2 {
                let (low, high) = above[part].widening_add(below[part]);
                totals[2 * part] += low * weight;
                totals[2 * part + 1] += high * weight;
            }
        }
        store_block(totals, sums, at);
    }
}

/// The total is half again as wide as a lane. To keep the lanes narrow, it is summed twice: once whole, wrapping, and
/// once from the sums' upper halves alone. The difference is the exact total of the lower halves.
#[inline(always)]
fn fixed_horizontal<S: Simd, V: SimdIntWiden<S>>(
    simd: S,
    weights: &[Wide<S, V>],
    sums: &[Wide<S, V>],
    channels: usize,
    target: &mut [V::Element],
) {
    let (bits, halo) = (8 * size_of::<V::Element>() as u32, (weights.len() - 1) * channels);
    let half = V::Widened::splat(simd, true.into()) << (bits - 1);
    for at in block_starts(target.len(), SUMS / 2 * V::LEN) {
        let mut wrapped: [V::Widened; SUMS] = load_block(simd, sums, at + halo);
        let (mut upper, mut reach) = (wrapped, 0);
        for part in 0..SUMS {
            (wrapped[part], upper[part]) = (wrapped[part] * weights[0], (upper[part] >> bits) * weights[0]);
        }
        for &weight in &weights[1..] {
            reach += channels;
            let left: [V::Widened; SUMS] = load_block(simd, sums, at + halo - reach);
            let right: [V::Widened; SUMS] = load_block(simd, sums, at + halo + reach);
            for part in 0..SUMS {
                wrapped[part] += (left[part] + right[part]) * weight;
                upper[part] += ((left[part] >> bits) + (right[part] >> bits)) * weight;
            }
        }
        for part in 0..SUMS {
            let lower = wrapped[part] - (upper[part] << bits);
            upper[part] = (upper[part] + (lower >> bits) + half) >> bits;
        }
        store_block([upper[0].saturating_narrow(upper[1]), upper[2].saturating_narrow(upper[3])], target, at);
    }
}

#[inline(always)]
fn float_vertical<S: Simd, V: SimdBase<S, Element = f32>>(simd: S, weights: &[f32], rows: &[&[f32]], sums: &mut [f32]) {
    let centre = rows[weights.len() - 1];
    for at in block_starts(sums.len(), SUMS * V::LEN) {
        let mut totals: [V; SUMS] = load_block(simd, centre, at);
        for total in &mut totals {
            *total *= weights[0];
        }
        for (weight, above, below) in row_pairs(weights, rows) {
            let (above, below): ([V; SUMS], [V; SUMS]) = (load_block(simd, above, at), load_block(simd, below, at));
            for part in 0..SUMS {
                totals[part] += (above[part] + below[part]) * weight;
            }
        }
        store_block(totals, sums, at);
    }
}

/// The same sum as down the columns, whose rows are here shifted views of one.
#[inline(always)]
fn float_horizontal<S: Simd, V: SimdBase<S, Element = f32>>(
    simd: S,
    weights: &[f32],
    sums: &[f32],
    channels: usize,
    target: &mut [f32],
) {
    let shifted: SmallVec<[_; 32]> = (0..2 * weights.len() - 1).map(|tap| &sums[tap * channels..]).collect();
    float_vertical::<S, V>(simd, weights, &shifted, target);
}
