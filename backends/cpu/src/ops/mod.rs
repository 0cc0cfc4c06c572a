//! The operators. Each module's `prepare` builds the tables for one request, and joins its arithmetic to a family.

mod add;
mod convert_to;
mod cvt_color;
mod gaussian_blur;
mod resize;
#[cfg(test)]
mod tests;

use umat_hal_api::spec::{OperatorSpec, Request};
use umat_hal_api::{Result, ops};

use crate::families::Kernel;
use crate::simd::Level;

type Prepare = fn(Level, &Request<'_>) -> Result<Kernel>;

pub(crate) static ALL: &[(&OperatorSpec, Prepare)] = &[
    (&ops::add::SPEC, add::prepare),
    (&ops::convert_to::SPEC, convert_to::prepare),
    (&ops::cvt_color::SPEC, cvt_color::prepare),
    (&ops::gaussian_blur::SPEC, gaussian_blur::prepare),
    (&ops::resize::SPEC, resize::prepare),
];
