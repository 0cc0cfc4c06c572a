//! Shared state that a forked child can still use, whatever its parent's other threads were doing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use once_cell::race::OnceBox;
use umat_threads::PerProcess;

/// Locks a mutex. None of ours is left half-updated by a panic, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value that is made once. A child forked in the middle of that makes it again, where `OnceLock` would hang.
pub(crate) struct Once<T> {
    value: OnceBox<T>,
    making: PerProcess<Mutex<()>>,
}

impl<T> Once<T> {
    pub(crate) const fn new() -> Self {
        Self { value: OnceBox::new(), making: PerProcess::new(Mutex::new(())) }
    }

    pub(crate) fn get(&self) -> Option<&T> {
        self.value.get()
    }

    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        let Ok(value) = self.get_or_try_init(|| Ok::<_, std::convert::Infallible>(make()));
        value
    }

    pub(crate) fn get_or_try_init<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        self.get().map_or_else(|| self.make(make), Ok)
    }

    #[cold]
    fn make<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        let _making = lock(self.making.get());
        self.value.get_or_try_init(|| make().map(Box::new))
    }
}

/// A short list that only grows, and takes no lock.
pub(crate) struct AppendOnly<T>(OnceBox<(T, AppendOnly<T>)>);

impl<T> AppendOnly<T> {
    pub(crate) const fn new() -> Self {
        Self(OnceBox::new())
    }

    pub(crate) fn push(&self, value: T) -> &T {
        let (mut tail, mut node) = (self, Box::new((value, Self::new())));
        loop {
            let outcome = tail.0.set(node);
            let (value, next) = tail.0.get().expect("it was just set, by this thread or another");
            match outcome {
                Ok(()) => return value,
                Err(refused) => (tail, node) = (next, refused),
            }
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.get(), |(_, next)| next.0.get()).map(|(value, _)| value)
    }
}

impl<T> Default for AppendOnly<T> {
    fn default() -> Self {
        Self::new()
    }
}
