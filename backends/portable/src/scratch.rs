//! An image between two launches.

use umat_hal_api::{Axis, Result};
use umat_hal_kernel::access::{Format, Image, View};
use umat_hal_kernel::{Operand, Plan};

/// Images with aligned rows, in more of the plan's scratch.
pub(crate) fn scratch(format: Format, [width, height, images]: [u64; 3], plan: &mut Plan) -> Result<Image> {
    let pitch = (width * format.bytes() as u64).next_multiple_of(16);
    let offset = plan.scratch_bytes.next_multiple_of(16);
    plan.scratch_bytes = offset + images * height * pitch;
    let axis = |size, stride: u64| Axis { size, stride: stride as i64 };
    Image::new(&View {
        operand: Operand::Scratch,
        dtype: format.dtype,
        offset,
        axes: vec![axis(images, height * pitch), axis(height, pitch), axis(width, format.bytes() as u64)],
        channels: axis(format.channels as u64, format.dtype.size() as u64),
    })
}
