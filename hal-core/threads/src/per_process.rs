//! A value that a forked child does not inherit.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use crate::generation;

const UNUSED: u64 = u64::MAX;

/// A value that belongs to the first process that uses it.
///
/// A child forked after that gets a fresh `T::default()`, and neither reads nor drops its parent's value.
pub struct PerProcess<T> {
    first: ManuallyDrop<T>,
    /// The generation that owns `first`.
    owner: AtomicU64,
    /// Null, or the newest replacement. Ancestors' replacements are leaked.
    replacement: AtomicPtr<Replacement<T>>,
    /// Any thread that shares `self` may make the value that another drops, so `Sync` needs `T: Send + Sync`.
    sharing: PhantomData<std::sync::OnceLock<T>>,
}

struct Replacement<T> {
    owner: u64,
    value: T,
}

impl<T> PerProcess<T> {
    /// Holds `value` inline.
    pub const fn new(value: T) -> Self {
        Self {
            first: ManuallyDrop::new(value),
            owner: AtomicU64::new(UNUSED),
            replacement: AtomicPtr::new(ptr::null_mut()),
            sharing: PhantomData,
        }
    }
}

impl<T: Default> PerProcess<T> {
    /// This process's value. Never blocks.
    #[inline]
    pub fn get(&self) -> &T {
        let now = generation();
        if self.owner.load(Relaxed) == now { &self.first } else { self.claim_or_replace(now) }
    }

    #[cold]
    fn claim_or_replace(&self, now: u64) -> &T {
        let owner = self.owner.compare_exchange(UNUSED, now, AcqRel, Acquire).map_or_else(|owner| owner, |_| now);
        if owner == now {
            return &self.first;
        }
        loop {
            let newest = self.replacement.load(Acquire);
            // SAFETY: a published replacement is freed only when `self` is dropped.
            if let Some(replacement) = unsafe { newest.as_ref() }
                && replacement.owner == now
            {
                return &replacement.value;
            }
            let fresh = Box::into_raw(Box::new(Replacement { owner: now, value: T::default() }));
            if self.replacement.compare_exchange(newest, fresh, AcqRel, Acquire).is_err() {
                // SAFETY: another thread won, so `fresh` was never published.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let now = generation();
        if [UNUSED, now].contains(self.owner.get_mut()) {
            // SAFETY: no ancestor used `first`, and this is its only drop.
            unsafe { ManuallyDrop::drop(&mut self.first) };
        }
        let newest = *self.replacement.get_mut();
        // SAFETY: a non-null pointer came from `Box::into_raw`, and nothing borrows from it any more.
        unsafe {
            if !newest.is_null() && (*newest).owner == now {
                drop(Box::from_raw(newest));
            }
        }
    }
}
