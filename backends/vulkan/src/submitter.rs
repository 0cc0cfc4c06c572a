//! The thread that submits the commands a flush held back, so that they run even if no other call follows.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::queue::Queue;

/// How long commands gather.
const DELAY: Duration = Duration::from_micros(100);

/// How long an exit waits for a submission. The wait has a limit because a forked child has no thread to end it.
const EXIT_PATIENCE: Duration = Duration::from_millis(250);

static EXITING: AtomicBool = AtomicBool::new(false);
static IN_DRIVER: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// The thread starts when it is first needed, and sleeps while the queue is idle.
#[derive(Default)]
pub(crate) struct Submitter(OnceLock<Option<Thread>>);

impl Submitter {
    /// Arranges a call of [`Queue::submit_flushed`], and says whether that was possible.
    pub fn call_soon(&self, queue: &'static Queue) -> bool {
        let thread = self.0.get_or_init(|| {
            let builder =
                (atexit(keep_out_of_driver) == 0).then(|| thread::Builder::new().name("umat-vulkan".into()))?;
            Some(builder.spawn(|| serve(queue)).ok()?.thread().clone())
        });
        thread.as_ref().filter(|_| !EXITING.load(SeqCst)).inspect(|thread| thread.unpark()).is_some()
    }
}

fn serve(queue: &Queue) {
    loop {
        thread::park();
        thread::sleep(DELAY);
        IN_DRIVER.fetch_add(1, SeqCst);
        // The queue remembers a failure, and reports it to its next caller.
        let serving = !EXITING.load(SeqCst) && queue.submit_flushed().is_ok();
        IN_DRIVER.fetch_sub(1, SeqCst);
        if !serving {
            return;
        }
    }
}

/// Runs before the driver's own exit handlers, which were registered earlier. It calls no driver.
extern "C" fn keep_out_of_driver() {
    EXITING.store(true, SeqCst);
    let start = Instant::now();
    while IN_DRIVER.load(SeqCst) > 0 && start.elapsed() < EXIT_PATIENCE {
        thread::sleep(DELAY);
    }
}
