//! Copies the pixels around each point into a line for each tap.

use std::ptr;

use umat_hal_api::Axis;
use umat_hal_api::ops::Border;

use super::{CHUNK, LINE};
use crate::run::Run;
use crate::simd::prefetch;

/// How far ahead of their use pixels are asked for.
const ROWS_AHEAD: isize = 8;

/// One sheet of the input.
pub(super) struct Source {
    top: Run,
    rows: Axis,
    border: Border,
}

/// What stands for the taps of each point that fall on a constant border.
#[derive(Clone, Copy)]
pub(super) struct Beyond<'a> {
    pub pixels: &'a [u8],
    /// The bytes from one point's pixel to the next.
    pub step: usize,
}

impl Source {
    pub(super) fn new(top: Run, rows: Axis, border: Border) -> Self {
        Self { top, rows, border }
    }

    /// Fills `taps`² lines, row by row, for the points whose first taps are at these columns and rows.
    ///
    /// # Safety
    /// The sheet is readable.
    pub(super) unsafe fn fetch(&self, taps: usize, corners: [&[i32]; 2], beyond: Beyond<'_>, lines: &mut [u8]) {
        macro_rules! fetchers {
            ($($element:literal: $($channels:literal)*;)*) => {
                match (self.top.element_size, self.top.channels) {
                    $($(($element, $channels) => match taps {
                        1 => Self::fetch_as::<$element, $channels, 1>,
                        2 => Self::fetch_as::<$element, $channels, 2>,
                        _ => Self::fetch_as::<$element, $channels, 4>,
                    },)*)*
                    _ => unreachable!("a sheet has at most 4 channels"),
                }
            };
        }
        let fetch = fetchers!(1: 1 2 3 4; 2: 1 2 3 4; 4: 1 2 3 4; 8: 1 2 3 4;);
        assert!(corners[0].len() <= CHUNK && lines.len() >= taps * taps * LINE * self.top.element_size);
        // SAFETY: the caller's promise, and the lines hold every pixel of the chunk with slack after it.
        unsafe { fetch(self, corners, beyond, lines.as_mut_ptr()) }
    }

    /// Asks the cache for what later output rows will read. A turned image defeats the processor's own guesses.
    ///
    /// Those rows lie at a right angle to this one. Each of four consecutive rows asks for a quarter of the points.
    pub(super) fn prefetch(&self, [xs, ys]: [&[i32]; 2], output_row: usize) {
        let ahead =
            |along: &[i32]| (along[along.len() - 1] as isize - along[0] as isize) * ROWS_AHEAD / along.len() as isize;
        let (right, down) = (-ahead(ys), ahead(xs));
        for (&x, &y) in xs.iter().zip(ys).skip(output_row % 4).step_by(4) {
            let (x, y) = (x as isize + right, y as isize + down);
            if (x as usize) < self.top.pixels && (y as u64) < self.rows.size {
                prefetch(self.top.start.wrapping_offset(y * self.rows.stride as isize + x * self.top.pixel_stride));
            }
        }
    }

    unsafe fn fetch_as<const SIZE: usize, const CHANNELS: usize, const TAPS: usize>(
        &self,
        [xs, ys]: [&[i32]; 2],
        beyond: Beyond<'_>,
        lines: *mut u8,
    ) {
        let Run { start, pixels: width, pixel_stride, channel_stride, .. } = self.top;
        let (height, row_stride) = (self.rows.size as usize, self.rows.stride as isize);
        let is_packed =
            pixel_stride == (SIZE * CHANNELS) as isize && (CHANNELS == 1 || channel_stride == SIZE as isize);
        // Three channels are copied as four, which needs one more column. The next pixel overwrites the fourth.
        let (padded, reach) = const { (SIZE * CHANNELS.next_power_of_two(), TAPS + (CHANNELS == 3) as usize) };
        let columns = if is_packed { (width + 1).saturating_sub(reach) } else { 0 };
        let rows = (height + 1).saturating_sub(TAPS);
        for (index, (&x, &y)) in xs.iter().zip(ys).enumerate() {
            let first = lines.wrapping_add(index.wrapping_mul(SIZE * CHANNELS));
            if (x as u32 as usize) < columns && (y as u32 as usize) < rows {
                let offset =
                    (y as isize).wrapping_mul(row_stride).wrapping_add(x as isize * (SIZE * CHANNELS) as isize);
                let mut from = start.wrapping_offset(offset);
                for row in 0..TAPS {
                    for column in 0..TAPS {
                        let to = first.wrapping_add((row * TAPS + column) * LINE * SIZE);
                        // SAFETY: the bytes lie in one row of the sheet, and in one line.
                        unsafe { copy(from.wrapping_add(column * SIZE * CHANNELS), to, padded) };
                    }
                    from = from.wrapping_offset(row_stride);
                }
                continue;
            }
            let constant = beyond.pixels[index.wrapping_mul(beyond.step)..][..SIZE * CHANNELS].as_ptr();
            let is_outside = |first: i32, len: usize| first <= -(TAPS as i32) || first >= len as i32;
            if self.border == Border::Constant && (is_outside(x, width) || is_outside(y, height)) {
                for tap in 0..TAPS * TAPS {
                    // SAFETY: one pixel goes to its place in a line.
                    unsafe { copy(constant, first.wrapping_add(tap * LINE * SIZE), SIZE * CHANNELS) };
                }
            } else {
                // SAFETY: the caller's promise.
                unsafe { self.fetch_anywhere::<SIZE, CHANNELS>([x, y], TAPS, constant, first) };
            }
        }
    }

    /// One point's taps, at any place and with any strides.
    #[inline(never)]
    unsafe fn fetch_anywhere<const SIZE: usize, const CHANNELS: usize>(
        &self,
        [x, y]: [i32; 2],
        taps: usize,
        constant: *const u8,
        to: *mut u8,
    ) {
        let locate = |first: i32, tap: usize, len: u64, stride: isize| {
            Some(self.border.locate(i64::from(first) + tap as i64, len)? as isize * stride)
        };
        let mut columns = [None; 4];
        for (tap, column) in columns[..taps].iter_mut().enumerate() {
            *column = locate(x, tap, self.top.pixels as u64, self.top.pixel_stride);
        }
        for row_tap in 0..taps {
            let row = locate(y, row_tap, self.rows.size, self.rows.stride as isize);
            for (tap, column) in (row_tap * taps..).zip(&columns[..taps]) {
                let (from, stride) = match row.zip(*column) {
                    Some((row, column)) => {
                        (self.top.start.wrapping_offset(row + column).cast_const(), self.top.channel_stride)
                    }
                    None => (constant, SIZE as isize),
                };
                for channel in 0..CHANNELS {
                    let to = to.wrapping_add((tap * LINE + channel) * SIZE);
                    // SAFETY: the element is the sheet's or the constant's, and goes to its place in a line.
                    unsafe { copy(from.wrapping_offset(channel as isize * stride), to, SIZE) };
                }
            }
        }
    }
}

/// A few bytes, whose constant count makes one or two moves of it.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller lends both ranges, of which one is an input and the other scratch.
    unsafe { ptr::copy_nonoverlapping(from, to, bytes) }
}
