//! umat's kernel language: Rust functions traced into PTX, OpenCL C and SPIR-V.

pub mod executor;
pub mod ir;
