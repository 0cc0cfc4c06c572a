//! Sharing work among threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Work below this, in bytes moved or their equivalent, takes less time than handing it to another thread.
const TASK_COST: usize = 256 << 10;

/// More tasks than threads even out slow cores and late starters.
const TASKS_PER_THREAD: usize = 4;

/// Enough to keep a large machine busy.
const MOST_SHARES: usize = 64;

/// Calls `work` on disjoint ranges that cover `0..items`. A small job stays on the caller's thread.
pub(crate) fn split(items: usize, item_cost: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    let worthwhile = (items.saturating_mul(item_cost) / TASK_COST).min(items);
    if worthwhile < 2 || umat_threads::thread_count() == 1 {
        return work(0..items);
    }
    let share = items.div_ceil(worthwhile.min(umat_threads::thread_count() * TASKS_PER_THREAD));
    umat_threads::for_each(items.div_ceil(share), &|task| work(task * share..items.min((task + 1) * share)));
}

/// `work` of each of `0..items`, in order.
pub(crate) fn map<T: Send>(items: usize, item_cost: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let results: Vec<Mutex<Option<T>>> = (0..items).map(|_| Mutex::new(None)).collect();
    split(items, item_cost, &|items| {
        for item in items {
            let result = work(item);
            *results[item].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        }
    });
    results.into_iter().filter_map(|result| result.into_inner().ok().flatten()).collect()
}

/// Cuts `0..items` into ranges that each repay a cost of `overhead`. They do not depend on the number of threads, so
/// neither does the order of a sum over them.
pub(crate) fn shares(items: usize, item_cost: usize, overhead: usize) -> Vec<Range<usize>> {
    let count = (items.saturating_mul(item_cost) / (TASK_COST + 16 * overhead)).clamp(1, MOST_SHARES);
    let share = items.div_ceil(count).max(1);
    (0..items).step_by(share).map(|first| first..items.min(first + share)).collect()
}

/// `work` of each of the [`shares`], in order.
pub(crate) fn map_shares<T: Send>(shares: &[Range<usize>], work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    map(shares.len(), TASK_COST, |share| work(shares[share].clone()))
}
