use umat_hal_api::ops::pyramid;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::families::Kernel;
use crate::families::resampling::{self, binomial};
use crate::families::sheets::Sheets;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (sheets, passes) = (Sheets::new(request)?, pyramid::resampling(request)?);
    Ok(match (request.input(0)?.dtype(), pyramid::border(request.attributes)) {
        (DType::U8, Some(border)) => binomial::halve::<u8>(level, sheets, passes.y, border),
        (DType::F32, Some(border)) => binomial::halve::<f32>(level, sheets, passes.y, border),
        (DType::U8, None) => binomial::double::<u8>(level, sheets, passes.y),
        (DType::F32, None) => binomial::double::<f32>(level, sheets, passes.y),
        (dtype, _) => resampling::kernel(level, sheets, dtype, passes),
    })
}
