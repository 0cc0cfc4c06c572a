//! `copy_to` and `set_to`, which leave all but a copy to the [`elementwise`](crate::elementwise) family.

use umat_hal_api::ops::{copy_to, set_to};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Format, PixelOp, Run, View};
use umat_hal_kernel::{Argument, Plan, per_pixel};

use crate::elementwise::Walk;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    Walk::bits(request, &copy_to::operands(request)?).plan(Unchanged, device)
}

pub(crate) fn plan_set(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    Walk::bits(request, &set_to::operands(request)?).plan(Unchanged, device)
}

/// Copies between two views of pixels, of one size and any channels.
pub(crate) fn plan_pixels(source: View, target: View, device: &DeviceInfo) -> Result<Plan> {
    // Only a change between planes and interleaved channels gains from seeing whole pixels.
    let views = match is_planar(&source) != is_planar(&target) && source.channels.size <= 4 {
        true => [source, target],
        false => [source, target].map(View::into_elements),
    };
    per_pixel::plan(&Unchanged, &views[..1], views[1].clone(), device)
}

/// Whether a view's channels lie further apart than its columns.
pub(crate) fn is_planar(view: &View) -> bool {
    view.axes.last().is_some_and(|columns| view.channels.stride.unsigned_abs() > columns.stride.unsigned_abs())
}

/// Gives its operand.
#[derive(Argument, Clone, Debug)]
pub struct Unchanged;

impl PixelOp for Unchanged {
    fn format(&self, inputs: &[Format]) -> Format {
        inputs[0]
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        inputs[0].clone()
    }
}
