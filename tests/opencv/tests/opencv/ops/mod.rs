//! One module for each operator. A kernel variant takes about 0.3 s to compile on a software device, so the cases for
//! devices pair their choices instead of multiplying them.

mod add;
mod convert_to;
mod cvt_color;
mod gaussian_blur;
mod resize;
