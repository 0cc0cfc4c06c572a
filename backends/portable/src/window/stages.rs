//! Filters of several launches, each of which stores an accessor.

use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Extent, Format, Image, Run, Sink, Span};
use umat_hal_kernel::{Argument, Grid, I32, Launch, Plan, kernel};

use crate::blocks::own_span;
use crate::scratch::scratch;

pub(crate) const THREADS: [u32; 3] = [32, 4, 1];

/// Pixels that are whole words in every format. Stages read at multiples of it.
pub const GROUP: usize = 4;

/// The pixels along a row that one thread makes.
pub(crate) fn run_length(format: Format) -> usize {
    if format.channels == 1 && format.bytes() <= 2 { 2 * GROUP } else { GROUP }
}

/// A plan in the making. The accessors that it stores may be read up to a run past their right edge.
pub struct Stages<'a> {
    pub plan: Plan,
    /// The columns, rows and images of the result.
    size: [u64; 3],
    pixels: usize,
    device: &'a DeviceInfo,
}

impl<'a> Stages<'a> {
    /// For a filter whose source has this format.
    pub fn new(format: Format, size: [u64; 3], device: &'a DeviceInfo) -> Self {
        Self { plan: Plan::default(), size, pixels: run_length(format), device }
    }

    /// Stores `source` in scratch, with these margins to the left and right and above and below.
    ///
    /// The right margin is counted from the end of the last run.
    pub fn store(
        &mut self,
        source: impl Accessor,
        [[left, right], [above, below]]: [[usize; 2]; 2],
    ) -> Result<Moved<Image>> {
        let ([width, height, images], format, left) = (self.size, source.format(), left.next_multiple_of(GROUP));
        let width = width.next_multiple_of(self.pixels as u64) + (left + right) as u64;
        let size = [width, height + (above + below) as u64, images];
        let image = scratch(format, size, &mut self.plan)?;
        self.launch(Moved::new(source, [-(left as i32), -(above as i32)]), image.clone(), size)?;
        Ok(Moved::new(image, [left as i32, above as i32]))
    }

    /// Stores `source` in scratch, with no margins and its own width.
    pub fn store_image(&mut self, source: impl Accessor) -> Result<Image> {
        let image = scratch(source.format(), self.size, &mut self.plan)?;
        self.launch(source, image.clone(), self.size)?;
        Ok(image)
    }

    /// Stores `source` in `sink`.
    pub fn finish(mut self, source: impl Accessor, sink: impl Sink) -> Result<Plan> {
        self.launch(source, sink, self.size)?;
        Ok(self.plan)
    }

    fn launch(&mut self, source: impl Accessor, sink: impl Sink, [width, height, images]: [u64; 3]) -> Result<()> {
        let grid = Grid::covering([width.div_ceil(self.pixels as u64), height, images], THREADS);
        self.plan.launches.push(Launch::new(stage, Stage { source, sink, pixels: self.pixels }, grid, self.device)?);
        Ok(())
    }
}

#[derive(Argument)]
struct Stage<A, S> {
    source: A,
    sink: S,
    pixels: usize,
}

#[kernel]
fn stage<A: Accessor, S: Sink>(Stage { source, sink, pixels }: &Stage<A, S>) {
    let span = own_span(*pixels, 1);
    if (span.x < sink.width(span.n)) & (span.y < sink.height(span.n)) {
        sink.write_clipped(span, source.read(span));
    }
}

/// An accessor whose origin is at another's column and row `by`. The column is a multiple of [`GROUP`].
#[derive(Argument)]
pub struct Moved<A> {
    inner: A,
    by: [I32; 2],
}

impl<A> Moved<A> {
    fn new(inner: A, by: [i32; 2]) -> Self {
        Self { inner, by: by.map(I32::new) }
    }
}

impl<A: Accessor> Extent for Moved<A> {
    fn format(&self) -> Format {
        self.inner.format()
    }

    umat_hal_kernel::sizes_of!(self => self.inner);
}

impl<A: Accessor> Accessor for Moved<A> {
    fn read(&self, span: Span) -> Run {
        self.inner.read(Span {
            x: span.x + self.by[0],
            y: span.y + self.by[1],
            multiple: span.multiple.min(GROUP),
            ..span
        })
    }
}
