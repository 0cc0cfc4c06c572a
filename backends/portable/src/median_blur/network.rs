//! Medians of 3x3 and 5x5. Each line of taps is sorted once, and serves all the windows that hold it.

use std::array::from_fn;

use umat_hal_api::ops::selection::{Network, Ordered, Square};
use umat_hal_api::{DType, DeviceInfo};
use umat_hal_kernel::access::{Format, Run};
use umat_hal_kernel::{Argument, U32};

use crate::separable::reduce::{Reduce, recast};
use crate::window::block::Stencil;

#[derive(Argument)]
pub(super) struct Median {
    side: usize,
    /// The least and the greatest, which choose the lanes in which pixels are compared.
    extremes: [Reduce; 2],
}

impl Median {
    pub fn new(side: usize, dtype: DType, device: &DeviceInfo) -> Self {
        Self { side, extremes: [false, true].map(|greatest| Reduce::extreme(greatest, dtype, device)) }
    }

    fn medians<const N: usize>(&self, lines: &[Vec<Run>]) -> Vec<Run>
    where
        Square: Network<N>,
    {
        let (format, work) = (lines[0][0].format(), self.extremes[0].work());
        let words = |taps: &Vec<Run>| taps.iter().map(|tap| self.extremes[0].terms(tap).words()).collect::<Vec<_>>();
        let (lines, mut medians): (Vec<_>, _) = (lines.iter().map(words).collect(), vec![Vec::new(); self.rows()]);
        // One column of words at a time keeps few registers in use.
        for column in 0..lines[0][0].len() {
            let sort = |taps: &Vec<Vec<U32>>| Square::sort(from_fn(|tap| Word(taps[tap][column], self.extremes)));
            let sorted: Vec<_> = lines.iter().map(sort).collect();
            for (row, window) in sorted.windows(N).enumerate() {
                // Each pair of rows puts last the one line that they do not share.
                medians[row].push(Square::median(from_fn(|line| window[(line + 1 - row % 2) % N])).0);
            }
        }
        medians
            .iter()
            .map(|words| recast(&Run::from_words(Format { dtype: work, ..format }, words), format.dtype))
            .collect()
    }
}

impl Stencil for Median {
    fn rows(&self) -> usize {
        if self.side == 5 && self.extremes[0].work().size() == 4 { 2 } else { 4 }
    }

    fn apply(&self, lines: &[Vec<Run>]) -> Vec<Run> {
        match self.side {
            3 => self.medians::<3>(lines),
            5 => self.medians::<5>(lines),
            _ => lines.concat(),
        }
    }
}

/// One or two elements, and how to compare them.
#[derive(Clone, Copy)]
struct Word(U32, [Reduce; 2]);

impl Ordered for Word {
    fn least(self, other: Self) -> Self {
        Self(self.1[0].words(self.0, other.0), self.1)
    }

    fn greatest(self, other: Self) -> Self {
        Self(self.1[1].words(self.0, other.0), self.1)
    }
}
