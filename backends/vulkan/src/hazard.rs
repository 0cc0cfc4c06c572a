//! Which commands may run side by side, with no barrier between them.

use std::ops::Range;

use ash::vk::Handle;

use crate::memory::Buffer;

/// Beyond this many, a barrier costs less than the search.
const MOST_USES: usize = 64;

/// What a command reads or writes.
#[derive(Clone)]
pub(crate) struct Use {
    /// A buffer's handle, or 0 for the host's addresses, at which two buffers may be the same memory.
    memory: Range<u64>,
    bytes: Range<u64>,
    writes: bool,
}

impl Use {
    /// For a command that follows all earlier ones, and comes before all later ones.
    pub const ALL: &[Self] = &[Self { memory: 0..u64::MAX, bytes: 0..u64::MAX, writes: true }];

    pub fn new(buffer: &Buffer, offset: u64, bytes: u64, writes: bool) -> Self {
        let (memory, start) = buffer.mapped.map_or((buffer.raw.as_raw(), 0), |address| (0, address as u64));
        Self { memory: memory..memory.saturating_add(1), bytes: start + offset..start + offset + bytes, writes }
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let overlap = |a: &Range<u64>, b: &Range<u64>| a.start < b.end && b.start < a.end;
        overlap(&self.memory, &other.memory) && overlap(&self.bytes, &other.bytes) && (self.writes || other.writes)
    }
}

/// What the commands since the last barrier use.
#[derive(Default)]
pub(crate) struct Hazards(Vec<Use>);

impl Hazards {
    /// Notes a command, and says whether a barrier must come before it.
    pub fn add(&mut self, uses: &[Use]) -> bool {
        let conflicts = |earlier: &Use| uses.iter().any(|later| later.conflicts_with(earlier));
        let needs_barrier = self.0.len() >= MOST_USES || self.0.iter().any(conflicts);
        if needs_barrier {
            self.clear();
        }
        self.0.extend_from_slice(uses);
        needs_barrier
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(memory: u64, bytes: Range<u64>, writes: bool) -> Use {
        Use { memory: memory..memory + 1, bytes, writes }
    }

    #[test]
    fn only_a_write_to_the_same_bytes_needs_a_barrier() {
        for (first, second, needed) in
            [(false, false, false), (true, false, true), (false, true, true), (true, true, true)]
        {
            for (memory, bytes, meets) in [(1, 15..20, true), (1, 16..20, false), (2, 0..16, false)] {
                let mut hazards = Hazards::default();
                assert!(!hazards.add(&[of(3, 0..4, true), of(1, 0..16, first)]));
                assert!(!hazards.add(&[of(4, 0..4, true)]));
                assert_eq!(hazards.add(&[of(5, 0..4, false), of(memory, bytes, second)]), needed && meets);
            }
        }
    }

    #[test]
    fn a_barrier_settles_all_that_came_before_it() {
        let mut hazards = Hazards::default();
        let barriers = [1, 2, 1, 2, 1].map(|memory| hazards.add(&[of(memory, 0..4, true)]));
        assert_eq!(barriers, [false, false, true, false, true]);
        assert!(hazards.add(Use::ALL) && hazards.add(&[of(0, 0..4, false)]));
    }
}
