//! Sharing work among threads.

use std::ops::Range;

/// Work below this, in bytes moved or their equivalent, takes less time than handing it to another thread.
const TASK_COST: usize = 256 << 10;

/// More tasks than threads even out slow cores and late starters.
const TASKS_PER_THREAD: usize = 4;

/// Calls `work` on disjoint ranges that cover `0..items`. A small job stays on the caller's thread.
pub(crate) fn split(items: usize, item_cost: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    let worthwhile = (items.saturating_mul(item_cost) / TASK_COST).min(items);
    if worthwhile < 2 || umat_threads::thread_count() == 1 {
        return work(0..items);
    }
    let share = items.div_ceil(worthwhile.min(umat_threads::thread_count() * TASKS_PER_THREAD));
    umat_threads::for_each(items.div_ceil(share), &|task| work(task * share..items.min((task + 1) * share)));
}
