//! The IR's builder, passes and emitters.

mod samples;
mod snapshots;
mod validators;
