use fearless_simd::prelude::*;
use umat_hal_api::ops::gaussian_blur::{Gaussian, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::families::Kernel;
use crate::families::separable::{self, Separable};
use crate::families::sheets::Sheets;
use crate::simd::{Level, block_starts, load, store, vectorised};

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
    for at in block_starts(sums.len(), V::LEN) {
        let (low, high) = load::<S, V>(simd, centre, at).widen();
        let (mut low, mut high) = (low * weights[0], high * weights[0]);
        for (weight, above, below) in row_pairs(weights, rows) {
            let pair = load::<S, V>(simd, above, at).widening_add(load::<S, V>(simd, below, at));
            (low, high) = (low + pair.0 * weight, high + pair.1 * weight);
        }
        store(low, sums, at);
        store(high, sums, at + V::LEN / 2);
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
    for at in block_starts(target.len(), V::LEN) {
        let centres = [at + halo, at + halo + V::LEN / 2];
        let (mut wrapped, mut upper) = ([half; 2], [half; 2]);
        for part in 0..2 {
            let centre: V::Widened = load(simd, sums, centres[part]);
            (wrapped[part], upper[part]) = (centre * weights[0], (centre >> bits) * weights[0]);
        }
        let mut reach = 0;
        for &weight in &weights[1..] {
            reach += channels;
            for part in 0..2 {
                let left: V::Widened = load(simd, sums, centres[part] - reach);
                let right: V::Widened = load(simd, sums, centres[part] + reach);
                wrapped[part] += (left + right) * weight;
                upper[part] += ((left >> bits) + (right >> bits)) * weight;
            }
        }
        for part in 0..2 {
            let lower = wrapped[part] - (upper[part] << bits);
            upper[part] = (upper[part] + (lower >> bits) + half) >> bits;
        }
        store(upper[0].saturating_narrow(upper[1]), target, at);
    }
}

#[inline(always)]
fn float_vertical<S: Simd, V: SimdBase<S, Element = f32>>(simd: S, weights: &[f32], rows: &[&[f32]], sums: &mut [f32]) {
    let centre = rows[weights.len() - 1];
    for at in block_starts(sums.len(), V::LEN) {
        let mut sum = load::<S, V>(simd, centre, at) * weights[0];
        for (weight, above, below) in row_pairs(weights, rows) {
            sum += (load::<S, V>(simd, above, at) + load::<S, V>(simd, below, at)) * weight;
        }
        store(sum, sums, at);
    }
}

#[inline(always)]
fn float_horizontal<S: Simd, V: SimdBase<S, Element = f32>>(
    simd: S,
    weights: &[f32],
    sums: &[f32],
    channels: usize,
    target: &mut [f32],
) {
    for at in block_starts(target.len(), V::LEN) {
        let (centre, mut reach) = (at + (weights.len() - 1) * channels, 0);
        let mut sum = load::<S, V>(simd, sums, centre) * weights[0];
        for &weight in &weights[1..] {
            reach += channels;
            sum += (load::<S, V>(simd, sums, centre - reach) + load::<S, V>(simd, sums, centre + reach)) * weight;
        }
        store(sum, target, at);
    }
}
