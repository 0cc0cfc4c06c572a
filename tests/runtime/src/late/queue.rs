//! Streams whose commands run on a thread of their own, and vector clocks that say what is ordered after what.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use umat_hal_api::{Error, Result};

use super::control::{Control, Entry};

type Command = Box<dyn FnOnce() + Send>;

static FOREIGN: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());

/// A command of some stream's, by its number.
#[derive(Clone)]
pub(super) struct Point(pub(super) Arc<Queue>, pub(super) u64);

impl Point {
    /// Whether the host has been told that the command is complete.
    pub(super) fn is_seen(&self) -> bool {
        self.0.seen.load(SeqCst) >= self.1
    }
}

/// The last command of each stream that something comes after.
#[derive(Clone, Default)]
pub(super) struct Clock(pub(super) Vec<Point>);

impl Clock {
    pub(super) fn advance(&mut self, point: &Point) {
        match self.0.iter_mut().find(|known| Arc::ptr_eq(&known.0, &point.0)) {
            Some(known) => known.1 = known.1.max(point.1),
            None => self.0.push(point.clone()),
        }
    }

    pub(super) fn follows(&self, point: &Point) -> bool {
        point.is_seen() || self.0.iter().any(|known| Arc::ptr_eq(&known.0, &point.0) && known.1 >= point.1)
    }

    pub(super) fn show_to_host(&self) {
        for Point(queue, number) in &self.0 {
            queue.seen.fetch_max(*number, SeqCst);
        }
    }
}

pub(super) struct Queue {
    control: &'static Control,
    state: Mutex<State>,
    progress: Condvar,
    seen: AtomicU64,
}

#[derive(Default)]
struct State {
    commands: VecDeque<Command>,
    clock: Clock,
    submitted: u64,
    flushed: u64,
    released: u64,
    done: u64,
    has_worker: bool,
    first_failure: Option<u64>,
}

impl Queue {
    pub(super) fn new(control: &'static Control) -> Arc<Self> {
        let queue = Arc::new(Self { control, state: Mutex::default(), progress: Condvar::new(), seen: 0.into() });
        control.state().queues.push(queue.clone());
        queue
    }

    pub(super) fn foreign(control: &'static Control) -> u64 {
        let mut all = FOREIGN.lock().unwrap();
        all.push(Self::new(control));
        all.len() as u64
    }

    pub(super) fn find(handle: u64) -> Arc<Self> {
        FOREIGN.lock().unwrap()[handle as usize - 1].clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Queues a command, and gives it with all that it comes after.
    pub(super) fn push(self: &Arc<Self>, command: Command) -> (Point, Clock) {
        self.control.state().pending += 1;
        let mut state = self.state();
        state.commands.push_back(command);
        state.submitted += 1;
        let point = Point(self.clone(), state.submitted);
        state.clock.advance(&point);
        (point, state.clock.clone())
    }

    pub(super) fn order_after(self: &Arc<Self>, point: &Point, clock: &Clock) {
        self.control.require(point.0.state().flushed >= point.1, "a stream waited for an event that was not flushed");
        let (Point(other, number), this) = (point.clone(), self.clone());
        self.push(Box::new(move || {
            if other.run_until(number).is_err() {
                this.mark_failed();
            }
        }));
        let mut state = self.state();
        clock.0.iter().for_each(|point| state.clock.advance(point));
    }

    pub(super) fn enqueue_foreign(self: &Arc<Self>, command: Command) {
        self.push(command);
        self.flush();
    }

    pub(super) fn flush(self: &Arc<Self>) {
        let runs_unasked = self.control.state().runs_unasked;
        let mut state = self.state();
        state.flushed = state.submitted;
        if runs_unasked {
            let flushed = state.flushed;
            self.release(&mut state, flushed);
        }
    }

    /// Runs all that is flushed, and lets the host know.
    pub(super) fn finish(self: &Arc<Self>) -> bool {
        let state = self.state();
        let (flushed, clock) = (state.flushed, state.clock.clone());
        drop(state);
        let has_succeeded = self.run_until(flushed).is_ok();
        self.seen.fetch_max(flushed, SeqCst);
        if self.state().submitted == flushed {
            clock.show_to_host();
        }
        has_succeeded
    }

    pub(super) fn run_until(self: &Arc<Self>, number: u64) -> Result<()> {
        let mut state = self.state();
        self.release(&mut state, number);
        drop(self.progress.wait_while(state, |state| state.done < number));
        self.has_reached(number).map(drop)
    }

    pub(super) fn has_reached(&self, number: u64) -> Result<bool> {
        let state = self.state();
        self.control.require(state.flushed >= number, "the host used an event that was not flushed");
        match state.first_failure {
            Some(failed) if failed <= number => Err(Error::failed("injected into Command")),
            _ => Ok(state.done >= number),
        }
    }

    fn mark_failed(&self) {
        let mut state = self.state();
        state.first_failure = state.first_failure.or(Some(state.done + 1));
    }

    fn release(self: &Arc<Self>, state: &mut State, number: u64) {
        state.released = state.released.max(number);
        if state.done < state.released && !std::mem::replace(&mut state.has_worker, true) {
            let queue = self.clone();
            std::thread::spawn(move || queue.work());
        }
    }

    fn work(&self) {
        let mut state = self.state();
        while state.done < state.released {
            let (command, has_failed) = (state.commands.pop_front().unwrap(), state.first_failure.is_some());
            drop(state);
            if has_failed || self.control.enter(Entry::Command).is_err() || self.control.state().is_lost {
                self.mark_failed();
            } else {
                command();
            }
            self.control.state().pending -= 1;
            state = self.state();
            state.done += 1;
            self.progress.notify_all();
        }
        state.has_worker = false;
    }
}
