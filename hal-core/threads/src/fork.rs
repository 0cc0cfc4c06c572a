//! Noticing forks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The generation plus one, or zero until the fork handler is installed.
static COUNTER: AtomicU64 = AtomicU64::new(0);

/// A number that is constant within a process, and greater in a child than any that its parent saw.
#[inline]
pub fn generation() -> u64 {
    match COUNTER.load(Relaxed) {
        0 => start_counting(),
        counter => counter - 1,
    }
}

// No `Once`: a child forked during its initialisation would wait for ever. A handler installed twice does no harm.
#[cold]
fn start_counting() -> u64 {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            COUNTER.fetch_add(1, Relaxed);
        }
        // SAFETY: the handler only changes an atomic, which is allowed between `fork` and `exec`.
        let status = unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        assert_eq!(status, 0, "out of memory while installing a fork handler");
    }
    COUNTER.fetch_max(1, Relaxed).saturating_sub(1)
}
