mod histogram;
mod network;

use umat_hal_api::Result;
use umat_hal_api::ops::median_blur;
use umat_hal_api::spec::Request;

use crate::cast::with_type;
use crate::families::Kernel;
use crate::families::window::Frame;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let frame = Frame::new(level, request, median_blur::window(request)?)?;
    let filter = match frame.window.size[0] {
        1 => frame.filter(2, |rows, _, target| target.copy_from_slice(rows.get(0))),
        3 | 5 => with_type!(frame.dtype, T => network::filter::<T>(frame), U8 u8, U16 u16, I16 i16, F32 f32),
        _ => histogram::filter(frame),
    };
    Ok(filter.kernel())
}
