//! Holds the passes, the emitters and real devices to the host executor, and the executor to `eval`.
//!
//! `UMAT_TEST_PROGRAMS` is the number of random programs, and `UMAT_TEST_SEED` the first one's seed.

mod coverage;
mod devices;
mod emitters;
mod operations;
mod passes;
mod seeds;
