//! `canny`, in three launches: peaks as bitmaps, their components with the strong ones as seeds, and what reaches a seed.

use umat_hal_api::ops::Border;
use umat_hal_api::ops::canny::{Params, TANGENTS, sobel_weights};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Extent, Image, Run, Sink, Span, View};
use umat_hal_kernel::{Argument, Bool, Grid, I32, Launch, Operand, Plan, U32, global_id, kernel};

use crate::components::{Forest, SEED, WORD, lowest_bit, lowest_run};

/// The columns that a thread classifies, which make a byte of the bitmaps.
const WIDTH: usize = 8;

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
    // A taller block shares more of its gradients, but must fit in registers.
    let rows = if sources[0].channels() == 1 && aperture <= 3 { 4 } else { 2 };
    let threads = [width.next_multiple_of(WORD.into()) / WIDTH as u64, height.div_ceil(rows as u64), images];
    let peaks = Peaks { sources, forest: forest.clone(), aperture, l2, rows, low: low.into(), high: high.into() };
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
    /// The rows that a thread classifies.
    rows: usize,
    low: U32,
    high: U32,
}

#[derive(Clone, Copy)]
struct Gradient {
    x: I32,
    y: I32,
    magnitude: U32,
}

#[kernel]
fn find_peaks<A: Accessor>(peaks: &Peaks<A>) {
    let [column, band, image] = global_id();
    let (x, y) = (column * WIDTH as u32, band * peaks.rows as u32);
    let corner = Span::aligned(image.cast(), y.cast(), x.cast(), WIDTH);
    if (corner.y >= peaks.sources[0].height(corner.n)) | (x >= peaks.forest.words() * WORD) {
        return;
    }
    let gradients = peaks.gradients(corner);
    for (row, window) in (0u32..).zip(gradients.windows(3)) {
        let kept: Vec<_> = (0..WIDTH)
            .map(|column| is_peak(window, column).select::<u32>(window[1][column + 1].magnitude, 0u32))
            .collect();
        let above = |threshold: U32| {
            (0u32..).zip(&kept).map(|(bit, &kept)| (kept > threshold).select::<u32>(1u32 << bit, 0u32)).sum()
        };
        peaks.forest.plant(image, y + row, x, above(peaks.low), above(peaks.high));
    }
}

#[kernel]
impl<A: Accessor> Peaks<A> {
    /// The rows of a thread's block, with one more pixel on every side.
    fn gradients(&self, corner: Span) -> Vec<Vec<Gradient>> {
        let (source, reach) = (&self.sources[0], 1 + self.aperture / 2);
        let span = Span {
            y: corner.y - reach as i32,
            x: corner.x - MARGIN as i32,
            pixels: WIDTH + 2 * MARGIN,
            multiple: MARGIN,
            ..corner
        };
        let read = |source: &A| source.read_rows(span, self.rows + 2 * reach).iter().map(Run::values).collect();
        let blocks: Vec<Vec<Vec<I32>>> = self.sources.iter().map(read).collect();
        let gradient = |row: usize, column: usize| {
            let in_channel = |channel: usize| {
                let at = [row + reach - 1, (column + MARGIN - 1) * source.channels() + channel];
                self.measure(derivatives(&blocks, self.aperture, at, source.channels()))
            };
            let strongest = (1..source.channels()).map(in_channel).fold(in_channel(0), stronger);
            let [y, x] = [(corner.y, row), (corner.x, column)]
                .map(|(first, offset)| (first + (offset as i32 - 1)).cast::<u32>());
            let is_inside = (y < source.height(corner.n).cast::<u32>()) & (x < source.width(corner.n).cast::<u32>());
            Gradient { magnitude: is_inside.select(strongest.magnitude, 0u32), ..strongest }
        };
        (0..self.rows + 2).map(|row| (0..WIDTH + 2).map(|column| gradient(row, column)).collect()).collect()
    }

    fn measure(&self, [x, y]: [I32; 2]) -> Gradient {
        let magnitude = if self.l2 { x * x + y * y } else { x.abs() + y.abs() };
        Gradient { x, y, magnitude: magnitude.cast() }
    }
}

/// Those along x and y at an element of the blocks. Neighbours repeat each other's column sums, which are computed once.
fn derivatives(blocks: &[Vec<Vec<I32>>], aperture: usize, [row, element]: [usize; 2], channels: usize) -> [I32; 2] {
    if let [dx, dy] = blocks {
        return [dx[row][element], dy[row][element]];
    }
    let weigh = |differentiates: bool, tap: &dyn Fn(isize) -> I32| -> I32 {
        let weights = sobel_weights(aperture)[usize::from(differentiates)];
        let pair =
            |distance| if differentiates { tap(distance) - tap(-distance) } else { tap(distance) + tap(-distance) };
        let sides = (1..=aperture / 2).map(|distance| weights[distance] * pair(distance as isize));
        sides.chain((!differentiates).then(|| weights[0] * tap(0))).sum()
    };
    [true, false].map(|along_x| {
        let value = |down: isize, right: isize| {
            blocks[0][row.wrapping_add_signed(down)][element.wrapping_add_signed(right * channels as isize)]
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
fn is_peak(window: &[Vec<Gradient>], column: usize) -> Bool {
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
