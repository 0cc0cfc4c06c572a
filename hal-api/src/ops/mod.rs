//! The standard operators: each one's validation, defaults, tolerance and host-built tables.
//!
//! An operator's module gives its formula, which every device follows step by step. In the formulas, `sat` rounds half
//! to even and clamps to the output's range, and turns NaN into the integer 0; for a float output it only rounds. f16 is
//! always converted through f32. Nothing is fused unless `fma` is written.

pub mod add;
pub mod arithmetic;
mod border;
mod choice;
pub mod convert_to;
pub mod cvt_color;
pub mod gaussian_blur;
mod image;
pub mod resize;

pub use border::Border;
pub(crate) use image::dense_image;

use crate::spec::OperatorSpec;

/// Every standard operator.
pub static ALL: &[&OperatorSpec] =
    &[&add::SPEC, &convert_to::SPEC, &cvt_color::SPEC, &gaussian_blur::SPEC, &resize::SPEC];
