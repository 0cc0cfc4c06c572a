//! The native module of the Python package, `umat._native`.
