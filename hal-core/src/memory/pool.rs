//! Keeps dropped blocks for reuse. A block keeps its stamps, so its next user is ordered after its last.

use std::collections::VecDeque;
use std::sync::MutexGuard;

use umat_hal_api::{Access, Error, ErrorKind, Features, MemoryKind, Result};

use super::{Block, Storage};
use crate::Device;
use crate::stream::Timeline;
use crate::sync::lock;

const SMALLEST: u64 = 256;
/// There are two to this power size classes in each doubling, so rounding wastes at most an eighth.
const STEP_BITS: u32 = 3;
/// A class grows while it has fewer free blocks than this and all are busy elsewhere. After that, users take turns.
const MOST_BUSY: usize = 4;
/// How many of the latest blocks are searched for one that needs no wait.
const MOST_SEARCHED: usize = 16;
const STAGING_LIMIT: u64 = 256 << 20;
const HOST_LIMIT: u64 = 1 << 30;

/// A block, after the time at which it came back.
type Free = (u64, Box<Block>);

#[derive(Default)]
pub(super) struct Pool {
    /// For each class, its free blocks, oldest first.
    classes: Vec<VecDeque<Free>>,
    bytes: u64,
    clock: u64,
    limit: Option<u64>,
}

/// The number and size of the smallest class that holds `bytes`.
fn size_class(bytes: u64) -> (usize, u64) {
    let last = bytes.max(SMALLEST) - 1;
    let shift = last.ilog2() - STEP_BITS;
    let steps = (last >> shift) + 1;
    (((shift as usize) << STEP_BITS) + steps as usize, steps << shift)
}

/// A block stays in one box for its whole life.
fn name_of(block: &Block) -> usize {
    std::ptr::from_ref(block).addr()
}

impl Pool {
    fn take(&mut self, class: usize, position: usize) -> Option<Box<Block>> {
        let (_, block) = self.classes.get_mut(class)?.remove(position)?;
        self.bytes -= block.bytes;
        Some(block)
    }

    /// Takes blocks out, oldest first, until no more than `limit` bytes are left.
    #[expect(clippy::vec_box, reason = "the blocks go on in their boxes")]
    fn shrink_to(&mut self, limit: u64) -> Vec<Box<Block>> {
        let mut evicted = Vec::new();
        while self.bytes > limit {
            let fronts = self.classes.iter().enumerate().filter_map(|(class, free)| Some((free.front()?.0, class)));
            evicted.extend(fronts.min().and_then(|(_, class)| self.take(class, 0)));
        }
        evicted
    }
}

impl Device {
    /// At least `bytes` of memory, with arbitrary contents.
    #[inline]
    pub(crate) fn allocate(self, bytes: u64, kind: MemoryKind) -> Result<Storage> {
        // The host touches staging memory, so work on the caller's own stream is in its way too.
        self.allocate_for(bytes, kind, kind == MemoryKind::Device, None)
    }

    /// Staging memory that the caller's stream will write before the host touches it.
    pub(crate) fn allocate_for_download(self, bytes: u64) -> Result<Storage> {
        self.allocate_for(bytes, MemoryKind::Staging, true, None)
    }

    /// As [`allocate`](Self::allocate), but if it can, the block that `name` was left with by the last such call.
    pub(crate) fn lease(self, bytes: u64, name: &mut usize) -> Result<Storage> {
        self.allocate_for(bytes, MemoryKind::Device, true, Some(*name)).inspect(|storage| *name = name_of(storage))
    }

    /// `is_queued` says that the block's first use is on the caller's stream, and so follows that stream's work anyway.
    fn allocate_for(self, bytes: u64, kind: MemoryKind, is_queued: bool, name: Option<usize>) -> Result<Storage> {
        let (info, alignment) = (self.info(), u64::from(self.info().base_alignment).max(16));
        let largest = info.max_allocation_bytes - info.max_allocation_bytes % alignment;
        if bytes > largest {
            let text = format!("{self} cannot allocate {bytes} bytes at once; its limit is {largest}");
            return Err(Error::new(ErrorKind::OutOfMemory, text));
        }
        let (class, rounded) = size_class(bytes.next_multiple_of(alignment));
        let block = match self.reuse(class, kind, is_queued.then_some(self.timeline()?), name) {
            Some(block) => block,
            None => self
                .with_room(|| Block::allocate(self, rounded.min(largest), kind))
                .map_err(|error| self.explain_shortage(error, bytes))?,
        };
        Ok(Storage::new(block))
    }

    /// Runs `attempt`, and if memory ran out, frees all that can be freed and runs it once more.
    pub(crate) fn with_room<T>(self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => self.trim().and_then(|()| attempt()),
            outcome => outcome,
        }
    }

    #[cold]
    fn explain_shortage(self, error: Error, bytes: u64) -> Error {
        if error.kind() != ErrorKind::OutOfMemory {
            return error;
        }
        let (in_use, total) = (self.counters().bytes_in_use.get(), self.info().memory_bytes);
        let total = if total == 0 { String::new() } else { format!(" of {total}") };
        error.context(format_args!("out of memory for {bytes} bytes, with {in_use}{total} in use by umat"))
    }

    fn reuse(
        self,
        class: usize,
        kind: MemoryKind,
        stream: Option<&Timeline>,
        name: Option<usize>,
    ) -> Option<Box<Block>> {
        let mut pool = self.pool(kind);
        let free = pool.classes.get(class)?;
        let latest = free.iter().enumerate().rev().take(MOST_SEARCHED);
        let named = name.and_then(|name| latest.clone().find(|(_, (_, block))| name_of(block) == name));
        let mut candidates = named.into_iter().chain(latest);
        if let Some((position, _)) =
            candidates.find(|(_, (_, block))| block.conflicts(Access::Write, stream).is_empty())
        {
            return pool.take(class, position);
        }
        let is_full = free.len() >= MOST_BUSY || pool.bytes > self.limit_of(&pool, kind) / 2;
        let oldest = pool.take(class, 0)?;
        drop(pool);
        if is_full || oldest.pending().are_over(false) {
            return Some(oldest);
        }
        self.keep(oldest, VecDeque::push_front);
        None
    }

    pub(super) fn recycle(self, block: Box<Block>) {
        block.records.iter().for_each(|record| record.forget_damage());
        self.keep(block, VecDeque::push_back);
    }

    fn keep(self, block: Box<Block>, push: fn(&mut VecDeque<Free>, Free)) {
        let (kind, (class, _)) = (block.kind().expect("only a pool's blocks come back"), size_class(block.bytes));
        let mut pool = self.pool(kind);
        let limit = self.limit_of(&pool, kind);
        if block.bytes > limit {
            drop(pool);
            return self.retire_block(block);
        }
        if pool.classes.len() <= class {
            pool.classes.resize_with(class + 1, VecDeque::new);
        }
        pool.bytes += block.bytes;
        pool.clock += 1;
        let entry = (pool.clock, block);
        push(&mut pool.classes[class], entry);
        self.evict(pool, limit);
    }

    fn evict(self, mut pool: MutexGuard<'_, Pool>, limit: u64) {
        let evicted = pool.shrink_to(limit);
        drop(pool);
        evicted.into_iter().for_each(|block| self.retire_block(block));
    }

    /// Waits for the device's work, and gives every byte that no tensor uses back to the driver.
    pub fn trim(self) -> Result<()> {
        self.check_process()?;
        self.local().plans.clear();
        // A lost device's memory can be freed too.
        let finished = self.finish_work();
        self.release_exported();
        for kind in [MemoryKind::Device, MemoryKind::Staging] {
            self.evict(self.pool(kind), 0);
        }
        self.release_all_retired();
        if finished.as_ref().is_err_and(|error| error.kind() == ErrorKind::DeviceLost) {
            self.local().streams.abandon();
        }
        finished
    }

    /// The most device memory that the pool keeps for reuse.
    pub fn pool_limit(self) -> u64 {
        self.limit_of(&self.pool(MemoryKind::Device), MemoryKind::Device)
    }

    /// Sets [`pool_limit`](Self::pool_limit).
    pub fn set_pool_limit(self, bytes: u64) {
        let mut pool = self.pool(MemoryKind::Device);
        pool.limit = Some(bytes);
        self.evict(pool, bytes);
        self.release_retired();
    }

    fn limit_of(self, pool: &Pool, kind: MemoryKind) -> u64 {
        pool.limit.unwrap_or(match (kind, self.info().memory_bytes / 4) {
            (MemoryKind::Staging, _) => STAGING_LIMIT,
            (_, 0) => HOST_LIMIT,
            (_, quarter) if self.has(Features::HOST_MEMORY) => quarter.min(HOST_LIMIT),
            (_, quarter) => quarter,
        })
    }

    fn pool(self, kind: MemoryKind) -> MutexGuard<'static, Pool> {
        lock(&self.local().memory.pools[usize::from(kind == MemoryKind::Staging)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_holds_its_sizes_with_little_waste_and_is_its_own_class() {
        let mut previous = size_class(0);
        for bytes in (1..5000).chain((13..62).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1])) {
            let class @ (number, size) = size_class(bytes);
            assert!(size >= bytes && size <= SMALLEST.max(bytes + bytes / 8), "{bytes} became {size}");
            assert_eq!(size_class(size), class);
            assert_eq!(number.cmp(&previous.0), size.cmp(&previous.1));
            previous = class;
        }
    }
}
