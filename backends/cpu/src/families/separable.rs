//! Filters that go down the columns and then along the rows.
//!
//! In that order, packed input rows are read where they lie, and a task needs one row of scratch.

use std::collections::VecDeque;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use smallvec::SmallVec;
use umat_hal_api::ops::Border;

use super::Kernel;
use super::sheets::Sheets;
use crate::run::Reader;
use crate::scratch::Scratch;
use crate::simd::MAX_VECTOR_BYTES;

/// A filter's two passes. Rows of zeros must give sums of zero, which then serve as the constant border.
pub(crate) trait Separable: Send + Sync + 'static {
    type Element: Pod;
    type Sum: Pod;

    /// Combines the window's rows, top first, element by element.
    fn vertical(&self, rows: &[&[Self::Element]], sums: &mut [Self::Sum]);

    /// Makes an output row from sums that reach the radius beyond each end.
    fn horizontal(&self, sums: &[Self::Sum], channels: usize, target: &mut [Self::Element]);
}

/// A filter whose window reaches `radius_x` and `radius_y` to each side.
pub(crate) fn kernel<F: Separable>(
    sheets: Sheets,
    [radius_x, radius_y]: [u32; 2],
    border: Border,
    filter: F,
) -> Kernel {
    let (channels, len, height) = (sheets.channels(), sheets.target_row_elements(), sheets.source.rows.size);
    let (halo, taps) = (radius_x as usize * channels, 2 * radius_y as usize + 1);
    let halo_copies = halo_copies(border, radius_x, sheets.source.columns.size, channels);
    // Starts the row proper, after its left halo, on a vector boundary.
    let lead = halo.next_multiple_of(MAX_VECTOR_BYTES) - halo;
    let zeros = vec![0u32; if border == Border::Constant { (len * size_of::<F::Element>()).div_ceil(4) } else { 0 }];
    Box::new(move |origins| {
        sheets.split(origins, 2 + (radius_x + radius_y) as usize, &|band| {
            let mut window: VecDeque<Reader> = (0..taps).map(|_| Reader::default()).collect();
            let mut scratch = Scratch::default();
            let sums = &mut scratch.take::<F::Sum>(lead + len + 2 * halo)[lead..];
            band.for_each(|row, target| {
                window.rotate_left(1);
                for (tap, reader) in window.iter_mut().enumerate().skip(if row.follows { taps - 1 } else { 0 }) {
                    match border.locate((row.y + tap) as i64 - i64::from(radius_y), height) {
                        // SAFETY: the readers are the task's own.
                        Some(y) => unsafe { row.read(y as usize, reader) },
                        None => reader.clear(),
                    }
                }
                let rows = window.iter().map(|reader| match reader.bytes() {
                    [] => cast_slice(&zeros),
                    bytes => cast_slice(bytes),
                });
                filter.vertical(&rows.collect::<SmallVec<[_; 32]>>(), &mut sums[halo..][..len]);
                for &(to, from) in &halo_copies {
                    sums[to] = sums[from];
                }
                filter.horizontal(sums, channels, cast_slice_mut(target));
            });
        });
    })
}

/// Each element of the halos, with the element that it repeats, as indices into a row that has both halos. A constant
/// border has none, and keeps the zeros that scratch starts with.
fn halo_copies(border: Border, radius: u32, width: u64, channels: usize) -> Vec<(usize, usize)> {
    let (radius, end) = (i64::from(radius), width as i64);
    let element = |x: i64, channel: usize| (x + radius) as usize * channels + channel;
    (-radius..0)
        .chain(end..end + radius)
        .filter_map(|x| Some((x, border.locate(x, width)? as i64)))
        .flat_map(|(to, from)| (0..channels).map(move |channel| (element(to, channel), element(from, channel))))
        .collect()
}
