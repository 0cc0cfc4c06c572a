//! Buffers that know who used them last.

use std::sync::{Arc, Mutex};

use umat_hal_api::{Access, Error, ErrorKind, Result};

use super::control::{Control, Entry, Live};
use super::queue::{Clock, Point};

/// Every byte of memory that is new or freed.
pub const POISON: u8 = 0xdd;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it is reached through pointers")] [u8; 64]);

/// Queued commands keep this, so that a use after free meets poison rather than the heap.
#[derive(Clone)]
pub(super) struct Memory {
    address: usize,
    bytes: u64,
    owned: Option<Arc<Vec<Line>>>,
}

impl Memory {
    /// The address of a range, which must lie inside.
    pub(super) fn at(&self, offset: u64, bytes: u64) -> *mut u8 {
        assert!(offset + bytes <= self.bytes, "bytes {offset}+{bytes} are outside a buffer of {}", self.bytes);
        std::ptr::with_exposed_provenance_mut(self.address + offset as usize)
    }
}

/// The commands that use an object, which must be complete before it is destroyed.
#[derive(Default)]
pub(super) struct Users(Mutex<(Option<Point>, Clock)>);

impl Users {
    /// Notes a command, and says whether it follows all those that it conflicts with.
    pub(super) fn add(&self, access: Access, (point, clock): &(Point, Clock)) -> bool {
        let is_ordered = self.all_before(access, clock);
        let (write, reads) = &mut *self.0.lock().unwrap();
        if access.writes() {
            (*write, *reads) = (Some(point.clone()), Clock::default());
        } else {
            reads.advance(point);
        }
        is_ordered
    }

    fn all_before(&self, access: Access, clock: &Clock) -> bool {
        let (write, reads) = &*self.0.lock().unwrap();
        write.iter().chain(reads.0.iter().filter(|_| access.writes())).all(|point| clock.follows(point))
    }

    /// Whether the host knows that the commands which conflict with an access are complete.
    pub(super) fn are_done(&self, access: Access) -> bool {
        self.all_before(access, &Clock::default())
    }
}

pub(super) struct Buffer {
    pub(super) memory: Memory,
    pub(super) users: Users,
    live: Live,
}

impl Buffer {
    pub(super) fn new(control: &'static Control, bytes: u64) -> Result<Self> {
        let mut state = control.state();
        if state.memory_limit.is_some_and(|limit| state.memory_used + bytes > limit) {
            return Err(Error::new(ErrorKind::OutOfMemory, "the memory is full"));
        }
        state.memory_used += bytes;
        drop(state);
        let mut lines = vec![Line([POISON; 64]); bytes.div_ceil(64) as usize];
        let memory = Memory { address: lines.as_mut_ptr().expose_provenance(), bytes, owned: Some(Arc::new(lines)) };
        Ok(Self { memory, users: Users::default(), live: Live::new(control, Entry::Allocate) })
    }

    pub(super) fn foreign(control: &'static Control, address: u64, bytes: u64) -> Self {
        let memory = Memory { address: address as usize, bytes, owned: None };
        Self { memory, users: Users::default(), live: Live::new(control, Entry::ImportBuffer) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.live
            .control
            .require(self.users.are_done(Access::Write), "a buffer was freed while work on it was pending");
        if self.memory.owned.is_some() {
            self.live.control.state().memory_used -= self.memory.bytes;
            // SAFETY: the memory is ours, and is still allocated.
            unsafe { self.memory.at(0, 0).write_bytes(POISON, self.memory.bytes as usize) };
        }
    }
}
