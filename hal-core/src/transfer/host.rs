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
