//! Bilinear demosaicing, a row at a time.

use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};
use umat_hal_api::Result;
use umat_hal_api::ops::cvt_color::{GRAY_WEIGHTS, SHIFT, fixed};
use umat_hal_api::spec::Request;

use super::Planes;
use super::formulas::Channel;
use crate::families::Kernel;
use crate::families::rows::{Row, Rows};
use crate::simd::vectorised;

pub(super) trait Sample: Channel + Into<u32> {
    fn low_bits(value: u32) -> Self;
}

impl Sample for u8 {
    #[inline(always)]
    fn low_bits(value: u32) -> Self {
        value as Self
    }
}

impl Sample for u16 {
    #[inline(always)]
    fn low_bits(value: u32) -> Self {
        value as Self
    }
}

pub(super) fn kernel<T: Sample>(planes: Planes, request: &Request<'_>, red: [u8; 2]) -> Result<Kernel> {
    let (level, image, luma) =
        (planes.level, request.input(0)?.image()?, GRAY_WEIGHTS.map(|weight| fixed(weight) as u32));
    let (height, width) = (image.rows.size as usize, image.columns.size as usize);
    let is_gray = planes.params.dst_channels == 1;
    Ok(Rows::new(request)?.kernel(move |Row { y, mut sources, output, scratch: [scratch, ..], .. }| {
        if height.min(width) < 3 {
            output.fill(0);
            if !is_gray {
                planes.join::<T>(output, scratch, |colors| colors.into_iter().for_each(bytemuck::fill_zeroes));
            }
            return;
        }
        let y = y.clamp(1, height - 2);
        let rows = sources.read([(0, y - 1), (0, y), (0, y + 1)]).map(cast_slice::<_, T>);
        // A row has green and one other colour, which is its own. Its inside starts at column 1.
        let (is_red, starts_green) = (y % 2 == usize::from(red[1]), (y as u8 ^ red[0] ^ red[1]) & 1 == 0);
        if is_gray {
            let (gray, k) = (cast_slice_mut::<_, T>(output), if is_red { [luma[2], luma[1], luma[0]] } else { luma });
            vectorised!(level, _ => {
                let (inside, k) = (Inside::new(rows, starts_green), k);
                for (index, gray) in gray[1..][..inside.len].iter_mut().enumerate() {
                    let [own, green, other] = inside.sums(index);
                    *gray = T::low_bits((own * k[0] + green * k[1] + other * k[2] + (2 << SHIFT)) >> (SHIFT + 2));
                }
            });
            return copy_edges(gray);
        }
        planes.join::<T>(output, scratch, |[blue, green, red]| {
            let (own, other) = if is_red { (red, blue) } else { (blue, red) };
            vectorised!(level, _ => {
                let inside = Inside::new(rows, starts_green);
                let targets = own[1..][..inside.len].iter_mut().zip(&mut green[1..]).zip(&mut other[1..]);
                for (index, ((own, green), other)) in targets.enumerate() {
                    let (sums, mean) = (inside.sums(index), |sum: u32| T::low_bits((sum + 2) >> 2));
                    (*own, *green, *other) = (mean(sums[0]), mean(sums[1]), mean(sums[2]));
                }
            });
            [own, green, other].into_iter().for_each(copy_edges);
        });
    }))
}

/// Three rows of the mosaic, around the pixels of the middle one that are not on its edge.
struct Inside<'a, T> {
    rows: [&'a [T]; 3],
    len: usize,
    starts_green: bool,
}

impl<'a, T: Sample> Inside<'a, T> {
    #[inline(always)]
    fn new(rows: [&'a [T]; 3], starts_green: bool) -> Self {
        let width = rows[0].len();
        assert!(width > 2 && rows[1].len() == width && rows[2].len() == width);
        Self { rows, len: width - 2, starts_green }
    }

    /// Four times the row's own colour, green and the other colour, at one of `len` pixels.
    #[inline(always)]
    fn sums(&self, index: usize) -> [u32; 3] {
        assert!(index < self.len);
        // SAFETY: each row has `len + 2` elements.
        let at = |y: usize, x: usize| -> u32 { unsafe { *self.rows[y].get_unchecked(index + x) }.into() };
        let (centre, across, down) = (4 * at(1, 1), at(1, 0) + at(1, 2), at(0, 1) + at(2, 1));
        let corners = at(0, 0) + at(0, 2) + at(2, 0) + at(2, 2);
        let is_green = (index as u16 & 1 == 0) == self.starts_green;
        let choose = |at_green, elsewhere| select_unpredictable(is_green, at_green, elsewhere);
        [choose(2 * across, centre), choose(centre, across + down), choose(2 * down, corners)]
    }
}

fn copy_edges<T: Copy>(row: &mut [T]) {
    (row[0], row[row.len() - 1]) = (row[1], row[row.len() - 2]);
}
