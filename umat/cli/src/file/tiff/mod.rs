//! TIFF, through the `tiff` crate itself: `image` knows few of its sample types.

mod color;
mod palette;
mod read;
mod write;

pub use read::read;
use tiff::tags::SampleFormat;
use umat_hal_api::DType;
pub use write::write;

fn sample_format(dtype: DType) -> SampleFormat {
    match dtype {
        DType::U8 | DType::U16 => SampleFormat::Uint,
        _ if dtype.is_float() => SampleFormat::IEEEFP,
        _ => SampleFormat::Int,
    }
}
