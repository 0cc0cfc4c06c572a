//! umat's operators in the kernel language, for any device that compiles kernels.
#![forbid(unsafe_code)]

pub mod add;
pub mod arithmetic;
pub mod convert_to;
pub mod cvt_color;
pub mod gaussian_blur;
pub mod mask;
pub mod resize;
pub mod sampling;
mod separable;

use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Error, Result, abi};
use umat_hal_kernel::Plan;

/// The launches that carry out a call on a device. Nothing is traced or compiled yet.
pub fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    match request.spec.id {
        abi::UMAT_HAL_OP_ADD => arithmetic::plan(add::Add, request, device),
        abi::UMAT_HAL_OP_CONVERT_TO => convert_to::plan(request, device),
        abi::UMAT_HAL_OP_CVT_COLOR => cvt_color::plan(request, device),
        abi::UMAT_HAL_OP_GAUSSIAN_BLUR => gaussian_blur::plan(request, device),
        abi::UMAT_HAL_OP_RESIZE => resize::plan(request, device),
        _ => Err(Error::unsupported(format!("there is no portable kernel for {}", request.spec.name))),
    }
}
