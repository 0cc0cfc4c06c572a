//! umat's CUDA backend.
