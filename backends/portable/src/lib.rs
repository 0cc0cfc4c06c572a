//! umat's operators in the kernel language, for any device that compiles kernels.
