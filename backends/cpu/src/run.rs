//! Strided pixels as plain slices. Inner loops see only slices; whatever is not packed is staged here.

use std::{ptr, slice};

use crate::scratch::Scratch;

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

    fn is_slice(&self) -> bool {
        self.has_packed_pixels()
            && (self.pixels == 1 || self.pixel_stride == (self.channels * self.element_size) as isize)
    }

    fn packed_at(&self, start: *mut u8) -> Self {
        let (pixel, element) = (self.channels * self.element_size, self.element_size);
        Self { start, pixel_stride: pixel as isize, channel_stride: element as isize, ..*self }
    }

    /// # Safety
    /// The runs have one shape and do not overlap; `self` is readable and `to` is writable.
    unsafe fn copy_to(&self, to: &Self) {
        if (self.element_size, self.channel_stride, self.pixel_stride) == (1, 0, 1)
            && self.channels <= 4
            && to.is_slice()
        {
            // SAFETY: the caller lends both runs, and each is a slice of this length.
            return unsafe {
                repeat_bytes(
                    slice::from_raw_parts(self.start, self.pixels),
                    slice::from_raw_parts_mut(to.start, to.packed_bytes()),
                )
            };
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

/// Stretches a mask over 1 to 4 channels.
fn repeat_bytes(source: &[u8], target: &mut [u8]) {
    fn repeat<const CHANNELS: usize>(source: &[u8], target: &mut [u8]) {
        for (target, source) in target.chunks_mut(8 * CHANNELS).zip(source.chunks(8)) {
            match source.first_chunk::<8>() {
                // Masks are mostly flat.
                Some(&bytes) if bytes == [bytes[0]; 8] => target[..8 * CHANNELS].fill(bytes[0]),
                _ => {
                    target.as_chunks_mut().0.iter_mut().zip(source).for_each(|(pixel, &byte)| *pixel = [byte; CHANNELS])
                }
            }
        }
    }
    [repeat::<1>, repeat::<2>, repeat::<3>, repeat::<4>][target.len() / source.len() - 1](source, target)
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

    /// Moves to no run.
    pub(crate) fn clear(&mut self) {
        self.current = None;
    }

    /// The current run, or nothing.
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes are the run that the caller of `seek` lent, or staging memory that only `seek` changes.
        self.current.map_or(&[], |(start, len)| unsafe { slice::from_raw_parts(start, len) })
    }
}
