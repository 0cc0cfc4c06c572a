use umat_hal_api::ops::convert_scale_abs::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::{Element, Saturate};
use crate::families::Kernel;
use crate::families::elementwise::Loop;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let Params { operands, factors, .. } = Params::new(request)?;
    // Gradients are i16, which therefore converts within the loop.
    let scale = if request.input(0)?.dtype() == DType::I16 { scale::<i16> } else { scale::<f32> };
    scale(level, factors).kernel(level, request, &operands)
}

fn scale<T: Element + Saturate<f32>>(level: Level, [alpha, beta]: [f32; 2]) -> Loop {
    Loop::unary::<T, u8>(
        level,
        #[inline(always)]
        move |x| x.saturate().mul_add(alpha, beta).abs().saturate(),
    )
}
