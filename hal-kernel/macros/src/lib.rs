//! The macros of umat's kernel language.
