//! Small windows, unrolled in registers.
//!
//! Each thread loads a block of pixels with the margins that its windows need, all at once, and makes the whole block.
//! Neighbouring threads meet in the cache, so reading takes no shared memory and no barrier. The tracer computes once
//! whatever overlapping windows have in common.

use umat_hal_api::ops::window::Window;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Extent, Run, Sink, Span};
use umat_hal_kernel::{Argument, Launch};

use super::stages::{THREADS, run_length};
use crate::blocks::Blocks;
use crate::stage::Taps;

/// The arithmetic of a block.
pub trait Stencil: Argument {
    /// The rows of a block. More share more work, and take more registers.
    fn rows(&self) -> usize;
    /// The block's rows. `lines` has, for each source row that they need, the tap of each of the window's columns.
    fn apply(&self, lines: &[Vec<Run>]) -> Vec<Run>;
}

/// Whether a window is small enough.
pub fn fits(window: &Window) -> bool {
    window.size.iter().all(|&side| side <= 5)
}

/// How a block of about four by four reads its source.
pub(crate) fn taps(window: &Window) -> Taps {
    let reads = window.size.map(|side| (side + 3) as f64 / 4.0).iter().product();
    Taps { reads, copies: 2.0 * reads, ..Taps::ONE }
}

/// Filters `source` into `sink`. `size` is the columns, rows and images of both.
pub fn launch(
    stencil: impl Stencil,
    window: Window,
    source: Bordered<impl Accessor>,
    sink: impl Sink,
    size: [u64; 3],
    device: &DeviceInfo,
) -> Result<Launch> {
    let shape = [run_length(source.format()), stencil.rows()];
    let (blocks, grid) = Blocks::new(shape, THREADS, &sink, size, device);
    let reach = [0, 1].map(|axis| window.reach(axis));
    Launch::new(block, Block { source, sink, stencil, blocks, reach }, grid, device)
}

#[derive(Argument)]
struct Block<T, A: Accessor, S> {
    source: Bordered<A>,
    sink: S,
    stencil: T,
    blocks: Blocks,
    reach: [[usize; 2]; 2],
}

fn block<T: Stencil, A: Accessor, S: Sink>(arguments: &Block<T, A, S>) {
    let &Block { ref source, ref sink, ref stencil, blocks, reach } = arguments;
    let [[left, right], [above, below]] = reach;
    blocks.fill(sink, |span| {
        let top = Span { y: span.y - above as i32, ..span };
        let lines = source.read_around(top, above + stencil.rows() + below, [left, right]);
        let taps = |line: &Run| (0..=left + right).map(|first| line.slice(first..first + span.pixels)).collect();
        stencil.apply(&lines.iter().map(taps).collect::<Vec<_>>())
    });
}
