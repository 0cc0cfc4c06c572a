//! umat's errors as `umat.error`.

use pyo3::prelude::*;
use umat::{Error, ErrorKind};

pyo3::import_exception!(umat._error, error);

/// The exception, with the nearest of OpenCV's status codes.
pub fn raise(cause: Error) -> PyErr {
    let code = match cause.kind() {
        ErrorKind::OutOfMemory => -4,
        ErrorKind::InvalidArgument => -5,
        ErrorKind::Unsupported => -213,
        _ => -2,
    };
    error::new_err((cause.to_string(), code))
}

/// The exception for a wrong argument.
pub fn invalid(message: impl Into<String>) -> PyErr {
    raise(Error::invalid(message))
}

/// Runs anything that may compute or wait, with the GIL released.
pub fn compute<T: Send>(py: Python<'_>, work: impl FnOnce() -> umat::Result<T> + Send) -> PyResult<T> {
    py.detach(work).map_err(raise)
}
