//! umat's CUDA backend as a shared library.
