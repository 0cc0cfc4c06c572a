//! `filter_2d`, `sep_filter_2d`, and the other filters that weigh their window in the same way.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use smallvec::SmallVec;
use umat_hal_api::ops::derivative;
use umat_hal_api::ops::linear::{Linear, Weights};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::{Saturate, with_type, write_as};
use crate::families::window::{Filter, Frame};
use crate::families::{Kernel, separable};
use crate::simd::{Lane, Level, block_starts, load_block, store_block, vectorised};

/// The vectors of sums that are kept in registers at once. They share the cost of finding each tap.
const SUMS: usize = 4;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let linear = Linear::new(request)?;
    Ok(filter(Frame::new(level, request, linear.window)?, &linear).kernel())
}

pub(super) fn prepare_derivative(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let linear = derivative::linear(request)?;
    Ok(filter(Frame::new(level, request, linear.window)?, &linear).kernel())
}

pub(super) fn filter(frame: Frame, linear: &Linear) -> Filter {
    let work = if linear.fits_i16(frame.dtype) { DType::I16 } else { linear.work };
    with_type!(work, T => filter_in::<T>(frame.converted(work), work, linear), I16 i16, F32 f32, F64 f64)
}

fn filter_in<T: Lane>(frame: Frame, work: DType, linear: &Linear) -> Filter
where
    f64: Saturate<T>,
{
    let (level, channels, dtype, delta) = (frame.level, frame.channels(), linear.dtype, linear.delta.saturate());
    let sum = |weights: &[f64], width: usize, start: T| {
        let taps = weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0);
        let taps = taps.map(|(cell, weight)| (cell / width, cell % width * channels, weight.saturate())).collect();
        Sum { level, taps, start }
    };
    match &linear.weights {
        Weights::Dense(cells) => {
            let sum = sum(cells, linear.window.size[0], delta);
            frame.padded().filter(2 + sum.taps.len(), move |rows, [totals, ..], target| {
                write_as(level, work, dtype, target, totals, |totals| sum.apply(&rows.all(), totals));
            })
        }
        Weights::Separable([x, y]) => {
            let (down, across) = (sum(y, 1, T::default()), sum(x, x.len(), delta));
            separable::filter(
                frame,
                2 + x.len() + y.len(),
                work,
                move |rows, _, sums| down.apply(&rows.all(), sums),
                move |sums, [totals, ..], target| {
                    write_as(level, work, dtype, target, totals, |totals| across.apply(&[cast_slice(sums)], totals));
                },
            )
        }
    }
}

/// A weighted sum.
struct Sum<T> {
    level: Level,
    /// Each tap's row, its offset in elements, and its weight.
    taps: Vec<(usize, usize, T)>,
    start: T,
}

impl<T: Lane> Sum<T> {
    fn apply(&self, rows: &[&[T]], target: &mut [u8]) {
        let taps: SmallVec<[_; 32]> =
            self.taps.iter().map(|&(row, offset, weight)| (&rows[row][offset..], weight)).collect();
        let (taps, target) = (&taps[..], cast_slice_mut(target));
        vectorised!(self.level, simd => weigh(simd, taps, self.start, target))
    }
}

#[inline(always)]
fn weigh<S: Simd, T: Lane>(simd: S, taps: &[(&[T], T)], start: T, target: &mut [T]) {
    for at in block_starts(target.len(), SUMS * T::Vector::<S>::LEN) {
        let mut totals = [T::Vector::<S>::splat(simd, start); SUMS];
        for &(tap, weight) in taps {
            let values: [T::Vector<S>; SUMS] = load_block(simd, tap, at);
            for part in 0..SUMS {
                totals[part] += values[part] * weight;
            }
        }
        store_block(totals, target, at);
    }
}
