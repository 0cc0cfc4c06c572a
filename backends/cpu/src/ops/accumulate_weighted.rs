use umat_hal_api::ops::accumulate_weighted::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::{Element, Saturate};
use crate::families::Kernel;
use crate::families::elementwise::Loop;
use crate::number::Real;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let Params { operands, weights, dtype, .. } = Params::new(request)?;
    let accumulate = match (request.input(0)?.dtype(), dtype) {
        (_, DType::F64) => accumulate::<f64, f64>,
        (DType::U8, _) => accumulate::<u8, f32>,
        _ => accumulate::<f32, f32>,
    };
    accumulate(level, weights).kernel(level, request, &operands)
}

fn accumulate<T: Element + Saturate<W>, W: Real>(level: Level, weights: [f64; 2]) -> Loop {
    let [old, new] = weights.map(W::of);
    Loop::update(
        level,
        #[inline(always)]
        move |x: T, average: W| average.fma(old, x.saturate() * new),
    )
}
