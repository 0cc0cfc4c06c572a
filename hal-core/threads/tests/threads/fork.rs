use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use umat_threads::{PerProcess, generation};

use crate::{assert_each_task_runs_once, with_a_worker};

fn succeeds_in_child(body: impl FnOnce()) -> bool {
    // SAFETY: the child runs only `body`, and leaves without returning or running exit handlers.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            libc::_exit(panic::catch_unwind(AssertUnwindSafe(body)).is_err().into());
        }
        let mut status = -1;
        child > 0 && libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

#[test]
fn a_child_of_a_busy_process_computes() {
    let stop = AtomicBool::new(false);
    let all_succeeded = thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while !stop.load(SeqCst) {
                    assert_each_task_runs_once(50);
                }
            });
        }
        let all_succeeded = (0..20).all(|_| succeeds_in_child(|| assert_each_task_runs_once(1000)));
        stop.store(true, SeqCst);
        all_succeeded
    });
    assert!(all_succeeded);
}

#[test]
fn a_child_gets_workers_of_its_own() {
    with_a_worker(|| ());
    // The standard library takes a lock as a thread starts or ends, so a child of the busy test harness may be unable to
    // start any. Its calls still finish, as the test above shows.
    assert!((0..3).any(|_| succeeds_in_child(|| with_a_worker(|| ()))));
}

#[test]
fn each_generation_gets_a_fresh_value_even_if_the_last_was_locked() {
    static VALUE: PerProcess<Mutex<u32>> = PerProcess::new(Mutex::new(5));
    fn check_descendants(levels: u32) {
        let parent = generation();
        let mut held = VALUE.get().lock().unwrap();
        *held += 1;
        assert!(succeeds_in_child(|| {
            assert!(generation() > parent);
            assert_eq!(*VALUE.get().try_lock().unwrap(), 0);
            if levels > 1 {
                check_descendants(levels - 1);
                assert_eq!(*VALUE.get().lock().unwrap(), 1);
            }
        }));
        assert_eq!(generation(), parent);
    }
    check_descendants(3);
    assert_eq!(*VALUE.get().lock().unwrap(), 6);
}

#[test]
fn a_process_drops_only_its_own_values() {
    let token = Arc::new(());
    let holder = || PerProcess::new(Mutex::new(Some(token.clone())));
    let mut inherited = Some(holder());
    inherited.as_ref().unwrap().get();
    assert!(succeeds_in_child(|| {
        let (inherited, own) = (inherited.take().unwrap(), holder());
        assert!(own.get().lock().unwrap().is_some());
        assert!(inherited.get().lock().unwrap().replace(token.clone()).is_none());
        drop((inherited, own));
        assert_eq!(Arc::strong_count(&token), 2);
    }));
    drop(inherited);
    assert_eq!(Arc::strong_count(&token), 1);
}
