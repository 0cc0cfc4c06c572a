use bytemuck::{cast_slice, cast_slice_mut};
use umat_hal_api::Result;
use umat_hal_api::ops::convert_to::Params;
use umat_hal_api::spec::Request;

use crate::cast::{cast, read_as, with_type, write_as};
use crate::families::Kernel;
use crate::families::per_pixel::{Block, PerPixel};
use crate::simd::{Level, vectorised};

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { dtype: to, alpha, beta, work, .. }, from) = (Params::new(request)?, request.input(0)?.dtype());
    let walk = PerPixel::elements(request.inputs, &request.outputs[0]);
    Ok(walk.kernel(move |Block { inputs: [source, ..], output, scratch: [before, after, ..] }| {
        let Some(work) = work else { return cast(level, from, source, to, output) };
        let source = read_as(level, from, source, work, before);
        write_as(level, work, to, output, after, |scaled| {
            with_type!(work, T => {
                let (source, scaled): (&[T], &mut [T]) = (cast_slice(source), cast_slice_mut(scaled));
                vectorised!(level, _ => {
                    let (alpha, beta) = (alpha as T, beta as T);
                    for (scaled, source) in scaled.iter_mut().zip(source) {
                        *scaled = source.mul_add(alpha, beta);
                    }
                })
            }, F32 f32, F64 f64)
        });
    }))
}
