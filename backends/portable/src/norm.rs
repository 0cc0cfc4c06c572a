//! `norm`, a reduction.

use umat_hal_api::ops::norm::Params;
use umat_hal_api::ops::reduction::{Grouping, Walk};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::Tensor;
use umat_hal_kernel::{Argument, Plan, U32};

use crate::reduction::totals::{Of, Sums, Totals};
use crate::reduction::{self, Finish, output};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (Params { term, takes_root, relative, .. }, walk) =
        (Params::new(request)?, Walk::new(request.inputs, 2, Grouping::Pooled)?);
    let totals = Totals::pooled(&walk, &[(term, Of::Difference), (term, Of::Second)][..1 + usize::from(relative)]);
    reduction::plan(&walk, totals, Norm { norms: output(request, 0)?, takes_root, relative }, device)
}

#[derive(Argument)]
struct Norm {
    norms: Tensor<f64>,
    takes_root: bool,
    relative: bool,
}

impl Finish<Totals> for Norm {
    fn finish(&self, totals: &Totals, sums: Sums, part: U32) {
        let norm =
            |index| if self.takes_root { totals.total(&sums, index, 0).sqrt() } else { totals.total(&sums, index, 0) };
        self.norms.store(part, if self.relative { norm(0) / (norm(1) + f64::EPSILON) } else { norm(0) });
    }
}
