//! umat's OpenCL backend.
