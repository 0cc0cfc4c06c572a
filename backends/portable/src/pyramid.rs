//! `pyr_down` and `pyr_up`, as members of the [`resampling`] family. Halving bytes has a kernel of its own.

use umat_hal_api::ops::pyramid;
use umat_hal_api::{DType, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Extent, Format, Run, Sink, Span};
use umat_hal_kernel::{Argument, Launch, U32};

use crate::blocks::Blocks;
use crate::resampling;
use crate::stage::{Call, Channels, Stage, Taps};
use crate::window::stages::{THREADS, run_length};
use crate::window::widen_bytes;

/// The rows of a thread's block.
const ROWS: usize = 4;

pub(crate) fn stage(call: &Call<'_>) -> Result<Stage> {
    let views = call.ends()?;
    let Some(border) = pyramid::border(call.attributes).filter(|_| views[0].dtype == DType::U8) else {
        return Ok(resampling::stage(pyramid::resampling(call)?, views));
    };
    let excess = (2 * views[1].size()[0]).saturating_sub(views[0].size()[0]) as usize;
    let taps = Taps { reads: 7.5, copies: 12.0, ..Taps::ONE };
    Ok(Stage::kernel(views, Channels::Alike, taps, move |source, sink, size, device| {
        let (blocks, grid) = Blocks::new([run_length(source.format()), ROWS], THREADS, &sink, size, device);
        let halving = Halving { source: Bordered::new(source, border), sink, blocks, excess };
        Ok(Launch::new(halve, halving, grid, device)?.into())
    }))
}

#[derive(Argument)]
struct Halving<A: Accessor, S> {
    source: Bordered<A>,
    sink: S,
    blocks: Blocks,
    /// The columns that the source lacks to be twice as wide as the sink.
    excess: usize,
}

/// All sums fit in 16 bits, so each word holds two.
fn halve<A: Accessor, S: Sink>(Halving { source, sink, blocks, excess }: &Halving<A, S>) {
    blocks.fill(sink, |span| {
        let pixels = 2 * span.pixels - excess;
        let top = Span { y: span.y * 2 - 2, x: span.x * 2, pixels, multiple: 2 * span.multiple, ..span };
        let across = |line: &Run| {
            let tap =
                |first| (0..span.pixels).map(|index| first + 2 * index).map(|at| line.slice(at..at + 1)).collect();
            binomial(&Vec::from_iter((0..5).map(tap).map(|tap: Vec<_>| widen_bytes(&Run::concat(&tap)).words())))
        };
        let lines = source.read_around(top, 2 * ROWS + 3, [2, 1 + excess]);
        let lines: Vec<_> = lines.iter().map(across).collect();
        lines.windows(5).step_by(2).map(|lines| rounded(&binomial(lines), source.format())).collect()
    });
}

fn binomial(taps: &[Vec<U32>]) -> Vec<U32> {
    let sum = |at: usize| taps[0][at] + taps[4][at] + (taps[1][at] + taps[3][at]) * 4 + taps[2][at] * 6;
    (0..taps[0].len()).map(sum).collect()
}

/// The halves of words, divided by 256.
fn rounded(sums: &[U32], format: Format) -> Run {
    let bytes = |&[low, high]: &[U32; 2]| (low + 0x0080_0080).permute(high + 0x0080_0080, 0x7531);
    Run::from_words(format, &Vec::from_iter(sums.as_chunks().0.iter().map(bytes)))
}
