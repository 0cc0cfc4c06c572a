//! `sum_elems`, `mean` and `mean_std_dev`, which are reductions.

use umat_hal_api::ops::moments::SUM_ELEMS;
use umat_hal_api::ops::reduction::{Grouping, Term, Walk};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::Tensor;
use umat_hal_kernel::{Argument, F64, Plan, U32, kernel};

use crate::reduction::totals::{Sums, Totals};
use crate::reduction::{self, Finish, output};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (walk, results) = (Walk::new(request.inputs, 1, Grouping::PerChannel)?, request.outputs.len());
    let moments = Moments {
        first: output(request, 0)?,
        deviations: (results > 1).then(|| output(request, 1)).transpose()?,
        pixels: (request.spec.id != SUM_ELEMS.id).then(|| U32::new(walk.pixels() as u32)),
    };
    reduction::plan(&walk, Totals::per_channel(&walk, &[Term::Value, Term::Square][..results]), moments, device)
}

#[derive(Argument)]
struct Moments {
    /// The sums or the means.
    first: Tensor<f64>,
    deviations: Option<Tensor<f64>>,
    /// Those of a part, unless only sums are wanted.
    pixels: Option<U32>,
}

#[kernel]
impl Finish<Totals> for Moments {
    fn finish(&self, totals: &Totals, sums: Sums, part: U32) {
        let reciprocal =
            self.pixels.map_or(F64::new(1.0), |all| 1.0 / sums.selected.unwrap_or(all).max(1u32).cast::<f64>());
        for channel in 0..totals.channels() {
            let (index, mean) =
                (part * totals.channels() as u32 + channel as u32, totals.total(&sums, 0, channel) * reciprocal);
            self.first.store_nth(index, mean);
            if let Some(deviations) = &self.deviations {
                let variance = totals.total(&sums, 1, channel) * reciprocal - mean * mean;
                deviations.store_nth(index, (variance < 0.0).select::<f64>(0.0, variance).sqrt());
            }
        }
    }
}
