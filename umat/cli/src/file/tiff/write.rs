use std::io::{Seek, Write};

use anyhow::Result;
use tiff::encoder::{TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, ExtraSamples, PhotometricInterpretation, Tag};

use super::sample_format;
use crate::file::Array;

const STRIP_BYTES: usize = 1 << 20;
/// A plain TIFF's offsets have 32 bits, and its directory follows the pixels.
const MAX_PLAIN_BYTES: usize = 4_000_000_000;

/// Writes gray or RGB of any type, with or without alpha, uncompressed.
pub fn write(image: &Array, writer: &mut (impl Write + Seek)) -> Result<()> {
    if image.bytes.len() <= MAX_PLAIN_BYTES {
        write_directory(image, TiffEncoder::new(writer)?)
    } else {
        write_directory(image, TiffEncoder::new_big(writer)?)
    }
}

fn write_directory<K: TiffKind>(image: &Array, mut encoder: TiffEncoder<impl Write + Seek, K>) -> Result<()> {
    let (axes, dtype) = (image.desc.image()?, image.desc.dtype());
    let (channels, row_bytes) = (axes.channels.size as usize, axes.rows.stride as usize);
    let strip_rows = STRIP_BYTES.div_ceil(row_bytes);

    let mut directory = encoder.image_directory()?;
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for strip in image.bytes.chunks(strip_rows * row_bytes) {
        offsets.push(K::convert_offset(directory.write_data(strip)?)?);
        lengths.push(K::convert_offset(strip.len() as u64)?);
    }
    let color = if channels < 3 { PhotometricInterpretation::BlackIsZero } else { PhotometricInterpretation::RGB };
    directory.write_tag(Tag::ImageWidth, axes.columns.size as u32)?;
    directory.write_tag(Tag::ImageLength, axes.rows.size as u32)?;
    directory.write_tag(Tag::PhotometricInterpretation, color)?;
    directory.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    directory.write_tag(Tag::BitsPerSample, &[dtype.size() as u16 * 8; 4][..channels])?;
    directory.write_tag(Tag::SampleFormat, &[sample_format(dtype); 4][..channels])?;
    if channels.is_multiple_of(2) {
        directory.write_tag(Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
    }
    directory.write_tag(Tag::Compression, CompressionMethod::None)?;
    directory.write_tag(Tag::RowsPerStrip, strip_rows as u32)?;
    directory.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    directory.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
    Ok(directory.finish()?)
}
