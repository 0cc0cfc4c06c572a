//! Seeded random kernels whose results the IR defines exactly, for holding passes, emitters and devices to the
//! host executor.

#![forbid(unsafe_code)]

mod arithmetic;
mod control;
mod generator;
mod hard_values;
mod memory;
mod program;
mod signature;

pub use hard_values::hard_value;
pub use memory::whole_cell;
pub use program::{Program, Width, same_value};
pub use signature::Signature;
