//! Streams: numbered submissions, the threads that lease them, and the waits between them.

mod event;
mod lease;
mod submit;
mod timeline;

pub use event::Event;
pub(crate) use lease::Streams;
pub use lease::{Stream, StreamScope};
pub(crate) use timeline::{Stamp, Stamps, Timeline};
