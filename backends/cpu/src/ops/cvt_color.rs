use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut};
use umat_hal_api::ops::cvt_color::{Conversion, GRAY_FIXED_WEIGHTS, GRAY_SHIFT, GRAY_WEIGHTS, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{Error, Result};

use crate::cast::with_pixel_type;
use crate::families::Kernel;
use crate::families::per_pixel::PerPixel;
use crate::shuffle::{Byte, PixelShuffle};
use crate::simd::{Level, vectorised};

trait Channel: Pod + Send + Sync {
    const OPAQUE: Self;

    fn gray(blue: Self, green: Self, red: Self) -> Self;
}

macro_rules! integer_channels {
    ($($type:ty),*) => {$(
        impl Channel for $type {
            const OPAQUE: Self = Self::MAX;

            #[inline(always)]
            fn gray(blue: Self, green: Self, red: Self) -> Self {
                let [b, g, r] = GRAY_FIXED_WEIGHTS;
                ((blue as u32 * b + green as u32 * g + red as u32 * r + (1 << (GRAY_SHIFT - 1))) >> GRAY_SHIFT) as Self
            }
        }
    )*};
}
integer_channels!(u8, u16);

impl Channel for f32 {
    const OPAQUE: Self = 1.0;

    #[inline(always)]
    fn gray(blue: Self, green: Self, red: Self) -> Self {
        let [b, g, r] = GRAY_WEIGHTS;
        blue * b + green * g + red * r
    }
}

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (params, src) = (Params::new(request)?, request.input(0)?);
    let walk = PerPixel::pixels(src, &request.outputs[0])?;
    with_pixel_type!(src.dtype(), T => kernel::<T>(level, &params, walk))
}

fn kernel<T: Channel>(level: Level, params: &Params, walk: PerPixel) -> Result<Kernel> {
    let convert = match (params.conversion, params.src_channels) {
        (Conversion::Reorder { sources }, _) => {
            let size = size_of::<T>();
            let byte = |index: usize| match sources[index / size] {
                Some(channel) => Byte::OfPixel(usize::from(channel) * size + index % size),
                None => Byte::Constant(bytes_of(&T::OPAQUE)[index % size]),
            };
            let pixel: Vec<_> = (0..params.dst_channels * size).map(byte).collect();
            let shuffle = PixelShuffle::new(level, params.src_channels * size, &pixel);
            return Ok(walk.kernel(move |block| shuffle.apply(block.inputs[0], block.output)));
        }
        (Conversion::Gray { blue: 0 }, 3) => gray::<T, 3, 0>,
        (Conversion::Gray { blue: 2 }, 3) => gray::<T, 3, 2>,
        (Conversion::Gray { blue: 0 }, 4) => gray::<T, 4, 0>,
        (Conversion::Gray { blue: 2 }, 4) => gray::<T, 4, 2>,
        (other, _) => return Err(Error::unsupported(format!("the CPU backend lacks {other:?}"))),
    };
    Ok(walk.kernel(move |block| convert(level, cast_slice(block.inputs[0]), cast_slice_mut(block.output))))
}

fn gray<T: Channel, const CHANNELS: usize, const BLUE: usize>(level: Level, source: &[T], target: &mut [T]) {
    vectorised!(level, _ => for (target, pixel) in target.iter_mut().zip(source.as_chunks::<CHANNELS>().0) {
        *target = T::gray(pixel[BLUE], pixel[1], pixel[2 - BLUE]);
    })
}
