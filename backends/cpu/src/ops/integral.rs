//! Bands of rows first sum their columns, from which each then knows the row of sums above it.

use std::num::Wrapping;
use std::ops::{Add, Mul, Range};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use umat_hal_api::ops::integral::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::{cast, read_as};
use crate::families::passes::{RowReader, Rows};
use crate::families::{Kernel, Origins};
use crate::scratch::Scratch;
use crate::simd::{Level, load, store, vectorised};
use crate::tasks;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (params, [source, target], stored) = (Params::new(request)?, Rows::of(request)?, request.input(0)?.dtype());
    let bands = if umat_threads::thread_count() > 1 { target.bands(1, 2) } else { vec![0..target.height(); 1] };
    let integral = Integral { level, params, stored, source, target, bands };
    // Doubles hold sums of integers exactly, up to a point.
    let largest = f64::from(1 << (8 * stored.size().min(2))).powi(1 + i32::from(params.squares));
    let is_exact = largest * (source.width() * source.height()) as f64 <= (1u64 << f64::MANTISSA_DIGITS) as f64;
    Ok(match params.dtype {
        DType::I32 => Box::new(move |origins| integral.run::<Wrapping<i32>>(origins)),
        _ if stored.is_float() || is_exact => Box::new(move |origins| integral.run::<f64>(origins)),
        _ => Box::new(move |origins| integral.run::<i64>(origins)),
    })
}

/// A type in which sums are kept.
trait Sum: Pod + Send + Sync + Add<Output = Self> + Mul<Output = Self> {
    /// A row of pixels in this type.
    fn read(level: Level, stored: DType, pixels: &[u8], terms: &mut [Self], scratch: &mut Scratch);

    fn write(level: Level, sums: &[Self], dtype: DType, row: &mut [u8]);

    /// Adds to each sum the terms of its channel up to its own.
    fn add_running(_: Level, terms: &[Self], channels: usize, sums: &mut [Self]) {
        add_running(terms, channels, sums);
    }
}

impl Sum for Wrapping<i32> {
    fn read(level: Level, stored: DType, pixels: &[u8], terms: &mut [Self], _: &mut Scratch) {
        cast(level, stored, pixels, DType::I32, cast_slice_mut(terms));
    }

    fn write(_: Level, sums: &[Self], _: DType, row: &mut [u8]) {
        row.copy_from_slice(cast_slice(sums));
    }

    fn add_running(level: Level, terms: &[Self], channels: usize, sums: &mut [Self]) {
        match channels {
            1 => vectorised!(level, simd => add_running_vectors(simd, cast_slice(terms), cast_slice_mut(sums))),
            _ => add_running(terms, channels, sums),
        }
    }
}

impl Sum for f64 {
    fn read(level: Level, stored: DType, pixels: &[u8], terms: &mut [Self], _: &mut Scratch) {
        cast(level, stored, pixels, DType::F64, cast_slice_mut(terms));
    }

    fn write(level: Level, sums: &[Self], dtype: DType, row: &mut [u8]) {
        cast(level, DType::F64, cast_slice(sums), dtype, row);
    }
}

impl Sum for i64 {
    fn read(level: Level, stored: DType, pixels: &[u8], terms: &mut [Self], scratch: &mut Scratch) {
        let words: &[i32] = cast_slice(read_as(level, stored, pixels, DType::I32, scratch));
        terms.iter_mut().zip(words).for_each(|(term, &word)| *term = word.into());
    }

    fn write(_: Level, sums: &[Self], dtype: DType, row: &mut [u8]) {
        match dtype {
            DType::F32 => cast_slice_mut(row).iter_mut().zip(sums).for_each(|(to, &sum)| *to = sum as f32),
            _ => cast_slice_mut(row).iter_mut().zip(sums).for_each(|(to, &sum)| *to = sum as f64),
        }
    }
}

fn add_running<S: Sum>(terms: &[S], channels: usize, sums: &mut [S]) {
    fn interleaved<S: Sum, const CHANNELS: usize>(terms: &[S], sums: &mut [S]) {
        let mut running = [S::zeroed(); CHANNELS];
        for (sums, terms) in sums.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(terms.as_chunks::<CHANNELS>().0) {
            for channel in 0..CHANNELS {
                running[channel] = running[channel] + terms[channel];
                sums[channel] = sums[channel] + running[channel];
            }
        }
    }
    match channels {
        1 => interleaved::<S, 1>(terms, sums),
        3 => interleaved::<S, 3>(terms, sums),
        4 => interleaved::<S, 4>(terms, sums),
        _ => {
            for channel in 0..channels {
                let mut running = S::zeroed();
                for (sum, &term) in sums.iter_mut().zip(terms).skip(channel).step_by(channels) {
                    running = running + term;
                    *sum = *sum + running;
                }
            }
        }
    }
}

#[inline(always)]
fn add_running_vectors<S: Simd>(simd: S, terms: &[i32], sums: &mut [i32]) {
    let zero = i32x16::splat(simd, 0);
    let mut before = zero;
    for at in (0..terms.len()).step_by(16) {
        let mut running: i32x16<S> = load(simd, terms, at);
        running += zero.slide::<15>(running);
        running += zero.slide::<14>(running);
        running += zero.slide::<12>(running);
        running += zero.slide::<8>(running);
        store(load::<S, i32x16<S>>(simd, sums, at) + before + running, sums, at);
        before += running[15];
    }
}

struct Integral {
    level: Level,
    params: Params,
    stored: DType,
    source: Rows,
    target: Rows,
    /// Of the output, whose row `y` is the first to hold the input's row `y − 1`.
    bands: Vec<Range<usize>>,
}

impl Integral {
    fn run<S: Sum>(&self, origins: &Origins) {
        let (level, channels) = (self.level, self.source.channels());
        let len = self.source.width() * channels;
        let add = |sums: &mut [S], terms: &[S]| vectorised!(level, _ => sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = *sum + term));
        self.target.write_images(origins, 1, |canvas| {
            let image = canvas.image;
            let terms = || Terms { reader: self.source.reader(origins, 0, image), scratch: Default::default() };
            let mut above = tasks::map_shares(&self.bands[..self.bands.len() - 1], |rows| {
                let (mut terms, mut columns) = (terms(), vec![S::zeroed(); len]);
                rows.filter(|&y| y > 0).for_each(|y| add(&mut columns, terms.of_row(self, y - 1)));
                columns
            });
            for band in 1..above.len() {
                let (earlier, own) = above.split_at_mut(band);
                add(&mut own[0], &earlier[band - 1]);
            }
            canvas.fill(&self.bands, |band| {
                let (mut terms, mut sums) = (terms(), vec![S::zeroed(); channels + len]);
                if band > 0 {
                    S::add_running(level, &above[band - 1], channels, &mut sums[channels..]);
                }
                move |y, row: &mut [u8]| {
                    if y > 0 {
                        S::add_running(level, terms.of_row(self, y - 1), channels, &mut sums[channels..]);
                    }
                    S::write(level, &sums, self.params.dtype, row);
                }
            });
        });
    }
}

/// What the rows of one image contribute.
struct Terms<'a> {
    reader: RowReader<'a>,
    scratch: [Scratch; 2],
}

impl Terms<'_> {
    fn of_row<S: Sum>(&mut self, Integral { level, params, stored, .. }: &Integral, y: usize) -> &[S] {
        let (pixels, [terms, spare]) = (self.reader.seek(y), &mut self.scratch);
        let terms = terms.take::<S>(pixels.len() / stored.size());
        S::read(*level, *stored, pixels, terms, spare);
        if params.squares {
            vectorised!(*level, _ => terms.iter_mut().for_each(|term| *term = *term * *term));
        }
        terms
    }
}
