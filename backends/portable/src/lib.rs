//! umat's operators in the kernel language, for any device that compiles kernels.
#![forbid(unsafe_code)]

mod accumulate_weighted;
mod adaptive_threshold;
mod arithmetic;
mod batch;
mod bilateral_filter;
mod bits;
mod bitwise;
mod blocks;
mod box_filter;
mod calc_hist;
mod canny;
mod clahe;
mod compare;
mod component_stats;
mod components;
mod concat;
mod connected_components;
mod convert_scale_abs;
mod convert_to;
mod copy_make_border;
mod copy_to;
mod count_non_zero;
mod cvt_color;
mod elementwise;
mod equalize_hist;
mod fusion;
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
mod preprocess;
mod pyramid;
mod reduction;
mod reorient;
mod resampling;
mod resize;
mod rounds;
mod sampling;
mod scratch;
mod separable;
mod stage;
mod threshold;
mod warp;
mod warp_batch;
mod window;

pub use fusion::fuse;
use stage::{Call, Stage};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Error, Result, abi};
use umat_hal_kernel::Plan;

/// The launches that carry out a call on a device. Nothing is traced or compiled yet.
pub fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let stages = describe(&Call::alone(request))?;
    if !stages.is_empty() {
        return stage::assembly::separately(&stages, device);
    }
    match request.spec.id {
        abi::UMAT_HAL_OP_GEMM => gemm::plan(request, device),
        abi::UMAT_HAL_OP_SUM_ELEMS | abi::UMAT_HAL_OP_MEAN | abi::UMAT_HAL_OP_MEAN_STD_DEV => {
            moments::plan(request, device)
        }
        abi::UMAT_HAL_OP_MIN_MAX_LOC => min_max_loc::plan(request, device),
        abi::UMAT_HAL_OP_COUNT_NON_ZERO => count_non_zero::plan(request, device),
        abi::UMAT_HAL_OP_NORM => norm::plan(request, device),
        abi::UMAT_HAL_OP_NORMALIZE_FACTORS => normalize_factors::plan(request, device),
        abi::UMAT_HAL_OP_CALC_HIST => calc_hist::plan(request, device),
        abi::UMAT_HAL_OP_EQUALIZE_HIST => equalize_hist::plan(request, device),
        abi::UMAT_HAL_OP_CLAHE => clahe::plan(request, device),
        abi::UMAT_HAL_OP_OTSU_THRESHOLD => otsu_threshold::plan(request, device),
        abi::UMAT_HAL_OP_INTEGRAL => integral::plan(request, device),
        abi::UMAT_HAL_OP_CANNY => canny::plan(request, device),
        abi::UMAT_HAL_OP_CONNECTED_COMPONENTS => connected_components::plan(request, device),
        abi::UMAT_HAL_OP_COMPONENT_STATS => component_stats::plan(request, device),
        abi::UMAT_HAL_OP_RESIZE_BATCH | abi::UMAT_HAL_OP_BLOB_FROM_IMAGES | abi::UMAT_HAL_OP_PREPROCESS => {
            preprocess::plan(request, device)
        }
        abi::UMAT_HAL_OP_WARP_AFFINE_BATCH | abi::UMAT_HAL_OP_REMAP_BATCH => warp_batch::plan(request, device),
        _ => Err(Error::unsupported(format!("there is no portable kernel for {}", request.spec.name))),
    }
}

/// The stages of a call. There are none if its operator has a plan of its own, and so never fuses.
fn describe(call: &Call<'_>) -> Result<Vec<Stage>> {
    let stage = match call.spec.id {
        abi::UMAT_HAL_OP_ADD
        | abi::UMAT_HAL_OP_SUBTRACT
        | abi::UMAT_HAL_OP_ABSDIFF
        | abi::UMAT_HAL_OP_MIN
        | abi::UMAT_HAL_OP_MAX
        | abi::UMAT_HAL_OP_MULTIPLY
        | abi::UMAT_HAL_OP_DIVIDE
        | abi::UMAT_HAL_OP_ADD_WEIGHTED => arithmetic::stage(call),
        abi::UMAT_HAL_OP_BITWISE_AND
        | abi::UMAT_HAL_OP_BITWISE_OR
        | abi::UMAT_HAL_OP_BITWISE_XOR
        | abi::UMAT_HAL_OP_BITWISE_NOT => bitwise::stage(call),
        abi::UMAT_HAL_OP_COMPARE => compare::stage(call),
        abi::UMAT_HAL_OP_IN_RANGE => in_range::stage(call),
        abi::UMAT_HAL_OP_SQRT
        | abi::UMAT_HAL_OP_EXP
        | abi::UMAT_HAL_OP_LOG
        | abi::UMAT_HAL_OP_POW
        | abi::UMAT_HAL_OP_MAGNITUDE => math::stage(call),
        abi::UMAT_HAL_OP_CONVERT_SCALE_ABS => convert_scale_abs::stage(call),
        abi::UMAT_HAL_OP_ACCUMULATE_WEIGHTED => accumulate_weighted::stage(call),
        abi::UMAT_HAL_OP_LUT => lut::stage(call),
        abi::UMAT_HAL_OP_THRESHOLD => threshold::stage(call),
        abi::UMAT_HAL_OP_COPY_TO => copy_to::stage(call),
        abi::UMAT_HAL_OP_SET_TO => copy_to::set_stage(call),
        abi::UMAT_HAL_OP_FLIP | abi::UMAT_HAL_OP_ROTATE | abi::UMAT_HAL_OP_TRANSPOSE | abi::UMAT_HAL_OP_TO_LAYOUT => {
            reorient::stage(call)
        }
        abi::UMAT_HAL_OP_HCONCAT | abi::UMAT_HAL_OP_VCONCAT | abi::UMAT_HAL_OP_MERGE => return concat::stages(call),
        abi::UMAT_HAL_OP_COPY_MAKE_BORDER => copy_make_border::stage(call),
        abi::UMAT_HAL_OP_CONVERT_TO => convert_to::stage(call),
        abi::UMAT_HAL_OP_CVT_COLOR | abi::UMAT_HAL_OP_CVT_COLOR_TWO_PLANE => cvt_color::stage(call),
        abi::UMAT_HAL_OP_GAUSSIAN_BLUR => gaussian_blur::stage(call),
        abi::UMAT_HAL_OP_BLUR | abi::UMAT_HAL_OP_BOX_FILTER => box_filter::stage(call),
        abi::UMAT_HAL_OP_FILTER_2D | abi::UMAT_HAL_OP_SEP_FILTER_2D => linear::stage(call),
        abi::UMAT_HAL_OP_SOBEL | abi::UMAT_HAL_OP_SCHARR | abi::UMAT_HAL_OP_LAPLACIAN => linear::derivative_stage(call),
        abi::UMAT_HAL_OP_MEDIAN_BLUR => median_blur::stage(call),
        abi::UMAT_HAL_OP_BILATERAL_FILTER => bilateral_filter::stage(call),
        abi::UMAT_HAL_OP_ERODE | abi::UMAT_HAL_OP_DILATE => morphology::stage(call),
        abi::UMAT_HAL_OP_ADAPTIVE_THRESHOLD => adaptive_threshold::stage(call),
        abi::UMAT_HAL_OP_RESIZE => resize::stage(call),
        abi::UMAT_HAL_OP_WARP_AFFINE | abi::UMAT_HAL_OP_WARP_PERSPECTIVE | abi::UMAT_HAL_OP_REMAP => {
            return warp::stages(call);
        }
        abi::UMAT_HAL_OP_PYR_DOWN | abi::UMAT_HAL_OP_PYR_UP => pyramid::stage(call),
        abi::UMAT_HAL_OP_BLOB_FROM_IMAGES => return preprocess::blob_stage(call).map(Vec::from_iter),
        _ => return Ok(Vec::new()),
    };
    Ok(vec![stage?])
}
