//! Weighted sums along one axis and then the other, as [`resize`](super::resize) and [`pyramid`](super::pyramid) make.
//!
//! A pass converts its inputs and weights to the type [`Resampling::sum`]. It starts from 0 and adds `input · weight`
//! for each tap of a window in turn. Taps of no weight are left out, so a NaN among them does not spread.

use crate::DType;
use crate::spec::Table;

/// Both passes of one call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resampling {
    /// The windows along a row.
    pub x: Windows,
    /// The windows down a column.
    pub y: Windows,
    /// The type of the sums: i32, for which the weights are whole, f32 or f64.
    pub sum: DType,
    /// How a sum becomes an element.
    pub finish: Finish,
    /// Whether the pass down the columns comes first.
    pub is_vertical_first: bool,
    /// Whether the first pass is finished too, into the image's type. Otherwise the second takes its sums.
    pub rounds_between: bool,
    /// A bound on the windows' taps that holds at every size, if there is a small one.
    pub most_taps: Option<usize>,
}

impl Resampling {
    /// The usual case: one rounding, after passes in the cheaper order.
    pub(super) fn new([x, y]: [Windows; 2], sum: DType, finish: Finish, most_taps: Option<usize>) -> Self {
        let is_vertical_first = y.first.len() <= y.src_len as usize;
        Self { x, y, sum, finish, is_vertical_first, rounds_between: false, most_taps }
    }
}

/// The float in which elements of this type are summed.
pub(super) fn float_sum(dtype: DType) -> DType {
    if dtype == DType::F64 { DType::F64 } else { DType::F32 }
}

/// How a sum becomes an element. Floating-point steps are in f64 for f64 sums, and otherwise in f32.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finish {
    /// `sat(sum · factor)`.
    Scale(f32),
    /// `sat(floor(sum / 2ⁿ + ½))`, exactly.
    Shift(u32),
    /// The mean of a block that the image's edge may cut: `sat(sum / pixels)` if it does, and else as `Scale`.
    Mean {
        /// The factor for a whole block.
        factor: f32,
        /// A whole block's width and height.
        block: [u32; 2],
        /// The width of the last column's blocks, and the height of the last row's.
        last: [u32; 2],
    },
}

/// For each output along one axis, the weights of some consecutive inputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Windows {
    /// The inputs that hold every window. If the image has fewer, it repeats from its start.
    pub src_len: u32,
    /// The inputs in each window.
    pub taps: usize,
    /// Each window's first input.
    pub first: Vec<u32>,
    /// Each window's `taps` weights in turn.
    pub weights: Vec<f32>,
}

impl Windows {
    /// The shortest windows that hold the inputs and weights of `taps_of` each output. An input's weights add up.
    pub(super) fn new<I: Iterator<Item = (u32, f32)>>(src_len: u32, dst_len: u32, taps_of: impl Fn(u32) -> I) -> Self {
        let weighted = |index| taps_of(index).filter(|&(_, weight)| weight != 0.0);
        let mut taps = 1;
        let mut first = Vec::from_iter((0..dst_len).map(|index| {
            let (low, high) = weighted(index).fold((u32::MAX, 0), |(low, high), (at, _)| (low.min(at), high.max(at)));
            taps = taps.max(high.saturating_sub(low) + 1);
            low
        }));
        let mut weights = vec![0.0; first.len() * taps as usize];
        for ((index, first), window) in (0..).zip(&mut first).zip(weights.chunks_mut(taps as usize)) {
            *first = (src_len - taps).min(*first);
            weighted(index).for_each(|(at, weight)| window[(at - *first) as usize] += weight);
        }
        Self { src_len, taps: taps as usize, first, weights }
    }

    /// The weights of one output's window.
    pub fn window(&self, index: usize) -> &[f32] {
        &self.weights[index * self.taps..][..self.taps]
    }

    pub(super) fn index_table(self) -> Table {
        Table::I32(self.first.into_iter().map(u32::cast_signed).collect())
    }
}
