//! Shares an image's pixels among a few workgroups, whose threads each loop over many runs.

use umat_hal_api::ops::reduction::{Lines, Walk};
use umat_hal_api::{DeviceInfo, Error, Result};
use umat_hal_kernel::access::{Accessor, Image, Run, Span, View};
use umat_hal_kernel::workgroup::{lane, lanes};
use umat_hal_kernel::{Argument, Bool, Grid, Operand, Traced, U32, kernel, per_pixel, workgroup_id};

/// Enough to hide the latency of memory. More would only leave more states to merge.
const THREADS_PER_UNIT: u64 = 1024;

/// For a device that does not say how many compute units it has.
const USUAL_UNITS: u64 = 32;

/// The most runs for one thread.
const MOST_TURNS: u64 = 2048;

/// The same pixels of each source.
pub struct Piece {
    pub span: Span,
    pub runs: Vec<Run>,
    /// Whether each pixel is selected, if there is a mask.
    pub selected: Option<Vec<Bool>>,
    /// The first pixel's row-major index in its part.
    pub position: U32,
}

/// The workgroups along x share a part, and those along y count the parts.
#[derive(Argument)]
pub struct Sweep {
    sources: Vec<Box<dyn Accessor>>,
    mask: Option<Image>,
    /// The pixels in a run.
    run: usize,
    /// A part's consecutive images, its runs, and the runs in a row and in a workgroup's share.
    images: U32,
    runs: U32,
    runs_in_row: U32,
    runs_in_share: U32,
}

/// A sweep, and the workgroups that carry it out.
pub struct Shares {
    pub sweep: Sweep,
    /// The workgroups for each part.
    pub count: u64,
    pub parts: u64,
    pub grid: Grid,
}

/// An operand of a reduction.
pub fn view(Lines { input, dtype, offset, axes, channels }: &Lines) -> View {
    View { operand: Operand::Input(*input), dtype: *dtype, offset: *offset, axes: axes.clone(), channels: *channels }
}

impl Shares {
    /// Over the operands of a reduction, in workgroups of `threads`.
    pub fn of(walk: &Walk, threads: u32, device: &DeviceInfo) -> Result<Self> {
        let boxed = |lines| Ok(Box::new(Image::new(&view(lines))?) as Box<dyn Accessor>);
        let sources = walk.sources.iter().map(boxed).collect::<Result<_>>()?;
        let mask = walk.mask.as_ref().map(|mask| Image::new(&view(mask))).transpose()?;
        Self::new(sources, mask, view(&walk.sources[0]).size(), walk.parts, threads, device)
    }

    /// Over any accessors of these columns, rows and images, of which each part has equally many.
    pub fn new(
        sources: Vec<Box<dyn Accessor>>,
        mask: Option<Image>,
        [width, height, images]: [u64; 3],
        parts: u64,
        threads: u32,
        device: &DeviceInfo,
    ) -> Result<Self> {
        let run = per_pixel::run_length([sources[0].format()].into_iter()).max(if mask.is_some() { 4 } else { 1 });
        let (runs_in_row, images) = (width.div_ceil(run as u64), images / parts);
        let runs = runs_in_row * height * images;
        if runs > 1 << 31 {
            return Err(Error::unsupported(format!("{runs} runs of pixels are too many for one launch")));
        }
        let units = if device.compute_units == 0 { USUAL_UNITS } else { device.compute_units.into() };
        let shares = (units * THREADS_PER_UNIT / u64::from(threads) / parts).max(1);
        let runs_in_share = u64::from(threads) * runs.div_ceil(shares * u64::from(threads)).min(MOST_TURNS);
        let count = runs.div_ceil(runs_in_share);
        let [images, runs, runs_in_row, runs_in_share] =
            [images, runs, runs_in_row, runs_in_share].map(|count| U32::new(count as u32));
        let sweep = Sweep { sources, mask, run, images, runs, runs_in_row, runs_in_share };
        Ok(Self { sweep, count, parts, grid: Grid::groups([count, parts, 1], [threads, 1, 1]) })
    }
}

#[kernel]
impl Sweep {
    /// The workgroup's part.
    pub fn part() -> U32 {
        workgroup_id()[1]
    }

    /// Gives `add` this thread's pieces, in row-major order.
    pub fn fold<S: Traced + Clone>(&self, mut state: S, add: impl Fn(S, &Piece) -> S) -> S {
        let (first, source) = (workgroup_id()[0] * self.runs_in_share, &self.sources[0]);
        let (width, height) = (source.width(0.into()), source.height(0.into()).cast::<u32>());
        for run in (first + lane()..self.runs.min(first + self.runs_in_share)).step_by(lanes()) {
            // Gapless tensors are one row, and need no division.
            let (mut image, mut line, mut column) = (0u32, 0u32, run);
            if run >= self.runs_in_row {
                line = run / self.runs_in_row;
                column -= line * self.runs_in_row;
                if line >= height {
                    image = line / height;
                }
            }
            let (n, y) = ((Self::part() * self.images + image).cast::<i32>(), (line - image * height).cast::<i32>());
            let (x, before) = ((column * self.run as u32).cast::<i32>(), line * width.cast::<u32>());
            if x + self.run as i32 <= width {
                state = add(state.clone(), &self.piece(Span::aligned(n, y, x, self.run), before));
            } else {
                for x in x..width {
                    state = add(state.clone(), &self.piece(Span::new(n, y, x, 1), before));
                }
            }
        }
        state
    }

    fn piece(&self, span: Span, pixels_before_row: U32) -> Piece {
        let flags = |mask: &Image| mask.read(span).values::<u32>().into_iter().map(|flag| flag != 0).collect();
        Piece {
            span,
            runs: self.sources.iter().map(|source| source.read(span)).collect(),
            selected: self.mask.as_ref().map(flags),
            position: pixels_before_row + span.x.cast::<u32>(),
        }
    }
}
