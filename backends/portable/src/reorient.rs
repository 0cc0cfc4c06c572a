//! `flip`, `rotate`, `transpose` and `to_layout`.

use umat_hal_api::Result;
use umat_hal_api::ops::reorient::Params;
use umat_hal_kernel::access::{Accessor, Border, Bordered, Flipped, Run, Sink, Span};
use umat_hal_kernel::{Argument, Launch};

use crate::bits;
use crate::blocks::Blocks;
use crate::copy_to::copy;
use crate::stage::{Call, Channels, Source, Stage, Sweep, Taps};

pub(crate) fn stage(call: &Call<'_>) -> Result<Stage> {
    let Params { reverses_rows, reverses_columns, transposes, .. } = Params::new(call)?;
    let [source, target] = call.ends()?.map(bits::view);
    if !(reverses_rows || reverses_columns || transposes) {
        return Ok(copy([source, target]));
    }
    let width = source.size()[0];
    let flip = move |source| Flipped::new(source, reverses_rows, reverses_columns).with_width(width);
    if !transposes {
        let build = move |mut sources: Vec<Source>, _: &mut _| Ok(flip(sources.remove(0)));
        return Ok(Stage::gather((vec![source], target), Channels::Alike, (Taps::ONE, Sweep::WIDEST), build));
    }
    // Each pixel is read once, but a costly source runs at about half its speed in these blocks.
    let taps = Taps { reads: 2.0, copies: 3.0, ..Taps::ONE };
    Ok(Stage::kernel([source, target], Channels::Alike, taps, move |source, sink, size, device| {
        let side = match sink.widest().bytes() {
            ..=3 => 8,
            4..=8 => 4,
            _ => 2,
        };
        // A warp is then 8 by 4 blocks, whose loads and stores both fill whole 32-byte sectors.
        let (blocks, grid) = Blocks::new([side; 2], [8, 16, 1], &sink, size, device);
        let multiple = if size[1].is_multiple_of(side as u64) { side } else { 1 };
        let source = Bordered::new(flip(source), Border::Replicate);
        Ok(Launch::new(transpose, Transposition { source, sink, blocks, multiple }, grid, device)?.into())
    }))
}

#[derive(Argument)]
struct Transposition<A: Accessor, S> {
    /// Only an image that is smaller than a block is read outside.
    source: Bordered<A>,
    sink: S,
    blocks: Blocks,
    /// What the top row of every block is a multiple of.
    multiple: usize,
}

/// Each thread turns a square block in its registers.
fn transpose<A: Accessor, S: Sink>(Transposition { source, sink, blocks, multiple }: &Transposition<A, S>) {
    blocks.fill(sink, |Span { n, y, x, pixels, .. }| {
        let columns = source.read_around(Span { multiple: *multiple, ..Span::new(n, x, y, pixels) }, pixels, [0, 0]);
        let row = |row| Run::concat(&columns.iter().map(|column| column.slice(row..row + 1)).collect::<Vec<_>>());
        (0..pixels).map(row).collect()
    });
}
