//! Medians of 3x3 and 5x5. Each column is sorted once, and serves all the windows that hold it.

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use umat_hal_api::ops::selection::{Network, Ordered, Square};

use crate::families::window::{Filter, Frame};
use crate::simd::{Lane, Level, MAX_VECTOR_BYTES, block_starts, load, store, vectorised};

pub(super) fn filter<T: Lane>(frame: Frame) -> Filter {
    let (level, channels, side) = (frame.level, frame.channels(), frame.window.size[0]);
    frame.padded().filter(side.pow(3) / 4, move |rows, [ranks, ..], target| {
        let rows = rows.all::<T>();
        // A whole vector can be read at any element of the padded row.
        let pitch = rows[0].len().next_multiple_of(MAX_VECTOR_BYTES) + MAX_VECTOR_BYTES;
        medians(level, &rows, ranks.take(side * pitch), channels, cast_slice_mut(target));
    })
}

fn medians<T: Lane>(level: Level, rows: &[&[T]], ranks: &mut [T], channels: usize, target: &mut [T]) {
    match rows.len() {
        3 => vectorised!(level, simd => row::<_, T, 3>(simd, rows, ranks, channels, target)),
        _ => vectorised!(level, simd => row::<_, T, 5>(simd, rows, ranks, channels, target)),
    }
}

#[derive(Clone, Copy)]
struct Lanes<S: Simd, T: Lane>(T::Vector<S>);

impl<S: Simd, T: Lane> Ordered for Lanes<S, T> {
    #[inline(always)]
    fn least(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn greatest(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

/// Sorts the columns of `rows` into a line of `ranks` for each rank, and takes the medians from those.
#[inline(always)]
fn row<S: Simd, T: Lane, const N: usize>(simd: S, rows: &[&[T]], ranks: &mut [T], channels: usize, target: &mut [T])
where
    Square: Network<N>,
{
    let (lanes, pitch) = (T::Vector::<S>::LEN, ranks.len() / N);
    let zero = Lanes::<S, T>(T::Vector::<S>::splat(simd, T::default()));
    let rows: [&[T]; N] = std::array::from_fn(|row| &rows[row][..rows[0].len()]);
    for at in (0..rows[0].len()).step_by(lanes) {
        let mut column = [zero; N];
        for row in 0..N {
            column[row].0 = load(simd, rows[row], at);
        }
        for (rank, values) in Square::sort(column).iter().enumerate() {
            values.0.store_slice(&mut ranks[rank * pitch + at..][..lanes]);
        }
    }
    let ranks: [&[T]; N] = std::array::from_fn(|rank| &ranks[rank * pitch..][..pitch]);
    for at in block_starts(target.len(), lanes) {
        let mut columns = [[zero; N]; N];
        for (index, column) in columns.iter_mut().enumerate() {
            for rank in 0..N {
                column[rank].0 = T::Vector::<S>::from_slice(simd, &ranks[rank][at + index * channels..][..lanes]);
            }
        }
        store(Square::median(columns).0, target, at);
    }
}
