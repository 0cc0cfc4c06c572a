//! Connected components, by union-find over the runs of member pixels in each row.
//!
//! Bands of rows find and join their runs in parallel, and then the seams between them are joined. A run's parent always
//! comes before it, so a component's root is its first run.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::simd::{Level, load, vectorised};
use crate::tasks;

/// A run's first column and the one after its last.
pub(crate) type Span = [u32; 2];

/// The runs of some consecutive rows.
pub(crate) struct Band {
    level: Level,
    /// How far apart the ends of two runs in neighbouring rows may be: 1 with diagonals, else 0.
    reach: u32,
    /// Where each run starts and ends, in turn.
    edges: Vec<u32>,
    /// The runs before each row, and after the last.
    row_starts: Vec<u32>,
    parents: Vec<u32>,
}

impl Band {
    /// Adds the next row, whose members are not zero, and gives its runs.
    pub(crate) fn push(&mut self, flags: &[u8]) -> &[Span] {
        vectorised!(self.level, simd => find_edges(simd, flags, &mut self.edges));
        let (spans, rows) = (self.edges.as_chunks().0, self.row_starts.len());
        let (above, own) = (self.row_starts[rows.saturating_sub(2)], self.row_starts[rows - 1]);
        self.row_starts.push(spans.len() as u32);
        self.parents.extend(own..spans.len() as u32);
        let rows = [(above, &spans[above as usize..own as usize]), (own, &spans[own as usize..])];
        join_rows(&mut self.parents, rows, self.reach);
        &spans[own as usize..]
    }

    fn row(&self, row: usize) -> (u32, &[Span]) {
        let (first, end) = (self.row_starts[row], self.row_starts[row + 1]);
        (first, &self.edges.as_chunks().0[first as usize..end as usize])
    }
}

#[inline(always)]
fn find_edges<S: Simd>(simd: S, flags: &[u8], edges: &mut Vec<u32>) {
    let mut previous = 0;
    // One column past the end, which reads as zero, closes the last run.
    for at in (0..=flags.len()).step_by(64) {
        let members = !load::<S, u8x64<S>>(simd, flags, at).simd_eq(0).to_bitmask();
        let mut changes = members ^ (members << 1 | previous);
        previous = members >> 63;
        edges.extend((0..changes.count_ones()).map(|_| {
            let edge = at as u32 + changes.trailing_zeros();
            changes &= changes - 1;
            edge
        }));
    }
}

/// Joins the runs that touch in two neighbouring rows, each given with the index of its first run.
fn join_rows(parents: &mut [u32], [(upper_first, upper), (lower_first, lower)]: [(u32, &[Span]); 2], reach: u32) {
    let mut passed = 0;
    for (run, &[start, end]) in (lower_first..).zip(lower) {
        while upper.get(passed).is_some_and(|above| above[1] + reach <= start) {
            passed += 1;
        }
        let (mut own, mut index) = (root(parents, run), passed);
        while upper.get(index).is_some_and(|above| above[0] < end + reach) {
            let other = root(parents, upper_first + index as u32);
            parents[own.max(other) as usize] = own.min(other);
            (own, index) = (own.min(other), index + 1);
        }
    }
}

/// Halves the path on its way.
#[inline]
fn root(parents: &mut [u32], mut run: u32) -> u32 {
    loop {
        let parent = parents[run as usize];
        let grandparent = parents[parent as usize];
        if grandparent == parent {
            return parent;
        }
        parents[run as usize] = grandparent;
        run = grandparent;
    }
}

/// An image's runs, numbered in row-major order.
pub(crate) struct Components {
    /// Each band with its first row and first run.
    bands: Vec<(usize, u32, Band)>,
    /// The first run of each run's component.
    pub roots: Vec<u32>,
}

impl Components {
    /// `scan` pushes a range's rows to a band. What it gives for each comes back in order.
    pub(crate) fn find<T: Send>(
        level: Level,
        rows: &[Range<usize>],
        diagonals: bool,
        scan: impl Fn(Range<usize>, &mut Band) -> T + Sync,
    ) -> (Self, Vec<T>) {
        let reach = diagonals.into();
        let scanned = tasks::map_shares(rows, |rows| {
            let mut band = Band { level, reach, edges: Vec::new(), row_starts: vec![0], parents: Vec::new() };
            (scan(rows, &mut band), band)
        });
        let (results, bands): (Vec<T>, Vec<Band>) = scanned.into_iter().unzip();
        (Self::join(rows, bands), results)
    }

    fn join(rows: &[Range<usize>], bands: Vec<Band>) -> Self {
        let mut roots = Vec::with_capacity(bands.iter().map(|band| band.parents.len()).sum());
        let mut joined = Self { bands: Vec::new(), roots: Vec::new() };
        for (rows, mut band) in rows.iter().zip(bands) {
            let (first, reach) = (roots.len() as u32, band.reach);
            roots.extend(std::mem::take(&mut band.parents).into_iter().map(|parent| first + parent));
            joined.bands.push((rows.start, first, band));
            if rows.start > 0 {
                join_rows(&mut roots, [joined.row(rows.start - 1), joined.row(rows.start)], reach);
            }
        }
        for run in 0..roots.len() {
            roots[run] = roots[roots[run] as usize];
        }
        Self { roots, ..joined }
    }

    /// The index of a row's first run, and its runs.
    pub(crate) fn row(&self, y: usize) -> (u32, &[Span]) {
        let (top, offset, band) = &self.bands[self.bands.partition_point(|band| band.0 <= y) - 1];
        let (first, spans) = band.row(y - top);
        (offset + first, spans)
    }

    /// Gives each run of a row the value for its root, and the other pixels the default.
    pub(crate) fn paint<T: Copy + Default>(&self, y: usize, row: &mut [T], value: impl Fn(usize) -> T) {
        /// A run up to this long takes two stores of fixed length, where a loop would be mispredicted.
        const SHORT: usize = 8;
        let (first, spans) = self.row(y);
        row.fill(T::default());
        for (&root, &[start, end]) in self.roots[first as usize..].iter().zip(spans) {
            let (value, start, end) = (value(root as usize), start as usize, end as usize);
            if end - start <= SHORT && end + SHORT <= row.len() {
                row[start..][..SHORT].fill(value);
                row[end..][..SHORT].fill(T::default());
            } else {
                row[start..end].fill(value);
            }
        }
    }
}
