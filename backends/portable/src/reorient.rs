//! `flip`, `rotate`, `transpose` and `to_layout`.

use umat_hal_api::ops::reorient::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Flipped, Image, Run, Sink, Span, View};
use umat_hal_kernel::{Argument, Grid, Launch, Operand, Plan, U32, global_id, kernel, per_pixel};

use crate::bits;
use crate::copy_to::{is_planar, plan_pixels};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let Params { reverses_rows, reverses_columns, transposes, .. } = Params::new(request)?;
    let [source, target] = views(request)?;
    if !(reverses_rows || reverses_columns || transposes) {
        return plan_pixels(source, target, device);
    }
    let [source, target] = narrowed([source, target]);
    let flipped = Flipped::new(Image::new(&source)?, reverses_rows, reverses_columns).with_width(source.size()[0]);
    let (sink, size) = (Image::new(&target)?, target.size());
    if !transposes {
        let pixels = per_pixel::run_length([source.format()].into_iter());
        return Ok(per_pixel::launch(flipped, sink, size, pixels, device)?.into());
    }
    let side = match target.format().bytes() {
        ..=3 => 8,
        4..=8 => 4,
        _ => 2,
    };
    // A warp is then 8 by 4 blocks, whose loads and stores both fill whole 32-byte sectors.
    let grid = Grid::covering([size[0].div_ceil(side), size[1].div_ceil(side), size[2]], [8, 16, 1]);
    Ok(Launch::new(transpose, Transposition { source: flipped, sink, side: side as usize }, grid, device)?.into())
}

/// The pixels of the input and the output, as bits.
pub(crate) fn views(request: &Request<'_>) -> Result<[View; 2]> {
    Ok([bits::pixels(Operand::Input(0), request.input(0)?)?, bits::pixels(Operand::Output(0), &request.outputs[0])?])
}

/// Views of single channels, if that is how both lie or if a pixel has too many.
pub(crate) fn narrowed(views: [View; 2]) -> [View; 2] {
    if views[0].channels.size > 4 || views.iter().all(is_planar) { views.map(View::planes) } else { views }
}

#[derive(Argument)]
struct Transposition<A, S> {
    source: A,
    sink: S,
    side: usize,
}

/// Each thread turns a square block in its registers, so there is no shared memory and no barrier.
#[kernel]
fn transpose<A: Accessor, S: Sink>(Transposition { source, sink, side }: &Transposition<A, S>) {
    let [column, row, n] = global_id().map(U32::cast::<i32>);
    let (x, y) = (column * *side as i32, row * *side as i32);
    let (right, bottom) = (x + *side as i32, y + *side as i32);
    if (right <= sink.width(n)) & (bottom <= sink.height(n)) {
        let columns = source.read_rows(Span::aligned(n, x, y, *side), *side);
        for row in 0..*side {
            let pixels: Vec<_> = columns.iter().map(|column| column.slice(row..row + 1)).collect();
            sink.write(Span::aligned(n, y, x, *side).below(row), Run::concat(&pixels));
        }
    } else {
        for y in y..bottom.min(sink.height(n)) {
            for x in x..right.min(sink.width(n)) {
                sink.write(Span::new(n, y, x, 1), source.read(Span::new(n, x, y, 1)));
            }
        }
    }
}
