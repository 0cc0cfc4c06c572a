//! The forms of `remap`'s maps.

use crate::{DType, Error, Result, TensorDesc};

/// The bits of each fraction in [`Maps::Fixed`].
pub const FRACTION_BITS: u32 = 5;

/// How `map1` and `map2` hold coordinates. They have the output's size, and one image or one for each of the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Maps {
    /// `map1` has the two channels X and Y, in f32 or i16.
    Pairs,
    /// `map1` is X and `map2` is Y, in f32.
    Planes,
    /// `map1` has the whole parts of X and Y in i16. The 16-bit `map2` has the 32nds of X in bits 0 to 4, and those of Y
    /// in bits 5 to 9. For nearest sampling, halves round up.
    Fixed,
}

impl Maps {
    /// The maps' form, and their width and height.
    pub(super) fn check(src: &TensorDesc, map1: &TensorDesc, map2: Option<&TensorDesc>) -> Result<(Self, [i64; 2])> {
        let form = |map: &TensorDesc| map.image().ok().map(|image| (map.dtype(), image.channels.size));
        let got = || map2.map_or(format!("{map1} alone"), |map2| format!("{map1} and {map2}"));
        let maps = match (form(map1), map2.map(form)) {
            (Some((DType::F32 | DType::I16, 2)), None) => Self::Pairs,
            (Some((DType::F32, 1)), Some(Some((DType::F32, 1)))) => Self::Planes,
            (Some((DType::I16, 2)), Some(Some((DType::U16 | DType::I16, 1)))) => Self::Fixed,
            _ => {
                return Err(Error::invalid(format!(
                    "the maps must be two f32 images of one channel, one f32 or i16 image of two, or i16 of two with \
                     u16 of one; got {}",
                    got()
                )));
            }
        };
        let sizes = |map: &TensorDesc| map.image().map(|image| [image.batch.size, image.columns.size, image.rows.size]);
        let (wanted @ [count, width, height], images) = (sizes(map1)?, src.image()?.batch.size);
        if map2.map(sizes).transpose()?.is_some_and(|sizes| sizes != wanted) {
            return Err(Error::invalid(format!("the maps must have one size, got {}", got())));
        }
        if count != 1 && count != images {
            return Err(Error::invalid(format!("a batch of {images} needs one map or as many, got {count}")));
        }
        Ok((maps, [width as i64, height as i64]))
    }
}
