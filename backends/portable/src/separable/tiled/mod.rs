//! Short filters, unrolled in one kernel.
//!
//! Each thread loads a narrow strip of the source into registers, filters it downward and leaves the result in shared
//! memory. After a barrier the threads share out that tile anew, in longer runs, and filter along its rows.

mod sides;

use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Extent, Format, Run, Sink, Span};
use umat_hal_kernel::{Argument, Grid, I32, Launch, Shared, U32, barrier, kernel, per_pixel, thread_id, workgroup_id};

use super::{Filter, Pass};

/// Beyond this, a strip no longer fits in registers.
const MAX_RADIUS: usize = 15;

/// What `read_after` may touch past the tile's last row, in words.
const SLACK: usize = 16;

/// How a workgroup covers its tile. Widths are in pixels.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Shape {
    /// The format between the passes.
    between: Format,
    /// The width and height of one thread's strip.
    strip: [usize; 2],
    /// The strips along and down the tile, and so the workgroup's size.
    strips: [usize; 2],
    /// The most that the sink's lead moves a row's runs to the left.
    longest_lead: usize,
    /// The columns that the tile holds to the left of those that it stands for.
    margin: usize,
    /// The width of a run in the second pass.
    run: usize,
    /// The runs in a row of the tile.
    runs: usize,
}

impl Shape {
    /// `None` if the filter is too long, or the device too small.
    pub fn choose<P: Pass>(
        filter: &Filter<P>,
        source: &impl Accessor,
        sink: &impl Sink,
        device: &DeviceInfo,
    ) -> Option<Self> {
        let radius = filter.across.radius();
        if radius.max(filter.down.radius()) > MAX_RADIUS {
            return None;
        }
        let between = filter.down.format(source.format());
        let fills =
            |&pixels: &usize| source.format().packs(pixels) && between.packs(pixels) && pixels * between.bytes() > 8;
        let strip_width = [1, 2, 4, 8, 16].into_iter().find(fills)?;
        let run = per_pixel::run_length([sink.widest()].into_iter()).max(strip_width);
        let longest_lead = sink.lead(I32::new(0), I32::new(0), run).map_or(0, |_| run - 1);
        let margin = (radius + longest_lead).next_multiple_of(strip_width);
        // A squarer tile reads fewer rows twice, as long as its margins stay a small part of it.
        let strips = if 64 * strip_width >= 8 * (margin + radius) { [64, 2] } else { [128, 1] };
        let runs = (strips[0] * strip_width - margin - radius) / run;
        let shapes =
            [8, 4].map(|rows| Self { between, strip: [strip_width, rows], strips, longest_lead, margin, run, runs });
        shapes.into_iter().find(|shape| 4 * shape.shared_words() <= device.shared_memory_bytes as usize)
    }

    /// The columns and rows that a tile stands for.
    fn size(&self) -> [usize; 2] {
        [self.runs * self.run, self.strips[1] * self.strip[1]]
    }

    fn words(&self, pixels: usize) -> usize {
        pixels * self.between.bytes() / 4
    }

    /// Those that a tile holds.
    fn columns(&self) -> usize {
        self.strips[0] * self.strip[0]
    }

    fn threads(&self) -> u32 {
        (self.strips[0] * self.strips[1]) as u32
    }

    fn pitch(&self) -> usize {
        self.words(self.columns())
    }

    fn shared_words(&self) -> usize {
        self.size()[1] * self.pitch() + SLACK
    }
}

/// Filters `source` into `sink`. The three numbers are the columns, rows and images of both.
pub fn launch<P: Pass>(
    filter: Filter<P>,
    shape: Shape,
    source: Bordered<impl Accessor>,
    sink: impl Sink,
    [width, height, images]: [u64; 3],
    device: &DeviceInfo,
) -> Result<Launch> {
    let [columns, rows] = shape.size().map(|side| side as u64);
    let groups = [(width + shape.longest_lead as u64).div_ceil(columns), height.div_ceil(rows), images];
    let grid = Grid::groups(groups, [shape.strips[0] as u32, shape.strips[1] as u32, 1]);
    let Filter { down, across } = filter;
    let clips = shape.longest_lead > 0 || !width.is_multiple_of(shape.run as u64);
    let is_ragged = !width.is_multiple_of(shape.strip[0] as u64);
    let sides = if source.wraps() { Sides::Read } else { Sides::Copied { is_ragged } };
    Launch::new(separable, Separable { source, sink, down, across, shape, sides, clips }, grid, device)
}

/// Where a tile's columns beyond the image come from. Only a border that wraps cannot be copied.
#[derive(Argument, Clone, Copy)]
enum Sides {
    Read,
    /// A strip that would pass a ragged image's right edge is moved back inside, and copied too.
    Copied {
        is_ragged: bool,
    },
}

#[derive(Argument)]
struct Separable<P: Pass, A: Accessor, S> {
    source: Bordered<A>,
    sink: S,
    down: P,
    across: P,
    shape: Shape,
    sides: Sides,
    /// Whether a run may pass an edge of the sink.
    clips: bool,
}

#[kernel]
fn separable<P: Pass, A: Accessor, S: Sink>(filter: &Separable<P, A, S>) {
    let ([column, row, n], [width, height]) = (workgroup_id().map(U32::cast::<i32>), filter.shape.size());
    let corner = Span::aligned(n, row * height as i32, column * width as i32, filter.shape.run);
    let tile = Shared::new(filter.shape.shared_words());
    filter.fill(tile, corner);
    barrier();
    if let Sides::Copied { .. } = filter.sides {
        filter.copy_sides(tile, corner);
    }
    filter.drain(tile, corner);
}

#[kernel]
impl<P: Pass, A: Accessor, S: Sink> Separable<P, A, S> {
    /// Filters this thread's strip down into the tile.
    fn fill(&self, tile: Shared<u32>, Span { n, y: top, x: left, .. }: Span) {
        let (shape, [column, band, _]) = (&self.shape, thread_id());
        let ([width, height], radius) = (shape.strip, self.down.radius());
        let row = band * height as u32;
        let (y, x) = (top + row.cast::<i32>(), left + (column * width as u32).cast::<i32>() - shape.margin as i32);
        let right = self.source.width(n).min(left + shape.size()[0] as i32) + self.across.radius() as i32;
        let is_needed = match self.sides {
            Sides::Read => x < right,
            Sides::Copied { .. } => (x >= 0) & (x < right.min(self.source.width(n))),
        };
        if (y < self.source.height(n)) & is_needed {
            let (top, rows) = (Span::aligned(n, y - radius as i32, x, width), height + 2 * radius);
            let moved = Span::new(n, top.y, x.min(self.source.width(n) - width as i32), width);
            let rows = match self.sides {
                Sides::Read => self.source.read_rows(top, rows),
                Sides::Copied { is_ragged } => {
                    self.source.read_around([top, moved][usize::from(is_ragged)], rows, [0, 0])
                }
            };
            let strip = tile.words(row * shape.pitch() as u32 + column * shape.words(width) as u32, shape.words(width));
            for (row, taps) in rows.windows(2 * radius + 1).enumerate() {
                strip.skip(row * shape.pitch()).write(&self.down.apply_centred(taps).words());
            }
        }
    }

    /// Filters this thread's share of the tile's runs across into the sink.
    fn drain(&self, tile: Shared<u32>, corner: Span) {
        let (shape, [column, band, _], n) = (&self.shape, thread_id(), corner.n);
        let (first, count) = (band * shape.strips[0] as u32 + column, (shape.runs * shape.size()[1]) as u32);
        for index in (first..count).step_by(shape.threads()) {
            let (row, run) = (index / shape.runs as u32, index % shape.runs as u32);
            let (y, x) = (corner.y + row.cast::<i32>(), corner.x + (run * shape.run as u32).cast::<i32>());
            let lead = self.sink.lead(n, y, shape.run);
            let span = match lead {
                Some(lead) => Span { led: true, ..Span::new(n, y, x - lead, shape.run) },
                None => Span { y, x, ..corner },
            };
            if (y < self.sink.height(n)) & (span.x < self.sink.width(n)) {
                let start = row * shape.pitch() as u32 + run * shape.words(shape.run) as u32;
                let run = self.across.apply_centred(&self.taps(tile, start, lead));
                if self.clips { self.sink.write_clipped(span, run.clone()) } else { self.sink.write(span, run.clone()) }
            }
        }
    }

    /// The taps of the run whose margin, but for its `lead`, begins at word `start` of the tile.
    fn taps(&self, tile: Shared<u32>, start: U32, lead: Option<I32>) -> Vec<Run> {
        let (shape, radius) = (&self.shape, self.across.radius());
        let (position, skipped) = (tile.words(start, shape.words(shape.run)), shape.margin - radius);
        let covering = |pixels: usize| shape.words((pixels + shape.run + 2 * radius).next_multiple_of(shape.strip[0]));
        let (words, first) = match lead {
            Some(lead) => {
                let bytes = (skipped as i32 - lead).cast::<u32>() * shape.between.bytes() as u32;
                (position.read_after(bytes, shape.between.bytes(), covering(0)), 0)
            }
            None => (position.read(covering(skipped)), skipped),
        };
        let pixels = Run::from_words(shape.between, &words);
        (first..=first + 2 * radius).map(|tap| pixels.slice(tap..tap + shape.run)).collect()
    }
}
