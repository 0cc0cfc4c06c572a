//! The pool and the per-process state, through their public functions.

#[cfg(unix)]
mod fork;

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use umat_threads::{for_each, thread_count};

fn assert_each_task_runs_once(count: usize) {
    let runs: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
    for_each(count, &|index| _ = runs[index].fetch_add(1, SeqCst));
    assert!(runs.iter().all(|runs| runs.load(SeqCst) == 1));
}

/// Runs `then` on two threads of one call at once, which only happens if a worker joins in.
fn with_a_worker(then: impl Fn() + Sync) {
    let parties = thread_count().min(2);
    let arrived = AtomicUsize::new(0);
    let deadline = Instant::now() + Duration::from_secs(60);
    for_each(parties, &|_| {
        arrived.fetch_add(1, SeqCst);
        while arrived.load(SeqCst) < parties {
            assert!(Instant::now() < deadline, "no worker came");
            thread::yield_now();
        }
        then();
    });
}

#[test]
fn every_task_runs_once() {
    [0, 1, 2, 3, 17, 10_000].into_iter().for_each(assert_each_task_runs_once);
}

#[test]
fn sleeping_workers_wake_and_are_waited_for() {
    let caller = thread::current().id();
    for _ in 0..5 {
        thread::sleep(Duration::from_millis(5));
        let ended = AtomicUsize::new(0);
        with_a_worker(|| {
            if thread::current().id() != caller {
                thread::sleep(Duration::from_millis(5));
            }
            ended.fetch_add(1, SeqCst);
        });
        assert_eq!(ended.into_inner(), thread_count().min(2));
    }
}

#[test]
fn calls_nest_deeper_than_there_are_slots() {
    fn leaves(depth: usize) -> usize {
        let sum = AtomicUsize::new(0);
        for_each(2, &|index| _ = sum.fetch_add(if index == 0 && depth > 0 { leaves(depth - 1) } else { 1 }, SeqCst));
        sum.into_inner()
    }
    assert_eq!(leaves(100), 102);
}

#[test]
fn callers_run_only_their_own_tasks() {
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let caller = thread::current().id();
                for count in 0..300 {
                    assert_each_task_runs_once(count % 20);
                    for_each(8, &|_| {
                        let runner = thread::current();
                        assert!(runner.id() == caller || runner.name().is_some_and(|name| name.starts_with("umat-")));
                    });
                }
            });
        }
    });
}

#[test]
fn a_panic_reaches_the_caller_and_the_workers_live_on() {
    for _ in 0..=thread_count() {
        let payload = panic::catch_unwind(|| with_a_worker(|| panic::resume_unwind(Box::new(7)))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&7));
    }
    assert_each_task_runs_once(100);
}
