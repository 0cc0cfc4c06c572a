//! `pyr_down` and `pyr_up`, as members of the [`resampling`] family.

use umat_hal_api::ops::pyramid;
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::Plan;

use crate::{resampling, sampling};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    resampling::plan(&pyramid::resampling(request)?, &sampling::views(request, false)?, device)
}
