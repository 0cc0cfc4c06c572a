//! Copies that a device's copy engine makes.

use std::ops::Range;

use umat_hal_api::abi::{SizedStruct, umat_hal_copy, umat_hal_rows};
use umat_hal_api::{Access, Result};

use super::walk::Walk;
use crate::memory::Block;
use crate::stream::{Stamp, Timeline};

/// Queues a range of a walk from the first block to the second.
///
/// # Safety
/// That range lies in the blocks, and its two sides do not overlap. The caller has claimed the blocks.
pub(super) unsafe fn submit(
    timeline: &'static Timeline,
    walk: &Walk,
    range: Range<u64>,
    blocks: [&Block; 2],
) -> Result<Stamp> {
    timeline.submit(&[(blocks[0], Access::Read), (blocks[1], Access::Write)], |queue| {
        for line in walk.lines(range) {
            // The ABI's rows go forward and apart. Any others are copied one at a time.
            let is_regular = line.pitches.iter().all(|&pitch| pitch >= line.bytes as i64);
            let (copies, rows) = if is_regular { (1, line.count) } else { (line.count as i64, 1) };
            for index in 0..copies {
                let [source, destination] = [0, 1].map(|side| umat_hal_rows {
                    buffer: blocks[side].buffer.handle(),
                    offset: (line.starts[side] + index * line.pitches[side]) as u64,
                    pitch: if rows == 1 { line.bytes } else { line.pitches[side] as u64 },
                });
                let copy = umat_hal_copy { source, destination, row_bytes: line.bytes, rows, ..SizedStruct::empty() };
                // SAFETY: the caller's promise; `submit` orders the blocks and its stamps keep them.
                unsafe { queue.copy(&copy) }?;
            }
        }
        Ok(())
    })
}
