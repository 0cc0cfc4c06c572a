use bytemuck::cast_slice;
use umat_hal_api::Result;
use umat_hal_api::ops::canny::{Params, TANGENTS, sobel_weights};
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::components::Components;
use crate::families::passes::{RowReader, Rows};
use crate::simd::{Level, vectorised};

const COST_PER_BYTE: usize = 16;

/// What a pixel is, beside 0 for no edge.
const WEAK: u8 = 1;
const STRONG: u8 = 2;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (params, [source, target]) = (Params::new(request)?, Rows::of(request)?);
    let (given, bands) = (request.inputs[1].as_ref().map(Rows::new).transpose()?, source.bands(COST_PER_BYTE, 2));
    Ok(Box::new(move |origins| {
        target.write_images(origins, COST_PER_BYTE, |canvas| {
            let (components, strengths) = Components::find(level, &bands, true, |rows, band| {
                let mut readers: Vec<_> =
                    (0..params.aperture).map(|_| source.reader(origins, 0, canvas.image)).collect();
                readers.extend(given.as_ref().map(|dy| dy.reader(origins, 1, canvas.image)));
                let mut gradients = Gradients::new(level, params, &source, readers);
                let (mut kinds, mut are_strong) = (vec![0; source.width()], Vec::new());
                (rows.start as isize - 1..=rows.start as isize).for_each(|y| gradients.push(y));
                for y in rows {
                    gradients.push(y as isize + 1);
                    gradients.classify(&mut kinds);
                    let is_strong =
                        |&[start, end]: &[u32; 2]| kinds[start as usize..end as usize].iter().any(|&kind| kind > WEAK);
                    are_strong.extend(band.push(&kinds).iter().map(is_strong));
                }
                are_strong
            });
            let mut edges = vec![0u8; components.roots.len()];
            for (&root, is_strong) in components.roots.iter().zip(strengths.concat()) {
                edges[root as usize] |= 255 * u8::from(is_strong);
            }
            canvas.fill(&bands, |_| |y, row: &mut [u8]| components.paint(y, row, |root| edges[root]));
        });
    }))
}

/// One row's gradients, in the strongest channel of each pixel.
#[derive(Clone)]
struct Row {
    x: Vec<i16>,
    y: Vec<i16>,
    /// With a zero at each end.
    magnitudes: Vec<u32>,
}

/// A window of three rows that moves down an image.
struct Gradients<'a> {
    level: Level,
    params: Params,
    source: &'a Rows,
    /// One for each row of the aperture, or one for each given gradient.
    readers: Vec<RowReader<'a>>,
    /// The source smoothed and differentiated down its columns, with the aperture's halo at each end.
    columns: [Vec<i16>; 2],
    window: [Row; 3],
}

impl<'a> Gradients<'a> {
    fn new(level: Level, params: Params, source: &'a Rows, readers: Vec<RowReader<'a>>) -> Self {
        let (len, halo) = (source.width() * source.channels(), params.aperture / 2 * source.channels());
        let row = Row { x: vec![0; len], y: vec![0; len], magnitudes: vec![0; len + 2] };
        let columns = [(); 2].map(|()| vec![0; len + 2 * halo]);
        Self { level, params, source, readers, columns, window: [row.clone(), row.clone(), row] }
    }

    /// Moves the window's bottom to row `y`, which may lie outside.
    fn push(&mut self, y: isize) {
        self.window.rotate_left(1);
        let (level, height, channels) = (self.level, self.source.height() as isize, self.source.channels());
        let row = &mut self.window[2];
        if !(0..height).contains(&y) {
            return row.magnitudes.fill(0);
        }
        let radius = self.params.aperture / 2;
        for (tap, reader) in self.readers.iter_mut().enumerate() {
            let distance = if radius == 0 { 0 } else { tap as isize - radius as isize };
            reader.seek((y + distance).clamp(0, height - 1) as usize);
        }
        match radius {
            0 => {
                row.x.copy_from_slice(cast_slice(self.readers[0].bytes()));
                row.y.copy_from_slice(cast_slice(self.readers[1].bytes()));
            }
            1 => sobel::<3>(level, &self.readers, channels, &mut self.columns, row),
            2 => sobel::<5>(level, &self.readers, channels, &mut self.columns, row),
            _ => sobel::<7>(level, &self.readers, channels, &mut self.columns, row),
        }
        let pairs = row.magnitudes[1..].iter_mut().zip(row.x.iter().zip(&row.y));
        vectorised!(level, _ => for (magnitude, (&x, &y)) in pairs {
            let (x, y) = (u32::from(x.unsigned_abs()), u32::from(y.unsigned_abs()));
            *magnitude = if self.params.l2 { x * x + y * y } else { x + y };
        });
        if channels > 1 {
            row.keep_strongest(channels);
        }
    }

    /// What each pixel of the window's middle row is.
    fn classify(&self, kinds: &mut [u8]) {
        let (width, Params { low, high, .. }) = (kinds.len(), self.params);
        let [above, middle, below] = self.window.each_ref().map(|row| &row.magnitudes[..width + 2]);
        let (xs, ys) = (&self.window[1].x[..width], &self.window[1].y[..width]);
        vectorised!(self.level, _ => {
            let [[up_left, up, up_right], [left, own, right], [down_left, down, down_right]] =
                [shifted(above, width), shifted(middle, width), shifted(below, width)];
            let (kinds, xs, ys, low, high) = (&mut kinds[..width], &xs[..width], &ys[..width], low, high);
            for at in 0..width {
                let (own, x, y) = (own[at], u32::from(xs[at].unsigned_abs()), u32::from(ys[at].unsigned_abs()) << 15);
                let (falling, rising) = (up_left[at].max(down_right[at]), up_right[at].max(down_left[at]));
                let (level, upright) = ((own > left[at]) & (own >= right[at]), (own > up[at]) & (own >= down[at]));
                let slanted = own > if (xs[at] ^ ys[at]) < 0 { rising } else { falling };
                let is_peak = if y < TANGENTS[0] * x { level } else if y > TANGENTS[1] * x { upright } else { slanted };
                kinds[at] = if is_peak & (own > low) { if own > high { STRONG } else { WEAK } } else { 0 };
            }
        })
    }
}

#[inline(always)]
fn shifted(magnitudes: &[u32], width: usize) -> [&[u32]; 3] {
    [&magnitudes[..width], &magnitudes[1..][..width], &magnitudes[2..][..width]]
}

impl Row {
    /// Moves each pixel's first strongest channel to the pixel's own index.
    fn keep_strongest(&mut self, channels: usize) {
        let (width, magnitudes) = (self.x.len() / channels, &mut self.magnitudes[1..]);
        for pixel in 0..width {
            let (first, mut best) = (pixel * channels, (0, pixel * channels));
            for (at, &magnitude) in (first..).zip(&magnitudes[first..first + channels]) {
                best = std::hint::select_unpredictable(magnitude > best.0, (magnitude, at), best);
            }
            (magnitudes[pixel], self.x[pixel], self.y[pixel]) = (best.0, self.x[best.1], self.y[best.1]);
        }
        magnitudes[width] = 0;
    }
}

fn sobel<const SIZE: usize>(
    level: Level,
    readers: &[RowReader<'_>],
    channels: usize,
    columns: &mut [Vec<i16>; 2],
    row: &mut Row,
) {
    let (len, halo) = (row.x.len(), SIZE / 2 * channels);
    let [smoothed, sloped] = columns;
    let rows: [&[u8]; SIZE] = std::array::from_fn(|tap| readers[tap].bytes());
    weigh(level, rows, &mut smoothed[halo..][..len], |taps| weighted::<SIZE, false>(taps) as i16);
    weigh(level, rows, &mut sloped[halo..][..len], |taps| weighted::<SIZE, true>(taps) as i16);
    for sums in [&mut *smoothed, &mut *sloped] {
        for at in 0..halo {
            sums[at] = sums[halo + at % channels];
            sums[halo + len + at] = sums[halo + len - channels + at % channels];
        }
    }
    // Dividing by 16 rounds half to even.
    let narrow = |sum: i32| (if SIZE == 7 { (sum + 7 + (sum >> 4 & 1)) >> 4 } else { sum }) as i16;
    let [smoothed, sloped] = [smoothed, sloped].map(|sums| std::array::from_fn(|tap| &sums[tap * channels..]));
    weigh(level, smoothed, &mut row.x, |taps| narrow(weighted::<SIZE, true>(taps)));
    weigh(level, sloped, &mut row.y, |taps| narrow(weighted::<SIZE, false>(taps)));
}

#[inline(always)]
fn weighted<const SIZE: usize, const DIFFERENTIATES: bool>(taps: [i32; SIZE]) -> i32 {
    let (weights, sign) = (const { sobel_weights(SIZE)[DIFFERENTIATES as usize] }, if DIFFERENTIATES { -1 } else { 1 });
    let (centre, mut sum) = (SIZE / 2, weights[0] * taps[SIZE / 2]);
    for distance in 1..=centre {
        sum += weights[distance] * (taps[centre + distance] + sign * taps[centre - distance]);
    }
    sum
}

#[inline(always)]
fn weigh<T: Copy + Into<i32>, const SIZE: usize>(
    level: Level,
    taps: [&[T]; SIZE],
    sums: &mut [i16],
    sum: impl Fn([i32; SIZE]) -> i16,
) {
    vectorised!(level, _ => {
        let mut taps = taps;
        for tap in &mut taps {
            *tap = &tap[..sums.len()];
        }
        for at in 0..sums.len() {
            let mut values = [0; SIZE];
            for tap in 0..SIZE {
                values[tap] = taps[tap][at].into();
            }
            sums[at] = sum(values);
        }
    })
}
