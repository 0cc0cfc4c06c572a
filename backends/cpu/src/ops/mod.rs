//! The operators. Each module's `prepare` builds the tables for one request, and joins its arithmetic to a family.

mod accumulate_weighted;
mod adaptive_threshold;
mod arithmetic;
mod bilateral_filter;
mod bitwise;
mod box_filter;
mod calc_hist;
mod canny;
mod clahe;
mod compare;
mod component_stats;
mod concat;
mod connected_components;
mod convert_scale_abs;
mod convert_to;
mod copy_make_border;
mod copy_to;
mod count_non_zero;
mod cvt_color;
mod equalize_hist;
mod gaussian_blur;
mod gemm;
mod in_range;
mod integral;
mod linear;
mod lut;
mod math;
mod median_blur;
mod min_max_loc;
mod moments;
mod morphology;
mod norm;
mod normalize_factors;
mod otsu_threshold;
mod pyramid;
mod reorient;
mod resize;
#[cfg(test)]
mod tests;
mod threshold;
mod warp;

use umat_hal_api::spec::{OperatorSpec, Request};
use umat_hal_api::{Result, ops};

use crate::families::Kernel;
use crate::simd::Level;

type Prepare = fn(Level, &Request<'_>) -> Result<Kernel>;

pub(crate) static ALL: &[(&OperatorSpec, Prepare)] = &[
    (&ops::add::SPEC, arithmetic::prepare),
    (&ops::subtract::SPEC, arithmetic::prepare),
    (&ops::absdiff::SPEC, arithmetic::prepare),
    (&ops::min::SPEC, arithmetic::prepare),
    (&ops::max::SPEC, arithmetic::prepare),
    (&ops::multiply::SPEC, arithmetic::prepare),
    (&ops::divide::SPEC, arithmetic::prepare),
    (&ops::add_weighted::SPEC, arithmetic::prepare),
    (&ops::bitwise_and::SPEC, bitwise::prepare),
    (&ops::bitwise_or::SPEC, bitwise::prepare),
    (&ops::bitwise_xor::SPEC, bitwise::prepare),
    (&ops::bitwise_not::SPEC, bitwise::prepare),
    (&ops::compare::SPEC, compare::prepare),
    (&ops::in_range::SPEC, in_range::prepare),
    (&ops::sqrt::SPEC, math::prepare),
    (&ops::exp::SPEC, math::prepare),
    (&ops::log::SPEC, math::prepare),
    (&ops::pow::SPEC, math::prepare),
    (&ops::magnitude::SPEC, math::prepare),
    (&ops::convert_scale_abs::SPEC, convert_scale_abs::prepare),
    (&ops::accumulate_weighted::SPEC, accumulate_weighted::prepare),
    (&ops::lut::SPEC, lut::prepare),
    (&ops::threshold::SPEC, threshold::prepare),
    (&ops::copy_to::SPEC, copy_to::prepare),
    (&ops::set_to::SPEC, copy_to::prepare_set),
    (&ops::flip::SPEC, reorient::prepare),
    (&ops::rotate::SPEC, reorient::prepare),
    (&ops::transpose::SPEC, reorient::prepare),
    (&ops::to_layout::SPEC, reorient::prepare),
    (&ops::hconcat::SPEC, concat::prepare),
    (&ops::vconcat::SPEC, concat::prepare),
    (&ops::merge::SPEC, concat::prepare),
    (&ops::copy_make_border::SPEC, copy_make_border::prepare),
    (&ops::convert_to::SPEC, convert_to::prepare),
    (&ops::cvt_color::SPEC, cvt_color::prepare),
    (&ops::cvt_color_two_plane::SPEC, cvt_color::prepare),
    (&ops::gaussian_blur::SPEC, gaussian_blur::prepare),
    (&ops::box_filter::BLUR, box_filter::prepare),
    (&ops::box_filter::BOX_FILTER, box_filter::prepare),
    (&ops::linear::FILTER_2D, linear::prepare),
    (&ops::linear::SEP_FILTER_2D, linear::prepare),
    (&ops::derivative::SOBEL, linear::prepare_derivative),
    (&ops::derivative::SCHARR, linear::prepare_derivative),
    (&ops::derivative::LAPLACIAN, linear::prepare_derivative),
    (&ops::median_blur::SPEC, median_blur::prepare),
    (&ops::bilateral_filter::SPEC, bilateral_filter::prepare),
    (&ops::morphology::ERODE, morphology::prepare),
    (&ops::morphology::DILATE, morphology::prepare),
    (&ops::adaptive_threshold::SPEC, adaptive_threshold::prepare),
    (&ops::resize::SPEC, resize::prepare),
    (&ops::warp::AFFINE, warp::prepare),
    (&ops::warp::PERSPECTIVE, warp::prepare),
    (&ops::warp::REMAP, warp::prepare),
    (&ops::pyramid::DOWN, pyramid::prepare),
    (&ops::pyramid::UP, pyramid::prepare),
    (&ops::gemm::SPEC, gemm::prepare),
    (&ops::moments::SUM_ELEMS, moments::prepare),
    (&ops::moments::MEAN, moments::prepare),
    (&ops::moments::MEAN_STD_DEV, moments::prepare),
    (&ops::min_max_loc::SPEC, min_max_loc::prepare),
    (&ops::count_non_zero::SPEC, count_non_zero::prepare),
    (&ops::norm::SPEC, norm::prepare),
    (&ops::normalize_factors::SPEC, normalize_factors::prepare),
    (&ops::calc_hist::SPEC, calc_hist::prepare),
    (&ops::equalize_hist::SPEC, equalize_hist::prepare),
    (&ops::clahe::SPEC, clahe::prepare),
    (&ops::otsu_threshold::SPEC, otsu_threshold::prepare),
    (&ops::integral::SPEC, integral::prepare),
    (&ops::canny::SPEC, canny::prepare),
    (&ops::connected_components::SPEC, connected_components::prepare),
    (&ops::component_stats::SPEC, component_stats::prepare),
];
