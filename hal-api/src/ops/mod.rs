//! The standard operators: each one's validation, defaults, tolerance and host-built tables.

use crate::spec::OperatorSpec;

/// Every standard operator.
pub static ALL: &[&OperatorSpec] = &[];
