//! umat's worker threads, and state that a forked child rebuilds.
//!
//! A forked child inherits its parent's memory but only one of its threads, so any lock may be held for ever and any
//! pool has no workers. Everything here starts afresh in a child instead of touching what the parent left.

mod fork;
mod job;
mod per_process;
mod pool;

pub use fork::generation;
pub use per_process::PerProcess;
pub use pool::{for_each, thread_count};
