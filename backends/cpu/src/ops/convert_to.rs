use bytemuck::{Pod, cast_slice, cast_slice_mut, from_bytes};
use umat_hal_api::ops::convert_to::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{Axis, DType, Result};

use crate::cast::{Saturate, cast, read_as, with_pixel_type, write_as};
use crate::families::Kernel;
use crate::families::per_pixel::{Block, PerPixel};
use crate::simd::{Level, vectorised};

type Scale = fn(Level, [f64; 2], &[u8], &mut [u8]);

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { dtype: to, alpha, beta, work, .. }, from) = (Params::new(request)?, request.input(0)?.dtype());
    let walk = PerPixel::elements(&request.inputs[..1], &request.outputs[0]);
    let Some(work) = work else {
        return Ok(walk.kernel(move |block| cast(level, from, block.inputs[0], to, block.output)));
    };
    // The commonest types convert within the scaling loop, and the others in passes of their own.
    let [read, written] = [from, to].map(|dtype| match (work, dtype) {
        (DType::F32, DType::U8 | DType::U16) => dtype,
        _ => work,
    });
    let scale: Scale = match work {
        DType::F64 => scale_in_f64,
        _ => with_pixel_type!(read, A => with_pixel_type!(written, B => scale_in_f32::<A, B>)),
    };
    let convert = move |factors, Block { inputs: [source, ..], output, scratch: [before, after, ..] }: Block<'_>| {
        let source = read_as(level, from, source, read, before);
        write_as(level, written, to, output, after, |target| scale(level, factors, source, target));
    };
    let Some(pair) = request.inputs[1].and_then(|factors| factors.axes().next()) else {
        return Ok(walk.kernel(move |block| convert([alpha, beta], block)));
    };
    let axes = [pair, Axis { size: 1, stride: 0 }];
    Ok(walk.kernel_with_table(1, axes, size_of::<f64>(), move |factors, block| convert(*from_bytes(factors), block)))
}

fn scale_in_f32<A: Saturate<f32>, B: Pod>(level: Level, factors: [f64; 2], source: &[u8], target: &mut [u8])
where
    f32: Saturate<B>,
{
    let (source, target): (&[A], &mut [B]) = (cast_slice(source), cast_slice_mut(target));
    vectorised!(level, _ => {
        let (alpha, beta) = (factors[0] as f32, factors[1] as f32);
        for (target, source) in target.iter_mut().zip(source) {
            *target = source.saturate().mul_add(alpha, beta).saturate();
        }
    })
}

fn scale_in_f64(level: Level, factors: [f64; 2], source: &[u8], target: &mut [u8]) {
    let (source, target): (&[f64], &mut [f64]) = (cast_slice(source), cast_slice_mut(target));
    vectorised!(level, _ => {
        let [alpha, beta] = factors;
        for (target, source) in target.iter_mut().zip(source) {
            *target = source.mul_add(alpha, beta);
        }
    })
}
