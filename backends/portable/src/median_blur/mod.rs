//! `median_blur`: networks of comparisons up to 5x5, and histograms beyond.

mod histogram;
mod network;

use umat_hal_api::ops::median_blur;
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::Plan;
use umat_hal_kernel::access::Bordered;

use crate::window::{Images, block};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let window = median_blur::window(request)?;
    let launch = if block::fits(&window) {
        let Images { source, sink, size } = Images::new(request)?;
        let median = network::Median::new(window.size[0], request.input(0)?.dtype(), device);
        block::launch(median, window, Bordered::new(source, window.border), sink, size, device)
    } else {
        let Images { source, sink, size } = Images::split_if(request, |_, _| true)?;
        histogram::launch(window.size[0], Bordered::new(source, window.border), sink, size, device)
    };
    Ok(launch?.into())
}
