use bytemuck::{Pod, cast_slice, cast_slice_mut};
use umat_hal_api::Result;
use umat_hal_api::ops::lut::Params;
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::per_pixel::{Block, PerPixel};
use crate::shuffle;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { entries, tables, .. }, output) = (Params::new(request)?, &request.outputs[0]);
    let (source, channels, size) = (request.input(0)?, tables.size as usize, output.dtype().size());
    let walk = if channels == 1 {
        PerPixel::elements(&request.inputs[..1], output)
    } else {
        PerPixel::pixels(source, output)?
    };
    let look_up = match source.dtype().size() {
        1 => [look_up::<u8, u8>, look_up::<u8, u16>, look_up::<u8, u32>, look_up::<u8, u64>],
        _ => [look_up::<u16, u8>, look_up::<u16, u16>, look_up::<u16, u32>, look_up::<u16, u64>],
    }[size.ilog2() as usize];
    Ok(walk.kernel_with_table(1, [entries, tables], size, move |table, Block { inputs, output, .. }| {
        match table.try_into() {
            Ok(bytes) => shuffle::look_up(level, bytes, inputs[0], output),
            Err(_) => look_up(table, channels, inputs[0], output),
        }
    }))
}

fn look_up<I: Pod + Into<usize>, T: Pod>(table: &[u8], channels: usize, source: &[u8], target: &mut [u8]) {
    fn by_channel<I: Pod + Into<usize>, T: Pod, const N: usize>(table: &[T], source: &[I], target: &mut [T]) {
        let table = &table.as_chunks::<N>().0[..1 << (8 * size_of::<I>())];
        for (target, source) in target.as_chunks_mut::<N>().0.iter_mut().zip(source.as_chunks::<N>().0) {
            *target = std::array::from_fn(|channel| table[source[channel].into()][channel]);
        }
    }
    let by_channel = [by_channel::<I, T, 1>, by_channel::<I, T, 2>, by_channel::<I, T, 3>, by_channel::<I, T, 4>];
    by_channel[channels - 1](cast_slice(table), cast_slice(source), cast_slice_mut(target))
}
