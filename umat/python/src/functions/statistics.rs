//! Statistics and analysis.

use pyo3::prelude::*;
use umat::{DType, NormKind, Normalize};

use crate::error::{compute, invalid};
use crate::mat::PyMat;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(normalize, module)?)
}

/// Writes to `dst` if there is one, and gives the result.
#[pyfunction]
fn normalize(
    py: Python<'_>,
    src: PyMat,
    dst: Option<PyMat>,
    bounds: (f64, f64),
    kind: i64,
    depth: i64,
    mask: Option<PyMat>,
) -> PyResult<PyMat> {
    let options = match super::choice(NormKind::ALL, "normalize: norm_type", kind)? {
        NormKind::MinMax => Normalize::range(bounds.0, bounds.1),
        kind => Normalize::norm(kind, bounds.0),
    };
    let dtype = DType::from_depth(depth).ok_or_else(|| invalid(format!("normalize: umat has no depth {depth}")))?;
    let options = mask.as_ref().map_or(options, |mask| options.mask(&mask.0)).dtype(dtype);
    let result = compute(py, || match dst {
        Some(dst) => umat::normalize_into(&src.0, &dst.0, options).map(|()| dst.0),
        None => umat::normalize(&src.0, options),
    });
    result.map(PyMat)
}
