use umat_hal_api::Result;
use umat_hal_api::ops::adaptive_threshold::{LocalMean, Params};
use umat_hal_api::spec::Request;

use super::{box_filter, linear};
use crate::families::Kernel;
use crate::families::window::Frame;
use crate::simd::{Level, vectorised};

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let Params { mean, limit, above, below, .. } = Params::new(request)?;
    let means = match mean {
        LocalMean::Box(mean) => box_filter::filter(Frame::new(level, request, mean.window)?, &mean),
        LocalMean::Gaussian(mean) => linear::filter(Frame::new(level, request, mean.window)?, &mean),
    };
    let compare = move |pixels: &[u8], means: &mut [u8]| {
        vectorised!(level, _ => {
            let (limit, above, below) = (limit, above, below);
            for (mean, &pixel) in means.iter_mut().zip(pixels) {
                *mean = if i16::from(pixel) - i16::from(*mean) > limit { above } else { below };
            }
        })
    };
    Ok(means.then(compare).kernel())
}
