//! The contract between umat and its backends: C ABI, operator spec and plugin SDK.
