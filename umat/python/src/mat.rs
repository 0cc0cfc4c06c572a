//! Python's `UMat`, which holds a [`Tensor`] in its one slot, as an argument and as a result.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use pyo3::{Borrowed, intern};
use umat::UMat;

use crate::array;
use crate::error::compute;
use crate::tensor::Tensor;

fn class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    CLASS.import(py, "umat._umat", "UMat")
}

/// The elements of the object, if it is a `UMat` or a bare tensor.
pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Option<UMat>> {
    let py = object.py();
    if let Ok(tensor) = object.cast_exact::<Tensor>() {
        return Ok(Some(tensor.get().mat().clone()));
    }
    // SAFETY: both are live objects, and the second is a type. `isinstance` is far slower when the answer is no.
    if unsafe { pyo3::ffi::PyObject_TypeCheck(object.as_ptr(), class(py)?.as_type_ptr()) } == 0 {
        return Ok(None);
    }
    Ok(Some(object.getattr(intern!(py, "_tensor"))?.cast::<Tensor>()?.get().mat().clone()))
}

/// Whether both are `UMat`s, of one type and shape. Asking each in Python would take a good part of a small call.
#[pyfunction]
#[pyo3(signature = (first, second, /))]
pub fn are_alike(first: &Bound<'_, PyAny>, second: &Bound<'_, PyAny>) -> PyResult<bool> {
    let pair = of(first)?.zip(of(second)?);
    Ok(pair.is_some_and(|(first, second)| (first.dtype(), first.shape()) == (second.dtype(), second.shape())))
}

/// As an argument, a `UMat`, or a NumPy array's memory on the CPU. As a result, a `UMat`.
pub struct PyMat(pub UMat);

impl<'py> FromPyObject<'_, 'py> for PyMat {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        of(&object)?.map_or_else(|| array::read(&object, || "an argument".into()), Ok).map(Self)
    }
}

impl<'py> IntoPyObject<'py> for PyMat {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let new = NEW.get_or_try_init(py, || class(py)?.getattr("__new__").map(Bound::unbind))?;
        let object = new.bind(py).call1((class(py)?,))?;
        object.setattr(intern!(py, "_tensor"), Tensor::from(self.0))?;
        Ok(object)
    }
}

/// A result that becomes a NumPy array. Nothing else may hold its elements.
pub struct PyHostArray(pub UMat);

impl<'py> IntoPyObject<'py> for PyHostArray {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let is_ready = self.0.device() == umat::Device::cpu() && self.0.is_contiguous();
        array::share(py, if is_ready { self.0 } else { compute(py, || self.0.download())? })
    }
}
