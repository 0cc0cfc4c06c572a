//! `clahe`: a histogram of each tile, a workgroup that makes each a table, and a per-pixel blend of four tables.

use umat_hal_api::ops::Border;
use umat_hal_api::ops::clahe::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Extent, Format, Image, Run, Sink, Span, Tensor, View};
use umat_hal_kernel::workgroup::{self, lane};
use umat_hal_kernel::{Argument, F32, Grid, I32, Launch, Operand, Pixel, Plan, U32, kernel, per_pixel, workgroup_id};

use crate::reduction::histogram::{self, Levels};
use crate::reduction::{Shares, THREADS};

/// The pixels that a thread blends.
const RUN: usize = 4;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (params @ Params { levels, tiles, tile, cap, .. }, mut plan) = (Params::new(request)?, Plan::default());
    let view = View::pixels(Operand::Input(0), request.input(0)?)?;
    let (source, size) = (Image::new(&view)?, view.size());
    let (tiles_in_image, counts_of) =
        (u64::from(tiles[0] * tiles[1]), |counts: [u32; 2]| counts.map(|count| I32::new(count as i32)));
    let all_tiles = size[2] * tiles_in_image;

    let padded = Tiles {
        source: Bordered::new(source.clone(), Border::Reflect101),
        tiles: counts_of(tiles),
        tile: counts_of(tile),
    };
    let extent = [tile[0].into(), tile[1].into(), all_tiles];
    let shares = Shares::new(vec![Box::new(padded)], None, extent, all_tiles, histogram::threads(device), device)?;
    let counts = histogram::count(&mut plan, shares, Levels, levels, device)?;

    let tables = plan.reserve(view.dtype, &[all_tiles, levels.into()])?;
    let tables = Image::new(&View::elements(Operand::Scratch, &tables))?;
    let arguments =
        Tabulate { counts, tables: tables.clone(), levels, cap: cap.into(), scale: params.table_scale().into() };
    plan.launches.push(Launch::new(tabulate, arguments, Grid::groups([all_tiles, 1, 1], [THREADS, 1, 1]), device)?);

    let blend = Blend { source, tables, tiles: counts_of(tiles), steps: tile.map(|side| F32::new(1.0 / side as f32)) };
    plan.launches.push(per_pixel::launch(
        blend,
        Image::of(Operand::Output(0), &request.outputs[0])?,
        size,
        RUN,
        device,
    )?);
    Ok(plan)
}

/// Each tile of each image as an image of its own. Pairs are across and then down.
#[derive(Argument)]
struct Tiles<A> {
    source: A,
    tiles: [I32; 2],
    tile: [I32; 2],
}

impl<A: Accessor> Extent for Tiles<A> {
    fn format(&self) -> Format {
        self.source.format()
    }

    fn batches(&self) -> I32 {
        self.source.batches() * self.tiles[0] * self.tiles[1]
    }

    fn height(&self, _: I32) -> I32 {
        self.tile[1]
    }

    fn width(&self, _: I32) -> I32 {
        self.tile[0]
    }
}

impl<A: Accessor> Accessor for Tiles<A> {
    fn read(&self, Span { n, y, x, pixels, .. }: Span) -> Run {
        let ([across, down], [width, height]) = (self.tiles, self.tile);
        let (row, column) = (n / across, n % across);
        self.source.read(Span::new(row / down, row % down * height + y, column * width + x, pixels))
    }
}

#[derive(Argument)]
struct Tabulate {
    counts: Tensor<u32>,
    /// A row for each tile.
    tables: Image,
    levels: u32,
    cap: U32,
    scale: F32,
}

#[kernel]
fn tabulate(Tabulate { counts, tables, levels, cap, scale }: &Tabulate) {
    let (tile, add) = (workgroup_id()[0], |one: &U32, other: &U32| *one + *other);
    let mut excess = U32::new(0);
    for level in (lane()..*levels).step_by(THREADS) {
        excess += counts[[tile, level]].max(*cap) - *cap;
    }
    let excess = workgroup::reduce(excess, add);
    let (rest, mut below) = (excess % *levels, U32::new(0));
    let spacing = *levels / rest.max(1u32);
    for first in (U32::new(0)..*levels).step_by(THREADS) {
        let level = first + lane();
        let gets_one = (level % spacing == 0) & (level / spacing < rest);
        let count = counts[[tile, level]].min(*cap) + excess / *levels + gets_one.cast::<u32>();
        let scan = workgroup::scan(count, U32::new(0), add);
        let mapped = (below + scan.before + count).cast::<f32>() * *scale;
        tables.put(0.into(), tile.cast(), level.cast(), Pixel::<f32>::splat(mapped, 1));
        below += scan.total;
    }
}

/// The result, as an accessor.
#[derive(Argument)]
struct Blend<A> {
    source: A,
    tables: Image,
    tiles: [I32; 2],
    /// The reciprocals of a tile's sides.
    steps: [F32; 2],
}

impl<A> Blend<A> {
    /// The two tiles around a position on an axis, and the second's weight.
    fn between(&self, axis: usize, position: I32) -> ([I32; 2], F32) {
        let coordinate = position.cast::<f32>() * self.steps[axis] - 0.5;
        let first = coordinate.floor();
        ([0, 1].map(|next| (first.cast::<i32>() + next).clamp(0, self.tiles[axis] - 1)), coordinate - first)
    }
}

impl<A: Accessor> Extent for Blend<A> {
    fn format(&self) -> Format {
        self.source.format()
    }

    umat_hal_kernel::sizes_of!(self => self.source);
}

impl<A: Accessor> Accessor for Blend<A> {
    fn read(&self, span: Span) -> Run {
        let (rows, down) = self.between(1, span.y);
        let mix = |[first, second]: [F32; 2], weight: F32| first * (1.0f32 - weight) + second * weight;
        let blend = |(pixel, level): (i32, I32)| {
            let (columns, across) = self.between(0, span.x + pixel);
            let mapped = |row: I32, column: I32| {
                self.tables.at::<f32>(0.into(), (span.n * self.tiles[1] + row) * self.tiles[0] + column, level)[0]
            };
            mix(rows.map(|row| mix(columns.map(|column| mapped(row, column)), across)), down)
        };
        Run::from_values(self.format(), &(0..).zip(self.source.read(span).values()).map(blend).collect::<Vec<_>>())
    }
}
