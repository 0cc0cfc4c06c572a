//! Cuts a copy between two strided arrays into lines of equally spaced runs of bytes.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;
use umat_hal_api::{Layout, MAX_RANK, Result, TensorDesc};

/// Both arrays with their axes ordered and turned so that row-major order goes forward through `lead`'s memory.
pub(super) fn arrange(lead: &TensorDesc, other: &TensorDesc) -> Result<[TensorDesc; 2]> {
    let mut order: SmallVec<[usize; MAX_RANK]> = (0..lead.rank()).collect();
    // A repeated axis goes outermost, where it breaks up no run.
    order.sort_by_key(|&axis| Reverse(lead.strides()[axis].unsigned_abs().wrapping_sub(1)));
    let shape: SmallVec<[u64; MAX_RANK]> = order.iter().map(|&axis| lead.shape()[axis]).collect();
    let arranged = |desc: &TensorDesc| {
        let (mut offset, mut strides) = (desc.offset(), SmallVec::<[i64; MAX_RANK]>::new());
        for &axis in &order {
            let (stride, last) = (desc.strides()[axis], lead.shape()[axis] as i64 - 1);
            let is_turned = lead.strides()[axis] < 0 && last > 0;
            offset = offset.wrapping_add_signed(if is_turned { stride * last } else { 0 });
            strides.push(if is_turned { -stride } else { stride });
        }
        TensorDesc::strided(desc.dtype(), Layout::Plain, &shape, &strides, offset)
    };
    Ok([arranged(lead)?, arranged(other)?])
}

/// A copy in row-major order. Each pair of numbers is the source's, then the destination's.
pub(super) struct Walk {
    starts: [i64; 2],
    /// Bytes that are contiguous on both sides.
    run: u64,
    /// The sizes and strides of the axes outside a run, innermost first. There is at least one.
    axes: SmallVec<[(u64, [i64; 2]); MAX_RANK]>,
}

/// `count` runs of `bytes`.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) starts: [i64; 2],
    pub(super) pitches: [i64; 2],
    pub(super) bytes: u64,
    pub(super) count: u64,
}

impl Walk {
    /// The two have the same type and shape, and are not empty.
    pub(super) fn new(source: &TensorDesc, destination: &TensorDesc) -> Self {
        let mut axes = SmallVec::<[(u64, [i64; 2]); MAX_RANK]>::new();
        axes.push((source.dtype().size() as u64, [1, 1]));
        for (from, to) in source.axes().zip(destination.axes()).rev().filter(|(axis, _)| axis.size > 1) {
            let (size, strides) = axes.last_mut().expect("the bytes of an element come first");
            if strides.map(|stride| stride.wrapping_mul(*size as i64)) == [from.stride, to.stride] {
                *size *= from.size;
            } else {
                axes.push((from.size, [from.stride, to.stride]));
            }
        }
        let (run, _) = axes.remove(0);
        if axes.is_empty() {
            axes.push((1, [run as i64; 2]));
        }
        Self { starts: [source.offset() as i64, destination.offset() as i64], run, axes }
    }

    /// The same walk with one side's offsets counted from `by` bytes further on.
    pub(super) fn rebased(&self, side: usize, by: u64) -> Self {
        let mut starts = self.starts;
        starts[side] -= by as i64;
        Self { starts, run: self.run, axes: self.axes.clone() }
    }

    /// All the bytes that are copied.
    pub(super) fn bytes(&self) -> u64 {
        self.run * self.axes.iter().map(|&(size, _)| size).product::<u64>()
    }

    /// Whether a copy engine does it well: a few lines, each going forward in runs that are long or few.
    pub(super) fn suits_copy_engine(&self) -> bool {
        let (count, pitches) = self.axes[0];
        let lines = self.bytes() / (self.run * count);
        lines <= 16 && pitches.iter().all(|&pitch| pitch >= self.run as i64) && (self.run >= 64 || count <= 256)
    }

    /// The lines that make up a range of the walk's bytes.
    pub(super) fn lines(&self, mut range: Range<u64>) -> impl Iterator<Item = Line> {
        let (line_runs, pitches) = self.axes[0];
        std::iter::from_fn(move || {
            let left = range.end.checked_sub(range.start).filter(|&left| left > 0)?;
            let (run_index, skipped) = (range.start / self.run, range.start % self.run);
            let (mut starts, mut rest) = (self.starts.map(|start| start + skipped as i64), run_index);
            for &(size, strides) in &self.axes {
                starts = [0, 1].map(|side| starts[side] + (rest % size) as i64 * strides[side]);
                rest /= size;
            }
            let (bytes, count) = match skipped == 0 && left >= self.run {
                true => (self.run, (left / self.run).min(line_runs - run_index % line_runs)),
                false => (left.min(self.run - skipped), 1),
            };
            range.start += bytes * count;
            Some(Line { starts, pitches, bytes, count })
        })
    }
}

/// A range in pieces of `len`, but for the last.
pub(super) fn piece(range: &Range<u64>, len: u64, index: usize) -> Range<u64> {
    let start = range.start + index as u64 * len;
    start..range.end.min(start + len)
}

pub(super) fn piece_count(range: &Range<u64>, len: u64) -> usize {
    (range.end - range.start).div_ceil(len) as usize
}
