//! The standard operators as typed functions. Their defaults and validation are the specs'.

mod arithmetic;
mod bitwise;
mod call;
mod compare;
mod concat;
mod convert_to;
mod copy_make_border;
mod copy_to;
mod cvt_color;
mod gaussian_blur;
mod math;
mod operand;
mod options;
mod reorient;
mod resize;
mod threshold;

pub use arithmetic::*;
pub use bitwise::*;
pub use compare::*;
pub use concat::*;
pub use convert_to::{ConvertTo, convert_to, convert_to_into};
pub use copy_make_border::*;
pub use copy_to::*;
pub use cvt_color::{CvtColor, cvt_color, cvt_color_into};
pub use gaussian_blur::{GaussianBlur, gaussian_blur, gaussian_blur_into};
pub use math::*;
pub use operand::Operand;
pub use reorient::*;
pub use resize::{Resize, resize, resize_into};
pub use threshold::*;
pub use umat_hal_api::ops::Border;
pub use umat_hal_api::ops::compare::Comparison;
pub use umat_hal_api::ops::cvt_color::ColorCode;
pub use umat_hal_api::ops::reorient::{Flip, Rotation};
pub use umat_hal_api::ops::resize::Interpolation;
pub use umat_hal_api::ops::threshold::ThresholdKind;
