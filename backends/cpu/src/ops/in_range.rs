use bytemuck::cast_slice;
use umat_hal_api::ops::in_range::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use super::compare::flag;
use crate::cast::{cast, read_as, with_type};
use crate::families::Kernel;
use crate::families::per_pixel::{Block, PerPixel};
use crate::number::Number;
use crate::planes::repeat_start;
use crate::scratch::Scratch;
use crate::simd::{Level, vectorised};

/// Scalar bounds are repeated for this many pixels, which are then tested as elements.
const REPEATS: usize = 256;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { channels, bounds, .. }, dtype) = (Params::new(request)?, request.input(0)?.dtype());
    let work = if dtype == DType::F16 { DType::F32 } else { dtype };
    let walk = match channels {
        1 => PerPixel::elements(request.inputs, &request.outputs[0]),
        _ => PerPixel::pixels_of_each(request.inputs, &request.outputs[0])?,
    };
    let (pixel, test) = (channels * work.size(), with_type!(work, T => test::<T>));
    let repeated = |values: [f64; 4]| {
        let mut memory = Scratch::default();
        let bytes = memory.take(REPEATS * pixel);
        cast(level, DType::F64, cast_slice(&values[..channels]), work, &mut bytes[..pixel]);
        repeat_start(bytes, pixel);
        memory
    };
    let bounds = bounds.map(|bounds| bounds.map(repeated));
    Ok(walk.kernel(move |Block { inputs, output, scratch: [first, second, third, fourth] }| {
        let source = read_as(level, dtype, inputs[0], work, first);
        let flags = if channels == 1 { &mut *output } else { fourth.take(output.len() * channels) };
        if let Some(bounds) = &bounds {
            let bounds = bounds.each_ref().map(|bound| bound.get(REPEATS * pixel));
            for (source, flags) in source.chunks(REPEATS * pixel).zip(flags.chunks_mut(REPEATS * channels)) {
                test(level, source, bounds, flags);
            }
        } else {
            let bounds =
                [(1, second), (2, third)].map(|(index, scratch)| read_as(level, dtype, inputs[index], work, scratch));
            test(level, source, bounds, flags);
        }
        if channels > 1 {
            let all_channels = [all_channels::<2>, all_channels::<3>, all_channels::<4>][channels - 2];
            all_channels(level, fourth.get(output.len() * channels), output);
        }
    }))
}

fn test<T: Number>(level: Level, source: &[u8], [lower, upper]: [&[u8]; 2], flags: &mut [u8]) {
    let [source, lower, upper]: [&[T]; 3] = [source, lower, upper].map(cast_slice);
    vectorised!(level, _ => for (((target, x), low), high) in flags.iter_mut().zip(source).zip(lower).zip(upper) {
        *target = flag((x >= low) & (x <= high));
    })
}

fn all_channels<const N: usize>(level: Level, flags: &[u8], target: &mut [u8]) {
    vectorised!(level, _ => for (target, pixel) in target.iter_mut().zip(flags.as_chunks::<N>().0) {
        *target = pixel.iter().fold(u8::MAX, |all, flag| all & flag);
    })
}
