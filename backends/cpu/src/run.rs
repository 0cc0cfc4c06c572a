//! Strided pixels as plain slices. Inner loops see only slices; whatever is not packed is staged here.

use std::{ptr, slice};

use smallvec::SmallVec;

use crate::planes::{deinterleave, interleave, repeat_start};
use crate::scratch::Scratch;
use crate::simd::Level;

/// A line of pixels in a tensor. Strides are in bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Run {
    pub start: *mut u8,
    pub element_size: usize,
    pub pixels: usize,
    pub pixel_stride: isize,
    pub channels: usize,
    pub channel_stride: isize,
}

impl Run {
    pub(crate) fn packed_bytes(&self) -> usize {
        self.pixels * self.channels * self.element_size
    }

    fn has_packed_pixels(&self) -> bool {
        self.channels == 1 || self.channel_stride == self.element_size as isize
    }

    pub(crate) fn is_slice(&self) -> bool {
        self.has_packed_pixels()
            && (self.pixels == 1 || self.pixel_stride == (self.channels * self.element_size) as isize)
    }

    fn packed_at(&self, start: *mut u8) -> Self {
        let (pixel, element) = (self.channels * self.element_size, self.element_size);
        Self { start, pixel_stride: pixel as isize, channel_stride: element as isize, ..*self }
    }

    /// # Safety
    /// The runs have one shape and do not overlap; `self` is readable and `to` is writable.
    pub(crate) unsafe fn copy_to(&self, to: &Self) {
        // SAFETY: the caller lends both runs.
        if unsafe { self.copy_in_bulk(to) } {
            return;
        }
        let whole_pixels = self.has_packed_pixels() && to.has_packed_pixels();
        let (passes, bytes) =
            if whole_pixels { (1, self.channels * self.element_size) } else { (self.channels, self.element_size) };
        for channel in 0..passes as isize {
            let source = self.start.wrapping_offset(channel * self.channel_stride);
            let target = to.start.wrapping_offset(channel * to.channel_stride);
            let (source_stride, target_stride, pixels) = (self.pixel_stride, to.pixel_stride, self.pixels as isize);
            macro_rules! pieces_of {
                ($bytes:expr) => {
                    for pixel in 0..pixels {
                        let (source, target) = (
                            source.wrapping_offset(pixel * source_stride),
                            target.wrapping_offset(pixel * target_stride),
                        );
                        // SAFETY: both pieces lie in their runs.
                        unsafe { ptr::copy_nonoverlapping(source, target, $bytes) };
                    }
                };
            }
            // A constant size turns the copy into one or two moves.
            match bytes {
                1 => pieces_of!(1),
                2 => pieces_of!(2),
                3 => pieces_of!(3),
                4 => pieces_of!(4),
                6 => pieces_of!(6),
                8 => pieces_of!(8),
                12 => pieces_of!(12),
                16 => pieces_of!(16),
                _ => pieces_of!(bytes),
            }
        }
    }

    /// Copies between a slice and planes, or one pixel to a whole slice, and says whether it was such a case. A mask that
    /// is stretched over channels is planes that coincide.
    ///
    /// # Safety
    /// As for [`copy_to`](Self::copy_to).
    unsafe fn copy_in_bulk(&self, to: &Self) -> bool {
        let is_planar = |run: &Self| (2..=4).contains(&run.channels) && run.pixel_stride == run.element_size as isize;
        let planes = |run: Self| {
            (0..run.channels as isize).map(move |index| run.start.wrapping_offset(index * run.channel_stride))
        };
        let (size, plane_bytes) = (self.element_size, self.pixels * self.element_size);
        // SAFETY: the caller lends both runs, each slice lies in one, and the planes of a writable run are disjoint.
        unsafe {
            if to.is_slice() && self.pixel_stride == 0 && self.pixels > 1 {
                Self { pixels: 1, ..*self }.copy_to(&Self { pixels: 1, ..*to });
                repeat_start(slice::from_raw_parts_mut(to.start, to.packed_bytes()), self.channels * size);
            } else if to.is_slice() && is_planar(self) {
                let planes: SmallVec<[_; 4]> =
                    planes(*self).map(|start| slice::from_raw_parts(start, plane_bytes)).collect();
                interleave(Level::new(), size, &planes, slice::from_raw_parts_mut(to.start, to.packed_bytes()));
            } else if self.is_slice() && is_planar(to) {
                let mut planes: SmallVec<[_; 4]> =
                    planes(*to).map(|start| slice::from_raw_parts_mut(start, plane_bytes)).collect();
                deinterleave(Level::new(), size, slice::from_raw_parts(self.start, self.packed_bytes()), &mut planes);
            } else {
                return false;
            }
        }
        true
    }

    /// Lets `fill` write the run as a packed slice. The slice starts with the run's values if `keep` is set.
    ///
    /// # Safety
    /// The run is writable, and nothing else uses it during the call.
    #[inline]
    pub(crate) unsafe fn write(&self, staging: &mut Scratch, keep: bool, fill: impl FnOnce(&mut [u8])) {
        // SAFETY: the caller lends the run, and the staging memory is its packed size.
        unsafe {
            if self.is_slice() {
                return fill(slice::from_raw_parts_mut(self.start, self.packed_bytes()));
            }
            let staged = staging.take(self.packed_bytes());
            if keep {
                self.copy_to(&self.packed_at(staged.as_mut_ptr()));
            }
            fill(staged);
            self.packed_at(staged.as_mut_ptr()).copy_to(self);
        }
    }
}

/// Holds one input run at a time as a packed slice.
#[derive(Default)]
pub(crate) struct Reader {
    /// Where the current run lies packed, and its length.
    current: Option<(*const u8, usize)>,
    staged: Option<Run>,
    staging: Scratch,
}

impl Reader {
    /// Moves to `run`. Returning to the same pixels, as with a broadcast operand, copies nothing.
    ///
    /// # Safety
    /// The run stays readable and unchanged for as long as the reader is used.
    #[inline]
    pub(crate) unsafe fn seek(&mut self, run: Run) {
        let start = if run.is_slice() {
            run.start
        } else {
            let staging = self.staging.take(run.packed_bytes()).as_mut_ptr();
            if !self
                .staged
                .is_some_and(|staged| staged.pixels >= run.pixels && Run { pixels: run.pixels, ..staged } == run)
            {
                // SAFETY: the caller lends the run, and the staging memory is its packed size.
                unsafe { run.copy_to(&run.packed_at(staging)) };
                self.staged = Some(run);
            }
            staging
        };
        self.current = Some((start, run.packed_bytes()));
    }

    /// The current run, or nothing.
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes are the run that the caller of `seek` lent, or staging memory that only `seek` changes.
        self.current.map_or(&[], |(start, len)| unsafe { slice::from_raw_parts(start, len) })
    }
}
