//! The standard operators as typed functions. Their defaults and validation are the specs'.

mod add;
mod arithmetic;
mod convert_to;
mod cvt_color;
mod gaussian_blur;
mod options;
mod resize;

pub use add::{add, add_into};
pub use arithmetic::{Arithmetic, Operand};
pub use convert_to::{ConvertTo, convert_to, convert_to_into};
pub use cvt_color::{CvtColor, cvt_color, cvt_color_into};
pub use gaussian_blur::{GaussianBlur, gaussian_blur, gaussian_blur_into};
pub use resize::{Resize, resize, resize_into};
pub use umat_hal_api::ops::Border;
pub use umat_hal_api::ops::cvt_color::ColorCode;
pub use umat_hal_api::ops::resize::Interpolation;
