//! `min_max_loc`, a reduction.

use umat_hal_api::ops::min_max_loc::width;
use umat_hal_api::ops::reduction::{Grouping, Walk};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::Tensor;
use umat_hal_kernel::{Argument, Number, Plan, U32};

use crate::reduction::extremes::{Extremes, Found, with_extremes};
use crate::reduction::{self, Finish, output};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (src, walk) = (request.input(0)?, Walk::new(request.inputs, 1, Grouping::Pooled)?);
    let located =
        Located { values: output(request, 0)?, locations: output(request, 1)?, width: U32::new(width(src) as u32) };
    with_extremes!(src.dtype(), fold => reduction::plan(&walk, fold, located, device))
}

#[derive(Argument)]
struct Located {
    values: Tensor<f64>,
    locations: Tensor<i32>,
    width: U32,
}

impl<T: Number> Finish<Extremes<T>> for Located {
    fn finish(&self, _: &Extremes<T>, extremes: [Found<T>; 2], part: U32) {
        for (end, found) in (0u32..).zip(extremes) {
            let (index, position) = (2 * part + end, found.position());
            self.values.store_nth(index, found.value());
            for (axis, coordinate) in (0u32..).zip([position % self.width, position / self.width]) {
                self.locations.store_nth(2 * index + axis, found.exists().select::<i32>(coordinate.cast::<i32>(), -1));
            }
        }
    }
}
