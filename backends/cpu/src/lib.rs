//! umat's operators for the CPU.
