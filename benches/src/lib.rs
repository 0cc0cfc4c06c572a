//! What umat's benchmarks share. `docs/performance.md` describes the method, and has the figures.
#![forbid(unsafe_code)]

pub mod report;
pub mod timing;
pub mod workload;
