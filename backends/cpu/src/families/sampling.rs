//! Operators whose output columns come from fixed input columns, and whose rows from fixed input rows.

use bytemuck::{Pod, cast_slice_mut};

use super::Kernel;
use super::sheets::Sheets;
use crate::run::Reader;
use crate::scratch::Scratch;
use crate::shuffle::Gather;
use crate::simd::{Level, MAX_VECTOR_BYTES};

/// Copies to each output pixel the input pixel in one of `columns`, in the row that `source_row` gives.
pub(crate) fn pick(
    level: Level,
    sheets: Sheets,
    columns: impl Iterator<Item = u32>,
    source_row: impl Fn(u32) -> u32 + Send + Sync + 'static,
) -> Kernel {
    let pixel = sheets.pixel_bytes();
    let gather = Gather::new(level, pixel, columns.map(|x| x as usize * pixel));
    Box::new(move |origins| {
        sheets.split(origins, 3, &|band| {
            let mut reader = Reader::default();
            band.for_each(|row, target| {
                // SAFETY: the reader is the task's own.
                unsafe { row.read(source_row(row.y as u32) as usize, &mut reader) };
                gather.apply(reader.bytes(), target);
            });
        });
    })
}

/// An interpolation between `TAPS` neighbours on each axis: along the input rows first, and then between them.
pub(crate) trait Blend<const TAPS: usize>: Send + Sync + 'static {
    type Element: Pod;
    type Sum: Pod;

    /// The input rows for output row `y`. They lie within `TAPS` consecutive rows.
    fn rows(&self, y: u32) -> [u32; TAPS];

    /// Makes a row of sums from each one's taps.
    fn horizontal(&self, taps: &[[Self::Element; TAPS]], sums: &mut [Self::Sum]);

    /// Makes output row `y` from the sums of its input rows.
    fn vertical(&self, y: u32, rows: [&[Self::Sum]; TAPS], target: &mut [Self::Element]);
}

/// Blends each output pixel from the input pixels in its `columns`.
pub(crate) fn blend<const TAPS: usize, B: Blend<TAPS>>(
    level: Level,
    sheets: Sheets,
    columns: impl Iterator<Item = [u32; TAPS]>,
    blend: B,
) -> Kernel {
    let (channels, size, len) = (sheets.channels(), size_of::<B::Element>(), sheets.target_row_elements());
    let starts = columns
        .flat_map(|taps| (0..channels).flat_map(move |channel| taps.map(|x| (x as usize * channels + channel) * size)));
    let gather = Gather::new(level, size, starts);
    Box::new(move |origins| {
        sheets.split(origins, 4 * TAPS, &|band| {
            let (mut reader, mut gathered) = (Reader::default(), Scratch::default());
            // The slack lets the gather's last stores be whole vectors.
            let gathered = gathered.take::<B::Element>(len * TAPS + MAX_VECTOR_BYTES);
            // Input row `y` is kept in slot `y % TAPS`.
            let mut slots: [(Option<u32>, Scratch); TAPS] = std::array::from_fn(|_| Default::default());
            band.for_each(|row, target| {
                if !row.follows {
                    slots.iter_mut().for_each(|(held, _)| *held = None);
                }
                let rows = blend.rows(row.y as u32);
                for y in rows {
                    let (held, sums) = &mut slots[y as usize % TAPS];
                    if held.replace(y) != Some(y) {
                        // SAFETY: the reader is the task's own.
                        unsafe { row.read(y as usize, &mut reader) };
                        gather.apply(reader.bytes(), cast_slice_mut(gathered));
                        blend.horizontal(&gathered.as_chunks().0[..len], sums.take(len));
                    }
                }
                let sums = rows.map(|y| slots[y as usize % TAPS].1.get(len));
                blend.vertical(row.y as u32, sums, cast_slice_mut(target));
            });
        });
    })
}
