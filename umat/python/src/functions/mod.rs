//! Functions of the `umat` crate that are not one operator, in a module for each family.
//!
//! Each takes and gives [`PyMat`](crate::mat::PyMat)s, does its work in [`compute`](crate::error::compute), and is
//! declared in `umat/_native.pyi`. The Python function around it has cv2's signature, and uses a `Call` for its arrays.

mod filters;
mod geometry;
mod pixels;
mod statistics;

use pyo3::prelude::*;
use umat::spec::Value;

use crate::error::invalid;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let families: &[Register] = &[
        // Per pixel, moving data and colour.
        pixels::register,
        // Geometry and matrices.
        geometry::register,
        // Filters.
        filters::register,
        // Statistics and analysis.
        statistics::register,
    ];
    families.iter().try_for_each(|register| register(module))
}

/// The member of an enum such as `Border` that has one of cv2's constants as its value. `name` is the argument's.
fn choice<T: Copy + Into<Value> + std::fmt::Display>(all: &[T], name: &str, code: i64) -> PyResult<T> {
    all.iter().copied().find(|&member| member.into().ints() == [code]).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(T::to_string).collect();
        invalid(format!("{name} must be one of {}, got {code}", names.join(", ")))
    })
}
