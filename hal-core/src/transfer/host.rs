//! Copies that the host's own threads make.

use std::ops::Range;
use std::ptr;

use umat_hal_api::{Result, TensorDesc};

use super::walk::{Line, Walk, arrange, piece, piece_count};

/// What one thread copies at a time.
pub(super) const TASK_BYTES: u64 = 256 << 10;

/// Elements at a host address.
pub(crate) struct HostView {
    pub(super) base: *mut u8,
    pub(super) desc: TensorDesc,
}

// SAFETY: whoever made the view keeps other users away, and our own tasks write separate elements.
unsafe impl Sync for HostView {}

impl HostView {
    /// # Safety
    /// While the view lives, the elements are initialised and nothing else writes them. If it is used as a destination
    /// they are distinct, and nothing else reads them.
    pub(crate) unsafe fn new(base: *mut u8, desc: TensorDesc) -> Self {
        Self { base, desc }
    }
}

/// The two have the same type and shape, and do not overlap.
pub(super) fn copy(source: &HostView, destination: &HostView) -> Result<()> {
    let [to, from] = arrange(&destination.desc, &source.desc)?;
    let walk = Walk::new(&from, &to);
    let all = 0..walk.bytes();
    umat_threads::for_each(piece_count(&all, TASK_BYTES), &|task| {
        let views = [source, destination];
        // SAFETY: the walk stays in the two views, and no other task has this piece.
        unsafe { copy_range(&walk, piece(&all, TASK_BYTES, task), views.map(|view| view.base)) }
    });
    Ok(())
}

/// # Safety
/// From these two addresses, that range of the walk may be read and written.
pub(super) unsafe fn copy_range(walk: &Walk, range: Range<u64>, bases: [*mut u8; 2]) {
    for line in walk.lines(range) {
        // A constant length turns each small copy into a move.
        let copy_line = match line.bytes {
            1 => copy_line::<1>,
            2 => copy_line::<2>,
            3 => copy_line::<3>,
            4 => copy_line::<4>,
            8 => copy_line::<8>,
            12 => copy_line::<12>,
            _ => copy_line::<0>,
        };
        // SAFETY: the caller's promise.
        unsafe { copy_line(line, bases) }
    }
}

/// As [`copy_range`], for memory that a device reads next. Its copy engine is slow to take lines from the cores' caches.
///
/// # Safety
/// As for [`copy_range`].
pub(super) unsafe fn copy_range_past_caches(walk: &Walk, range: Range<u64>, bases: [*mut u8; 2]) {
    #[cfg(target_arch = "x86_64")]
    if walk.lines(range.clone()).any(|line| line.bytes >= 1024) {
        for line in walk.lines(range) {
            for index in 0..line.count as i64 {
                let [from, to] = [0, 1]
                    .map(|side| bases[side].wrapping_offset((line.starts[side] + index * line.pitches[side]) as isize));
                // SAFETY: the caller's promise.
                unsafe { stream_run(from, to, line.bytes as usize) }
            }
        }
        // SAFETY: every x86-64 processor has SSE.
        return unsafe { std::arch::x86_64::_mm_sfence() };
    }
    // SAFETY: the caller's promise.
    unsafe { copy_range(walk, range, bases) }
}

/// # Safety
/// The runs may be read and written, and a store fence comes before any other use of what was written.
#[cfg(target_arch = "x86_64")]
unsafe fn stream_run(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};

    const CACHE_LINE: usize = 64;
    let start = to.align_offset(CACHE_LINE).min(bytes);
    let end = bytes - (bytes - start) % CACHE_LINE;
    // SAFETY: the three parts make up the run, and the middle one is aligned.
    unsafe {
        ptr::copy_nonoverlapping(from, to, start);
        for at in (start..end).step_by(16) {
            _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
        }
        ptr::copy_nonoverlapping(from.add(end), to.add(end), bytes - end);
    }
}

/// `BYTES` is the length of the runs, or 0 for any length.
///
/// # Safety
/// As for [`copy_range`].
unsafe fn copy_line<const BYTES: usize>(line: Line, bases: [*mut u8; 2]) {
    let bytes = if BYTES == 0 { line.bytes as usize } else { BYTES };
    let [mut from, mut to] = [0, 1].map(|side| bases[side].wrapping_offset(line.starts[side] as isize));
    for _ in 0..line.count {
        // SAFETY: the caller's promise.
        unsafe { ptr::copy_nonoverlapping(from, to, bytes) };
        (from, to) = (from.wrapping_offset(line.pitches[0] as isize), to.wrapping_offset(line.pitches[1] as isize));
    }
}
