//! Each operator on the host executor, against its spec's formula, for any layout and view.

mod add;
mod call;
mod convert_to;
mod cvt_color;
mod edges;
mod elements;
mod filters;
mod fusion;
mod gaussian_blur;
mod resize;
