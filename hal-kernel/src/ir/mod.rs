//! The intermediate representation: small, typed, structured, and with one meaning on every device.
//!
//! A [`Kernel`] is a tree of [`Statement`]s. Each [`Register`] is assigned once and can be used until the end of the
//! block that assigns it; whatever must outlive a block or change in a loop is a [`Variable`]. A [`Builder`] makes
//! kernels and checks those rules, [`Op`] documents the arithmetic, and [`eval`] computes it.

mod builder;
pub mod eval;
mod kernel;
mod memory;
mod op;
mod usage;
mod value;

pub(crate) use builder::located;
pub use builder::{Builder, Error};
pub use kernel::{Block, Builtin, Kernel, Statement, Values, walk};
pub(crate) use kernel::{holds, map_few};
pub use memory::{Address, Atomic, Cell, Memory};
pub use op::Op;
pub(crate) use usage::Usage;
pub(crate) use value::WHOLE_FLOAT;
pub use value::{Constant, Register, Type, Value, Variable};
