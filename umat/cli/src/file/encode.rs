//! Writes an array in a format that can hold it.

use std::io::{Seek, Write};

use anyhow::Result;
use image::ExtendedColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
use image::ImageEncoder;
use image::codecs::{bmp::BmpEncoder, jpeg::JpegEncoder, png::PngEncoder, webp::WebPEncoder};
use umat_hal_api::DType;

use super::{Array, Format, npy, tiff};

const JPEG_QUALITY: u8 = 95;

pub fn write(format: Format, mut array: Array, writer: &mut (impl Write + Seek)) -> Result<()> {
    format.check(&array.desc)?;
    if format != Format::Npy {
        array.swap_red_and_blue();
    }
    match format {
        Format::Png => encode(PngEncoder::new(writer), &array),
        Format::Jpeg => encode(JpegEncoder::new_with_quality(writer, JPEG_QUALITY), &array),
        Format::WebP => encode(WebPEncoder::new_lossless(writer), &array),
        Format::Bmp => encode(BmpEncoder::new(writer), &array),
        Format::Tiff => tiff::write(&array, writer),
        Format::Npy => npy::write(&array, writer),
    }
}

fn encode(encoder: impl ImageEncoder, image: &Array) -> Result<()> {
    let axes = image.desc.image()?;
    let colors = if image.desc.dtype() == DType::U8 { [L8, La8, Rgb8, Rgba8] } else { [L16, La16, Rgb16, Rgba16] };
    let color = colors[axes.channels.size as usize - 1];
    Ok(encoder.write_image(&image.bytes, axes.columns.size as u32, axes.rows.size as u32, color)?)
}
