//! Counting in shared memory, at a speed that does not suffer when every thread counts the same bin.

use umat_hal_api::DeviceInfo;

use super::{Directory, lane, lanes};
use crate::access::Tensor;
use crate::{Argument, Shared, U32, barrier, kernel};

/// Shared memory's banks. With as many copies of each bin, no two threads of a warp ever meet in one.
const BANKS: u32 = 32;

/// The most words of shared memory to take.
const MOST_WORDS: u32 = 8192;

/// The bins that a workgroup caches of a histogram too large to copy, and the copies of each.
const CACHED: (u32, u32) = (512, 4);

/// How a [`Histogram`] uses shared memory. Numbers of bins fall in a few classes, each of which is one kernel.
#[derive(Argument, Clone, Copy, Debug)]
pub struct HistogramForm {
    slots: u32,
    copies: u32,
    /// Whether bins compete for the slots.
    is_cache: bool,
}

impl HistogramForm {
    /// The form for this many bins.
    pub fn new(bins: u64, device: &DeviceInfo) -> Self {
        let words = 1 << (device.shared_memory_bytes / 4).clamp(1, MOST_WORDS).ilog2();
        match [256, 1024].into_iter().find(|&slots| bins <= slots.min(words).into()) {
            Some(slots) => Self { slots, copies: BANKS.min(words / slots), is_cache: false },
            None => Self { slots: CACHED.0, copies: CACHED.1, is_cache: true },
        }
    }
}

/// A workgroup's share of the counts in one row of a tensor of i32, to which other workgroups may add as well.
pub struct Histogram<'a> {
    form: HistogramForm,
    counts: Shared<u32>,
    directory: Option<Directory>,
    totals: &'a Tensor<u32>,
    row: U32,
}

#[kernel]
impl<'a> Histogram<'a> {
    /// Starts from no counts. `totals` has two axes, and the second is the bins that `form` was made for.
    pub fn new(form: HistogramForm, totals: &'a Tensor<u32>, row: U32) -> Self {
        let words = form.slots * form.copies;
        let counts = Shared::<u32>::new(words as usize);
        for first in (4 * lane()..words).step_by(4 * lanes()) {
            counts.words(first, 4).write(&[U32::new(0); 4]);
        }
        barrier();
        Self { form, counts, directory: form.is_cache.then(|| Directory::new(form.slots, |_| ())), totals, row }
    }

    /// Counts one in a bin. Any bin past the last is ignored.
    pub fn count(&self, bin: U32) {
        let copies = self.form.copies;
        let in_slot = |slot: U32| self.counts.atomic_inside(slot * copies + lane() % copies).fetch_add(1u32);
        let Some(directory) = self.directory else {
            if bin < self.form.slots {
                in_slot(bin);
            }
            return;
        };
        if bin < self.totals.size(1) {
            let (slot, is_own) = directory.claim(bin);
            if is_own {
                in_slot(slot);
            } else {
                self.totals.atomic([self.row, bin]).fetch_add(1u32);
            }
        }
    }

    /// Waits for the workgroup, and adds its counts to the tensor.
    pub fn finish(self) {
        let copies = self.form.copies;
        let add = |slot: U32, bin: U32| {
            // Neighbouring threads start at different copies, and so in different banks.
            let copy = |copy: u32| self.counts.words(slot * copies + (slot + copy) % copies, 1).read(1)[0];
            let count: U32 = (0..copies).map(copy).sum();
            if count != 0 {
                self.totals.atomic([self.row, bin]).fetch_add(count);
            }
        };
        let Some(directory) = self.directory else {
            barrier();
            for bin in (lane()..self.form.slots).step_by(lanes()) {
                add(bin, bin);
            }
            return;
        };
        directory.drain(add);
    }
}
