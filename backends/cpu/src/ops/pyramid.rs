use umat_hal_api::Result;
use umat_hal_api::ops::pyramid;
use umat_hal_api::spec::Request;

use crate::families::sheets::Sheets;
use crate::families::{Kernel, resampling};
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    Ok(resampling::kernel(level, Sheets::new(request)?, request.input(0)?.dtype(), pyramid::resampling(request)?))
}
