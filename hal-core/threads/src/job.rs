//! One call's tasks, and the slot through which workers reach them.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Waking a sleeper takes tens of microseconds, so a thread stays awake across the gap between a pipeline's calls.
const SPIN_TIME: Duration = Duration::from_micros(200);

/// Polls for a short while, and says whether `ready` came true.
pub(crate) fn spin_until(ready: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < SPIN_TIME {
        for _ in 0..64 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        // On a crowded machine, the thread that we wait for may need this core.
        std::thread::yield_now();
    }
    false
}

/// Tasks that any number of threads take in turn. It lives on its caller's stack.
pub(crate) struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    count: usize,
    next: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(count: usize, task: &'a (dyn Fn(usize) + Sync)) -> Self {
        Self { task, count, next: AtomicUsize::new(0), panic: Mutex::new(None) }
    }

    /// Runs tasks until none is left to start. Never unwinds.
    pub(crate) fn work(&self) {
        let take = || Some(self.next.fetch_add(1, Relaxed)).filter(|&index| index < self.count);
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| std::iter::from_fn(take).for_each(self.task))) {
            self.next.store(self.count, Relaxed);
            self.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(payload);
        }
    }

    /// Resumes the first panic of any task.
    pub(crate) fn finish(self) {
        if let Some(payload) = self.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            panic::resume_unwind(payload);
        }
    }
}

/// Lends one job at a time to workers.
///
/// A visitor counts itself in and then reads the pointer; the lender clears the pointer and then reads the count. In
/// sequentially consistent order, a visitor that saw the job is therefore always waited for.
#[repr(align(128))]
pub(crate) struct Slot {
    job: AtomicPtr<Job<'static>>,
    visitors: AtomicUsize,
    lender_sleeps: AtomicBool,
    bed: Mutex<()>,
    emptied: Condvar,
}

impl Slot {
    pub(crate) const fn new() -> Self {
        Self {
            job: AtomicPtr::new(ptr::null_mut()),
            visitors: AtomicUsize::new(0),
            lender_sleeps: AtomicBool::new(false),
            bed: Mutex::new(()),
            emptied: Condvar::new(),
        }
    }

    /// Offers `job` while `meanwhile` runs, then waits until every visitor has left.
    pub(crate) fn lend(&self, job: &Job<'_>, meanwhile: impl FnOnce()) {
        struct Recall<'a>(&'a Slot);
        impl Drop for Recall<'_> {
            fn drop(&mut self) {
                self.0.recall();
            }
        }
        self.job.store(ptr::from_ref(job).cast_mut().cast(), SeqCst);
        let _recall = Recall(self);
        meanwhile();
    }

    fn recall(&self) {
        self.job.store(ptr::null_mut(), SeqCst);
        let empty = || self.visitors.load(SeqCst) == 0;
        if !spin_until(empty) {
            let bed = self.bed.lock().unwrap_or_else(PoisonError::into_inner);
            self.lender_sleeps.store(true, SeqCst);
            drop(self.emptied.wait_while(bed, |()| !empty()));
            self.lender_sleeps.store(false, SeqCst);
        }
    }

    /// Calls `action` with the job on offer, if there is one. `action` must not unwind.
    pub(crate) fn visit(&self, action: impl FnOnce(&Job<'_>)) {
        self.visitors.fetch_add(1, SeqCst);
        // SAFETY: `lend` keeps the job borrowed until the count of visitors falls to zero.
        if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
            action(job);
        }
        if self.visitors.fetch_sub(1, SeqCst) == 1 && self.lender_sleeps.load(SeqCst) {
            drop(self.bed.lock());
            self.emptied.notify_one();
        }
    }
}
