//! Gives the keys that a workgroup meets their own slots in shared memory.

use super::{lane, lanes};
use crate::{Bool, Shared, U32, barrier, kernel};

const FREE: u32 = u32::MAX;

/// 2^32 over the golden ratio, which spreads neighbouring keys evenly.
const SPREAD: u32 = 0x9e37_79b9;

/// Lets a workgroup sum in shared memory what belongs to a few of very many keys, so that it updates device memory once
/// for each. A key has one possible slot, which the first to ask keeps. `u32::MAX` is not a key.
#[derive(Clone, Copy, Debug)]
pub struct Directory {
    keys: Shared<u32>,
    slots: u32,
}

#[kernel]
impl Directory {
    /// `slots`, a power of two above 1, that are all free. `clear` prepares the sums of one.
    pub fn new(slots: u32, clear: impl Fn(U32)) -> Self {
        let keys = Shared::<u32>::new(slots as usize);
        for slot in (lane()..slots).step_by(lanes()) {
            keys[slot] = FREE;
            clear(slot);
        }
        barrier();
        Self { keys, slots }
    }

    /// The key's slot, and whether it has it. If not, its sums must go straight to device memory.
    pub fn claim(&self, key: U32) -> (U32, Bool) {
        let slot = (key * SPREAD) >> (32 - self.slots.ilog2());
        let mut owner = self.keys.atomic(slot).load();
        if owner == FREE {
            owner = self.keys.atomic(slot).compare_exchange(FREE, key);
        }
        (slot, (owner == FREE) | (owner == key))
    }

    /// Waits for the workgroup, and has one thread visit each taken slot, with its key.
    pub fn drain(self, visit: impl Fn(U32, U32)) {
        barrier();
        for slot in (lane()..self.slots).step_by(lanes()) {
            let key = self.keys[slot];
            if key != FREE {
                visit(slot, key);
            }
        }
    }
}
