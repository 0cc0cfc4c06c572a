//! umat's worker threads, and state that a forked child rebuilds.
