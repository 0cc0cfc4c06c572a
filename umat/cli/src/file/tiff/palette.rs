//! Palette images. The decoder refuses them, but reads their indices once they are labelled as gray.

use std::io::{Read, Seek};

use anyhow::{Context, Result, ensure};
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, PhotometricInterpretation, Tag};
use umat_hal_api::DType;

use crate::file::Reader;
use crate::file::array::{Array, image_desc};

/// A copy of the file in which the current image is called gray.
pub fn relabel_as_gray(decoder: &mut Decoder<Reader>) -> Result<Vec<u8>> {
    let directory = decoder.ifd_pointer().context("it has no image")?.0 as usize;
    let short = if decoder.byte_order() == ByteOrder::BigEndian { u16::to_be_bytes } else { u16::to_le_bytes };
    let mut file = Vec::new();
    decoder.inner().rewind()?;
    decoder.inner().read_to_end(&mut file)?;

    // A directory is a count and then entries: a tag, a type, a count and a value. BigTIFF's fields are wider.
    let is_big = file.get(2..4) == Some(&short(43));
    let (first_entry, entry_bytes, value) = if is_big { (8, 20, 12) } else { (2, 12, 8) };
    let mut entries = file.get_mut(directory + first_entry..).unwrap_or_default().chunks_exact_mut(entry_bytes);
    let entry = entries.find(|entry| entry[..2] == short(Tag::PhotometricInterpretation.to_u16()));
    let entry = entry.context("its directory is damaged")?;
    entry[value..][..2].copy_from_slice(&short(PhotometricInterpretation::BlackIsZero.to_u16()));
    Ok(file)
}

/// The BGR image that `indices` stand for. `colors` has all the reds, then the greens, then the blues, in 16 bits.
pub fn look_up(indices: &Array, colors: &[u16]) -> Result<Array> {
    let axes = indices.desc.image()?;
    ensure!(
        indices.desc.dtype() == DType::U8 && axes.channels.size == 1,
        "its palette comes with alpha or more than 256 colours; save it as RGB"
    );
    let count = colors.len() / 3;
    let mut image = Array::zeros(image_desc(DType::U8, axes.columns.size as u32, axes.rows.size as u32, 3)?)?;
    for (pixel, &index) in image.bytes.as_chunks_mut().0.iter_mut().zip(&indices.bytes) {
        ensure!(usize::from(index) < count, "its palette has no colour {index}");
        *pixel = [2, 1, 0].map(|channel| (colors[channel * count + usize::from(index)] >> 8) as u8);
    }
    Ok(image)
}
