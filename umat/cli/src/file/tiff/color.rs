//! TIFF's other ways of storing colour, which the decoder hands over as they are.

use anyhow::{Result, bail};
use bytemuck::Pod;
use umat_hal_api::DType;

use crate::file::array::{Array, image_desc};

/// Takes inks at face value, with no colour profile, as OpenCV and Pillow do.
pub fn cmyk_to_rgb(image: &Array) -> Result<Array> {
    convert(image, 3, |[c, m, y, k]| [c, m, y, 0.0].map(|ink| (1.0 - ink) * (1.0 - k)))
}

/// JPEG's full-range conversion.
pub fn ycbcr_to_rgb(image: &Array) -> Result<Array> {
    convert(image, 3, |[y, cb, cr, _]| {
        let (cb, cr) = (cb - 128.0 / 255.0, cr - 128.0 / 255.0);
        [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb, 0.0]
    })
}

/// Undoes premultiplied alpha, which no other format has.
pub fn divide_by_alpha(image: &Array) -> Result<Array> {
    let channels = image.desc.image()?.channels.size as usize;
    convert(image, channels, |mut pixel| {
        let alpha = pixel[channels - 1];
        if alpha > 0.0 {
            pixel[..channels - 1].iter_mut().for_each(|color| *color /= alpha);
        }
        pixel
    })
}

/// Maps each pixel, of up to four values from 0 to 1, to one of `channels` values.
fn convert(image: &Array, channels: usize, map: impl Fn([f32; 4]) -> [f32; 4]) -> Result<Array> {
    let (axes, dtype) = (image.desc.image()?, image.desc.dtype());
    let mut result = Array::zeros(image_desc(dtype, axes.columns.size as u32, axes.rows.size as u32, channels)?)?;
    let (from, to) = (axes.channels.size as usize, channels);
    let pixels = image.bytes.chunks_exact(from * dtype.size()).zip(result.bytes.chunks_exact_mut(to * dtype.size()));
    match (dtype, from) {
        (DType::U8, ..=4) => apply(pixels, |x: u8| f32::from(x) / 255.0, map, |x| (x * 255.0).round() as u8),
        (DType::U16, ..=4) => apply(pixels, |x: u16| f32::from(x) / 65535.0, map, |x| (x * 65535.0).round() as u16),
        (DType::F32, ..=4) => apply(pixels, |x: f32| x, map, |x| x),
        _ => bail!("its {from} channels of {dtype} are CMYK or premultiplied; save it as plain gray or RGB"),
    }
    Ok(result)
}

fn apply<'a, T: Pod>(
    pixels: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
    load: impl Fn(T) -> f32,
    map: impl Fn([f32; 4]) -> [f32; 4],
    store: impl Fn(f32) -> T,
) {
    for (source, target) in pixels {
        let mut pixel = [0.0; 4];
        for (value, bytes) in pixel.iter_mut().zip(source.chunks_exact(size_of::<T>())) {
            *value = load(bytemuck::pod_read_unaligned(bytes));
        }
        for (value, bytes) in map(pixel).into_iter().zip(target.chunks_exact_mut(size_of::<T>())) {
            bytes.copy_from_slice(bytemuck::bytes_of(&store(value)));
        }
    }
}
