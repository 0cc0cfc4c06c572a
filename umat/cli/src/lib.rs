//! The umat command.
