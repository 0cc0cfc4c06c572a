//! umat's OpenCL backend as a shared library.
