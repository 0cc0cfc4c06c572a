//! The workers. Posting and finding a job take no lock; only sleeping does.

use std::num::NonZero;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::PerProcess;
use crate::job::{Job, Slot, spin_until};

const MAX_THREADS: usize = 1024;

static POOL: PerProcess<Pool> = PerProcess::new(Pool::new());

/// How many threads share a call's tasks, the caller included.
///
/// It is the number of cores that the process may use, unless `UMAT_THREADS` holds a positive number (at most 1024).
pub fn thread_count() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    if COUNT.load(Relaxed) == 0 {
        let chosen = std::env::var("UMAT_THREADS").ok().and_then(|text| text.trim().parse().ok());
        let count = chosen.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
        COUNT.store(count.min(MAX_THREADS), Relaxed);
    }
    COUNT.load(Relaxed)
}

/// Runs `task(0)` to `task(count - 1)`, starting them in that order, and returns when all have ended.
///
/// The caller takes part, and runs no other caller's tasks. Calls may come from many threads and from inside tasks.
/// Tasks must not wait for each other, since one thread may run them all. A single task never starts the workers.
///
/// # Panics
/// If a task panics. Tasks that had not started are then dropped.
pub fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    if count < 2 || thread_count() == 1 || !POOL.get().share(count, task) {
        (0..count).for_each(task);
    }
}

struct Pool {
    slots: [Slot; u64::BITS as usize],
    /// A bit for each slot that a caller holds.
    held: AtomicU64,
    /// A bit for each slot that may have tasks left to start.
    open: AtomicU64,
    started: AtomicBool,
    sleepers: AtomicUsize,
    bed: Mutex<()>,
    opened: Condvar,
}

impl Default for Pool {
    fn default() -> Self {
        Self::new()
    }
}

impl Pool {
    const fn new() -> Self {
        Self {
            slots: [const { Slot::new() }; u64::BITS as usize],
            held: AtomicU64::new(0),
            open: AtomicU64::new(0),
            started: AtomicBool::new(false),
            sleepers: AtomicUsize::new(0),
            bed: Mutex::new(()),
            opened: Condvar::new(),
        }
    }

    /// Runs the tasks with the workers' help. Runs nothing and returns false if every slot is held.
    fn share(&'static self, count: usize, task: &(dyn Fn(usize) + Sync)) -> bool {
        let set_lowest_clear_bit = |held: u64| held.checked_add(1).map(|next| held | next);
        let Ok(held) = self.held.fetch_update(SeqCst, SeqCst, set_lowest_clear_bit) else { return false };
        let index = held.trailing_ones() as usize;
        let job = Job::new(count, task);
        self.slots[index].lend(&job, || {
            self.open.fetch_or(1 << index, SeqCst);
            self.wake(count - 1);
            self.drain(index, &job);
        });
        self.held.fetch_and(!(1 << index), SeqCst);
        job.finish();
        true
    }

    fn drain(&self, index: usize, job: &Job<'_>) {
        job.work();
        self.open.fetch_and(!(1 << index), SeqCst);
    }

    fn wake(&'static self, wanted: usize) {
        if !self.started.load(Relaxed) && !self.started.swap(true, Relaxed) {
            for worker in 1..thread_count() {
                // Callers finish their own jobs, so a worker that the system refuses costs only time.
                let _ = thread::Builder::new().name(format!("umat-{worker}")).spawn(move || self.serve(worker as u32));
            }
        }
        let sleepers = self.sleepers.load(SeqCst);
        if sleepers == 0 {
            return;
        }
        // A worker that has counted itself holds the lock until it is really asleep.
        drop(self.bed.lock());
        if wanted >= sleepers {
            self.opened.notify_all();
        } else {
            (0..wanted).for_each(|_| self.opened.notify_one());
        }
    }

    fn serve(&self, worker: u32) {
        let has_work = || self.open.load(SeqCst) != 0;
        loop {
            let open = self.open.load(SeqCst);
            if open != 0 {
                // Workers spread over the open jobs.
                let rest = (0..worker % open.count_ones()).fold(open, |bits, _| bits & (bits - 1));
                let index = rest.trailing_zeros() as usize;
                self.slots[index].visit(|job| self.drain(index, job));
            } else if !spin_until(has_work) {
                let bed = self.bed.lock().unwrap_or_else(PoisonError::into_inner);
                self.sleepers.fetch_add(1, SeqCst);
                if !has_work() {
                    // Even if the job has gone by the time we wake, spinning again catches the next one.
                    drop(self.opened.wait(bed));
                }
                self.sleepers.fetch_sub(1, SeqCst);
            }
        }
    }
}
