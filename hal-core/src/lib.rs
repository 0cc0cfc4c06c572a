//! umat's runtime: discovery, devices, memory, streams, kernel cache and dispatch.
