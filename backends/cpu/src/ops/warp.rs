//! The warps and `remap` differ only in their mapping, which the family reads from the spec.

pub(super) use crate::families::warping::prepare;
