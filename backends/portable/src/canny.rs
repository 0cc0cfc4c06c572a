//! `canny`, in three launches: peaks as bitmaps, their components with the strong ones as seeds, and what reaches a seed.

use umat_hal_api::ops::Border;
use umat_hal_api::ops::canny::{Params, TANGENTS, sobel_weights};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Image, Run, Sink, Span, View};
use umat_hal_kernel::{Argument, Bool, Grid, I32, Launch, Operand, Plan, Traced, U32, global_id, kernel};

use crate::components::{Forest, SEED, WORD, lowest_bit, lowest_run};

/// The columns that a thread classifies, which make a byte of the bitmaps.
const WIDTH: usize = 8;

/// The rows that it goes down.
const ROWS: u32 = 8;

/// The columns that it reads on each side: whole words, and enough for a neighbour's largest aperture.
const MARGIN: usize = 4;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (Params { low, high, aperture, l2, .. }, mut plan) = (Params::new(request)?, Plan::default());
    let inputs = request.inputs.iter().flatten().enumerate();
    let sources =
        inputs.map(|(index, desc)| Ok(Bordered::new(Image::of(Operand::Input(index), desc)?, Border::Replicate)));
    let (sources, sink) =
        (sources.collect::<Result<Vec<_>>>()?, View::pixels(Operand::Output(0), &request.outputs[0])?);
    let size @ [width, height, images] = sink.size();
    let forest = Forest::new(&mut plan, size, 1, true)?;
    let threads = [width.next_multiple_of(WORD.into()) / WIDTH as u64, height.div_ceil(ROWS.into()), images];
    let peaks = Peaks { sources, forest: forest.clone(), aperture, l2, low: low.into(), high: high.into() };
    plan.launches = vec![
        Launch::new(find_peaks, peaks, Grid::covering(threads, [32, 4, 1]), device)?,
        forest.join(true, size, device)?,
        Launch::new(paint_edges, (forest, Image::new(&sink)?), Forest::grid(size), device)?,
    ];
    Ok(plan)
}

#[derive(Argument)]
struct Peaks<A: Accessor> {
    /// The image, or its two gradients.
    sources: Vec<A>,
    forest: Forest,
    aperture: usize,
    l2: bool,
    low: U32,
    high: U32,
}

#[derive(Traced, Clone, Copy, Default)]
struct Gradient {
    x: I32,
    y: I32,
    magnitude: U32,
}

/// A thread keeps the last few rows of pixels and of gradients in registers, and reads one more row in each step.
#[kernel]
fn find_peaks<A: Accessor>(peaks: &Peaks<A>) {
    let ([column, band, image], source) = (global_id(), &peaks.sources[0]);
    let (x, top, radius) = (column * WIDTH as u32, (band * ROWS).cast::<i32>(), peaks.aperture as i32 / 2);
    let corner = Span::aligned(image.cast(), top, x.cast(), WIDTH);
    if (top >= source.height(corner.n)) | (x >= peaks.forest.words() * WORD) {
        return;
    }
    let span = Span { x: corner.x - MARGIN as i32, pixels: WIDTH + 2 * MARGIN, multiple: MARGIN, ..corner };
    let blank = Run::from_words(source.format(), &vec![U32::new(0); span.pixels * source.format().bytes() / 4]);
    let mut pixels = vec![blank; peaks.aperture * peaks.sources.len()];
    let mut window = vec![[Gradient::default(); WIDTH + 2]; 3];
    // `y` is the row of the newest gradients.
    for y in top - 1 - 2 * radius..top + (ROWS as i32 + 1) {
        let newest = peaks.sources.iter().map(|source| source.read(Span { y: y + radius, ..span }));
        pixels = pixels[peaks.sources.len()..].iter().cloned().chain(newest).collect::<Vec<_>>();
        if y >= top - 1 {
            window = vec![window[1], window[2], peaks.gradients(&pixels, Span { y, ..corner })];
        }
        if y > top {
            peaks.classify(&window, image, (y - 1).cast(), x);
        }
    }
}

/// Those of a thread's columns, and of one more on each side.
type Gradients = [Gradient; WIDTH + 2];

#[kernel]
impl<A: Accessor> Peaks<A> {
    /// `pixels` are the rows of the aperture, or a row of each given gradient.
    fn gradients(&self, pixels: &[Run], Span { n, y, x, .. }: Span) -> Gradients {
        let (source, rows) = (&self.sources[0], pixels.iter().map(Run::values).collect::<Vec<Vec<I32>>>());
        std::array::from_fn(|column| {
            let in_channel = |channel: usize| {
                self.measure(derivatives(&rows, (column + MARGIN - 1) * source.channels() + channel, source.channels()))
            };
            let strongest = (1..source.channels()).map(in_channel).fold(in_channel(0), stronger);
            let within = |index: I32, size: I32| index.cast::<u32>() < size.cast::<u32>();
            let is_inside = within(y, source.height(n)) & within(x + (column as i32 - 1), source.width(n));
            Gradient { magnitude: is_inside.select(strongest.magnitude, 0u32), ..strongest }
        })
    }

    /// Plants the peaks of the window's middle row.
    fn classify(&self, window: &[Gradients], image: U32, y: U32, x: U32) {
        let peak = |column: usize| is_peak(window, column).select::<u32>(window[1][column + 1].magnitude, 0u32);
        let peaks: Vec<_> = (0..WIDTH).map(peak).collect();
        let above = |threshold: U32| {
            (0u32..).zip(&peaks).map(|(bit, &peak)| (peak > threshold).select::<u32>(1u32 << bit, 0u32)).sum()
        };
        self.forest.plant(image, y, x, above(self.low), above(self.high));
    }

    fn measure(&self, [x, y]: [I32; 2]) -> Gradient {
        let magnitude = if self.l2 { x * x + y * y } else { x.abs() + y.abs() };
        Gradient { x, y, magnitude: magnitude.cast() }
    }
}

/// Those along x and y at an element of the rows. Neighbours repeat each other's column sums, which are computed once.
fn derivatives(rows: &[Vec<I32>], element: usize, channels: usize) -> [I32; 2] {
    if let [dx, dy] = rows {
        return [dx[element], dy[element]];
    }
    let aperture = rows.len();
    let weigh = |differentiates: bool, tap: &dyn Fn(isize) -> I32| -> I32 {
        let weights = sobel_weights(aperture)[usize::from(differentiates)];
        let pair =
            |distance| if differentiates { tap(distance) - tap(-distance) } else { tap(distance) + tap(-distance) };
        let sides = (1..=aperture / 2).map(|distance| weights[distance] * pair(distance as isize));
        sides.chain((!differentiates).then(|| weights[0] * tap(0))).sum()
    };
    [true, false].map(|along_x| {
        let value = |down: isize, right: isize| {
            rows[(aperture / 2).wrapping_add_signed(down)][element.wrapping_add_signed(right * channels as isize)]
        };
        let sum = weigh(along_x, &|right| weigh(!along_x, &|down| value(down, right)));
        // Dividing by 16 rounds half to even.
        if aperture == 7 { (sum + 7 + (sum >> 4 & 1)) >> 4 } else { sum }
    })
}

#[kernel]
fn stronger(best: Gradient, next: Gradient) -> Gradient {
    let wins = next.magnitude > best.magnitude;
    Gradient {
        x: wins.select(next.x, best.x),
        y: wins.select(next.y, best.y),
        magnitude: best.magnitude.max(next.magnitude),
    }
}

/// Of the middle row's pixel whose left neighbour is at `column`.
#[kernel]
fn is_peak(window: &[Gradients], column: usize) -> Bool {
    let (own, at) = (window[1][column + 1], |row: usize, offset: usize| window[row][column + offset].magnitude);
    let (x, y, magnitude) = (own.x.abs().cast::<u32>(), own.y.abs().cast::<u32>() << 15, own.magnitude);
    let (is_level, is_upright) = (y < x * TANGENTS[0], y > x * TANGENTS[1]);
    let slanted: U32 = ((own.x ^ own.y) < 0).select(at(0, 2).max(at(2, 0)), at(0, 0).max(at(2, 2)));
    let before: U32 = is_level.select(at(1, 0), is_upright.select::<u32>(at(0, 1), slanted));
    let after: U32 = is_level.select(at(1, 2), is_upright.select::<u32>(at(2, 1), 0u32));
    (magnitude > before) & (magnitude >= after)
}

#[kernel]
fn paint_edges<S: Sink>((forest, sink): &(Forest, S)) {
    const RUN: u32 = 16;
    let place = forest.place();
    let runs = forest.runs(place);
    let (mut rest, mut edges) = (runs.bits, U32::new(0));
    while rest != 0 {
        let run = lowest_run(rest);
        if forest.root(forest.node_at(runs, lowest_bit(run))) == SEED {
            edges |= run;
        }
        rest ^= run;
    }
    for first in (0..WORD).step_by(RUN as usize) {
        // The product moves each of four bits to a byte of its own.
        let bytes = |word: u32| ((((edges >> (first + 4 * word)) & 15) * 0x0020_4081) & 0x0101_0101) * 255;
        let span = Span::aligned(place.image.cast(), place.y.cast(), (place.word * WORD + first).cast(), RUN as usize);
        sink.write_clipped(span, Run::from_words(sink.format(), &(0..RUN / 4).map(bytes).collect::<Vec<_>>()));
    }
}
