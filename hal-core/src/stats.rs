use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Device;

/// One running total.
#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub(crate) fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub(crate) fn subtract(&self, amount: u64) {
        self.0.fetch_sub(amount, Relaxed);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What umat has done since the process started, and the memory that it holds now.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Stats {
            $($(#[$doc])* pub $name: u64,)*
        }

        #[derive(Default)]
        pub(crate) struct Counters {
            $(pub(crate) $name: Counter,)*
        }

        impl Stats {
            /// The totals over these devices.
            #[doc(hidden)]
            pub fn of(devices: impl IntoIterator<Item = Device>) -> Self {
                devices.into_iter().fold(Self::default(), |sum, device| Self {
                    $($name: sum.$name + device.counters().$name.get(),)*
                })
            }

            /// Each figure with its name.
            pub fn entries(&self) -> impl Iterator<Item = (&'static str, u64)> {
                [$((stringify!($name), self.$name),)*].into_iter()
            }
        }
    };
}

counters! {
    /// Kernels and backends' own operators that were queued.
    launches,
    /// Kernels that a driver compiled.
    compiles,
    /// Kernels that were loaded from the disk cache instead.
    cache_hits,
    /// Calls that left their device and ran on the CPU.
    fallbacks,
    /// Blocks of memory that were requested from a driver, as the pool had none.
    allocations,
    /// Memory under live UMats and cached tables, with each block rounded up to its size class. Foreign memory is not counted.
    bytes_in_use,
    /// Memory held from drivers: what is in use, and what the pools keep for reuse.
    bytes_reserved,
}
