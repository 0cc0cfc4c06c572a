//! Taking images apart, and joining any number of them.

use pyo3::prelude::*;

use crate::error::compute;
use crate::mat::PyMat;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(split, module)?)?;
    module.add_function(wrap_pyfunction!(merge, module)?)?;
    module.add_function(wrap_pyfunction!(hconcat, module)?)?;
    module.add_function(wrap_pyfunction!(vconcat, module)?)
}

#[pyfunction]
fn split(py: Python<'_>, src: PyMat) -> PyResult<Vec<PyMat>> {
    Ok(compute(py, || umat::split(&src.0))?.into_iter().map(PyMat).collect())
}

macro_rules! joins {
    ($($name:ident),*) => {$(
        #[pyfunction]
        fn $name(py: Python<'_>, images: Vec<PyMat>) -> PyResult<PyMat> {
            let images: Vec<_> = images.into_iter().map(|image| image.0).collect();
            compute(py, || umat::$name(&images)).map(PyMat)
        }
    )*};
}
joins!(merge, hconcat, vconcat);
