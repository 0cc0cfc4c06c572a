use bytemuck::cast_slice;
use umat_hal_api::ops::calc_hist::{Binning, Params};
use umat_hal_api::ops::reduction::Grouping;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::read_as;
use crate::families::Kernel;
use crate::families::reduction::histogram::{Counter, histograms, levels};
use crate::families::reduction::{Block, Results, Sweep};
use crate::simd::{Level, vectorised};

/// Added to a pixel's index by an axis that has no bin for it. One from each axis and the mask still fit.
const OUTSIDE: u32 = 1 << 28;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (params, sweep, results) =
        (Params::new(request)?, Sweep::new(request, 1, Grouping::Pixels)?, Results::new(request, 0));
    let (dtype, channels, bins) = (sweep.dtype(), sweep.channels(), params.bins());
    let table = |axis: &Binning| std::array::from_fn(|byte| axis.bin(byte as f64).unwrap_or(OUTSIDE));
    let tables: Vec<[u32; 256]> = params.axes().iter().map(table).collect();

    // Counting levels and sorting those into bins saves a look-up for each pixel.
    if let (DType::U8, 1, None, &[table]) = (dtype, channels, request.inputs[1], &tables[..]) {
        let sorted = move |levels: Vec<u32>| {
            let mut counts = vec![0u32; bins as usize];
            for (&bin, count) in table.iter().zip(levels).filter(|(bin, _)| **bin < bins) {
                counts[bin as usize] += count;
            }
            counts
        };
        return Ok(Box::new(move |origins| {
            results.write(origins, levels(&sweep, origins).flat_map(sorted).map(|count| count as f32))
        }));
    }

    let count =
        move |counter: &mut Counter,
              Block { sources: [source, _], mask, scratch: [indices, floats, gathered, _], .. }: Block<'_>| {
            let indices = indices.take::<u32>(source.len() / (channels * dtype.size()));
            match mask {
                Some(mask) => {
                    with_channel(mask, channels, 0, indices, |index, flag| *index = if flag == 0 { OUTSIDE } else { 0 })
                }
                None => indices.fill(0),
            }
            let mut step = bins;
            for (axis, table) in params.axes().iter().zip(&tables) {
                step /= axis.bins;
                if dtype == DType::U8 {
                    with_channel(source, channels, axis.channel, indices, |index, byte| {
                        advance(index, table[usize::from(byte)], step)
                    });
                } else {
                    let (floats, gathered) =
                        (read_as(level, dtype, source, DType::F32, floats), gathered.take(indices.len()));
                    with_channel(cast_slice::<_, f32>(floats), channels, axis.channel, gathered, |to, value| {
                        *to = value
                    });
                    sort_floats(level, *axis, step, gathered, indices);
                }
            }
            indices.iter_mut().for_each(|index| *index = bins.min(*index));
            counter.count(indices);
        };
    Ok(Box::new(move |origins| {
        results.write(origins, histograms(&sweep, origins, bins as usize, &count).flatten().map(|count| count as f32));
    }))
}

#[inline(always)]
fn advance(index: &mut u32, bin: u32, step: u32) {
    *index += if bin == OUTSIDE { OUTSIDE } else { bin * step };
}

#[inline(always)]
fn with_channel<T: Copy, U>(
    source: &[T],
    channels: usize,
    channel: usize,
    targets: &mut [U],
    update: impl Fn(&mut U, T),
) {
    assert!(channel < channels);
    targets.iter_mut().zip(source.chunks_exact(channels)).for_each(|(target, pixel)| update(target, pixel[channel]));
}

/// [`Binning::bin`] in a form that vectorises.
fn sort_floats(
    level: Level,
    Binning { bins, low, high, scale, .. }: Binning,
    step: u32,
    values: &[f32],
    indices: &mut [u32],
) {
    /// At this size a float's low bits are the integer that was added to it.
    const WHOLE: f64 = (1u64 << 52) as f64;
    vectorised!(level, _ => for (index, &value) in indices.iter_mut().zip(values) {
        let x = f64::from(value);
        let bin = (x * scale - scale * low).floor().max(0.0).min(f64::from(bins - 1));
        advance(index, if (low <= x) & (x < high) { (bin + WHOLE).to_bits() as u32 } else { OUTSIDE }, step);
    })
}
