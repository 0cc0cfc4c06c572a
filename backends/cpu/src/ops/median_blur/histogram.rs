//! Medians of large squares of u8, in a time that does not depend on their size, by Perreault and Hébert's method.
//!
//! Each column has a histogram of the window's rows, and a window's histogram is the sum of its columns'. Both have two
//! levels: one for a value's upper four bits, and for each of those one for the lower four. The counts are cumulative,
//! so that finding a rank is one comparison of vectors.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x16};

use crate::families::sheets::Sheets;
use crate::families::window::{Filter, Frame, Rows};
use crate::simd::vectorised;

/// For each digit, how many of a column's values have that digit or a lower one.
type Counts = [u8; 16];

/// The counts of one value, for each digit that it may have.
static STEPS: [Counts; 16] = {
    let (mut steps, mut digit) = ([[0; 16]; 16], 0);
    while digit < 16 {
        steps[digit] = ((u128::MAX / 255) << (8 * digit)).to_le_bytes();
        digit += 1;
    }
    steps
};

pub(super) fn filter(frame: Frame) -> Filter {
    let level = frame.level;
    frame.cut(Sheets::planes).padded().filter(100, move |rows, [counts, ..], target| {
        let width = target.len() + rows.taps() - 1;
        let (coarse, fine) = counts.take(17 * width).split_at_mut(width);
        let mut columns = Columns { coarse, fine };
        vectorised!(level, simd => {
            columns.move_down(simd, rows);
            columns.medians(simd, rows.taps(), target);
        })
    })
}

struct Columns<'a> {
    coarse: &'a mut [Counts],
    /// All columns for each upper digit in turn.
    fine: &'a mut [Counts],
}

impl Columns<'_> {
    #[inline(always)]
    fn move_down<S: Simd>(&mut self, simd: S, rows: &Rows<'_>) {
        let first_new = match rows.left() {
            Some(left) => {
                self.count::<S, false>(simd, left);
                rows.taps() - 1
            }
            None => {
                self.coarse.fill([0; 16]);
                self.fine.fill([0; 16]);
                0
            }
        };
        for tap in first_new..rows.taps() {
            self.count::<S, true>(simd, rows.get(tap));
        }
    }

    #[inline(always)]
    fn count<S: Simd, const ENTERS: bool>(&mut self, simd: S, row: &[u8]) {
        let width = self.coarse.len();
        for (x, (coarse, &value)) in self.coarse.iter_mut().zip(row).enumerate() {
            let (upper, lower) = (usize::from(value >> 4), usize::from(value & 15));
            for (counts, digit) in [(coarse, upper), (&mut self.fine[upper * width + x], lower)] {
                let (before, step) = (u8x16::load_array_ref(simd, counts), u8x16::load_array_ref(simd, &STEPS[digit]));
                if ENTERS { before + step } else { before - step }.store_array(counts);
            }
        }
    }

    #[inline(always)]
    fn medians<S: Simd>(&self, simd: S, side: usize, target: &mut [u8]) {
        let (width, rank) = (self.coarse.len(), (side * side / 2) as u16);
        let mut coarse = total(simd, &self.coarse[..side - 1]);
        // A fine histogram is brought up to date only when the median falls in it. Each has its window's end.
        let (mut fine, mut ends) = ([u16x16::splat(simd, 0); 16], [0; 16]);
        for (x, target) in target.iter_mut().enumerate() {
            let end = x + side;
            coarse += widen(simd, &self.coarse[end - 1]);
            let upper = digit(coarse, rank);
            let below = if upper == 0 { 0 } else { coarse[upper - 1] };
            coarse -= widen(simd, &self.coarse[x]);

            let (columns, mut counts) = (&self.fine[upper * width..][..width], fine[upper]);
            if 2 * (end - ends[upper]) >= side {
                counts = total(simd, &columns[x..end]);
            } else {
                for entering in ends[upper]..end {
                    counts += widen(simd, &columns[entering]) - widen(simd, &columns[entering - side]);
                }
            }
            (fine[upper], ends[upper]) = (counts, end);
            *target = (upper << 4 | digit(counts, rank - below)) as u8;
        }
    }
}

/// The digit of the value that has `rank` others before it.
#[inline(always)]
fn digit<S: Simd>(counts: u16x16<S>, rank: u16) -> usize {
    counts.simd_gt(rank).to_bitmask().trailing_zeros() as usize & 15
}

#[inline(always)]
fn widen<S: Simd>(simd: S, counts: &Counts) -> u16x16<S> {
    let counts = u8x16::load_array_ref(simd, counts);
    counts.combine(counts).widen().0
}

#[inline(always)]
fn total<S: Simd>(simd: S, columns: &[Counts]) -> u16x16<S> {
    let mut total = u16x16::splat(simd, 0);
    for counts in columns {
        total += widen(simd, counts);
    }
    total
}
