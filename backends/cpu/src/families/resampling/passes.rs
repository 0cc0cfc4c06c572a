//! The weighted sums down the columns and along a row.

use std::iter::repeat_n;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use smallvec::SmallVec;
use umat_hal_api::DType;
use umat_hal_api::ops::resampling::Windows;

use super::ROWS_AT_ONCE;
use super::sum::{Products, Sum};
use crate::shuffle::Gather;
use crate::simd::{Level, MAX_VECTOR_BYTES, load, store, vectorised};

/// Sums `rows` of `dtype` by their weights. It starts from the `sums` so far if it `continues`, and else from zero.
pub(super) fn down<W: Sum>(level: Level, dtype: DType, rows: &[(&[u8], W)], continues: bool, sums: &mut [W]) {
    match dtype {
        DType::U8 => down_from::<u8, W>(level, rows, continues, sums),
        DType::U16 => down_from::<u16, W>(level, rows, continues, sums),
        DType::I16 => down_from::<i16, W>(level, rows, continues, sums),
        _ => down_from::<W, W>(level, rows, continues, sums),
    }
}

pub(super) fn down_from<T: Pod + Into<W>, W: Products>(
    level: Level,
    rows: &[(&[u8], W)],
    continues: bool,
    sums: &mut [W],
) {
    /// Elements whose sums stay in registers while the rows pass.
    const BLOCK: usize = 32;

    #[inline(always)]
    fn sweep<T: Pod + Into<W>, W: Products, const N: usize>(rows: &[(&[T], W)], at: usize, mut sums: [W; N]) -> [W; N] {
        for &(row, weight) in rows {
            let inputs = &row[at..at.wrapping_add(N)];
            for lane in 0..N {
                sums[lane] = sums[lane].add_product(inputs[lane].into(), weight);
            }
        }
        sums
    }

    let rows: SmallVec<[(&[T], W); ROWS_AT_ONCE]> =
        rows.iter().map(|&(row, weight)| (cast_slice(row), weight)).collect();
    let (blocks, rest) = sums.as_chunks_mut::<BLOCK>();
    for (at, sum) in (blocks.len() * BLOCK..).zip(rest) {
        [*sum] = sweep(&rows, at, [if continues { *sum } else { W::zeroed() }]);
    }
    vectorised!(level, _ => {
        let (rows, continues) = (&rows[..], continues);
        for (index, block) in blocks.iter_mut().enumerate() {
            *block = sweep(rows, index.wrapping_mul(BLOCK), if continues { *block } else { [W::zeroed(); BLOCK] });
        }
    })
}

/// The pass along a row. One shuffle lines up the first taps of a vector of outputs, and the same shuffle of the
/// following pixels lines up each further tap.
pub(super) struct Across<W> {
    level: Level,
    first_taps: Gather,
    reads_bytes: bool,
    pixel_bytes: usize,
    /// For each tap, a weight for each element of an output row. A vector of slack follows the last.
    weights: Vec<W>,
    taps: usize,
}

impl<W: Sum> Across<W> {
    pub(super) fn new(level: Level, windows: &Windows, channels: usize, reads_bytes: bool) -> Self {
        let size = if reads_bytes { 1 } else { size_of::<W>() };
        let elements = windows.first.iter().flat_map(|&x| (0..channels).map(move |c| x as usize * channels + c));
        // A byte is repeated to fill its lane.
        let first_taps = Gather::new(level, size, elements.flat_map(|at| repeat_n(at * size, size_of::<W>() / size)));
        let of_tap = |tap| windows.weights[tap..].iter().step_by(windows.taps);
        let weights = (0..windows.taps).flat_map(of_tap).flat_map(|&weight| repeat_n(W::weight(weight), channels));
        let weights = weights.chain(repeat_n(W::zeroed(), MAX_VECTOR_BYTES)).collect();
        Self { level, first_taps, reads_bytes, pixel_bytes: size * channels, weights, taps: windows.taps }
    }

    /// The type of the rows that it takes.
    pub(super) fn source_type(&self) -> DType {
        if self.reads_bytes { DType::U8 } else { W::DTYPE }
    }

    pub(super) fn apply(&self, source: &[u8], sums: &mut [W]) {
        let sums = cast_slice_mut(sums);
        match self.reads_bytes {
            true => vectorised!(self.level, simd => self.sum(simd, source, true, sums)),
            false => vectorised!(self.level, simd => self.sum(simd, source, false, sums)),
        }
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, source: &[u8], are_bytes: bool, sums: &mut [u8]) {
        let (weights, pixel_bytes, taps): (&[u8], _, _) = (cast_slice(&self.weights), self.pixel_bytes, self.taps);
        for (mut from, to, lanes) in self.first_taps.steps(S::u8s::LEN) {
            let (lanes, mut total, mut weights_at) = (S::u8s::from_slice(simd, lanes), S::u8s::splat(simd, 0), to);
            for _ in 0..taps {
                let inputs = load::<S, S::u8s>(simd, source, from).swizzle_dyn(lanes);
                total = W::add_products::<S>(total, inputs, load(simd, weights, weights_at), are_bytes);
                (from, weights_at) = (from.wrapping_add(pixel_bytes), weights_at.wrapping_add(sums.len()));
            }
            store(total, sums, to);
        }
    }
}
