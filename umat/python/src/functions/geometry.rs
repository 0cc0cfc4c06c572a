//! The matrices and maps that the warps take.

use pyo3::prelude::*;
use umat::{MapFormat, Undistort};

use crate::error::{compute, raise};
use crate::mat::PyHostArray;

type Affine = [[f64; 3]; 2];
type Matrix = [[f64; 3]; 3];

#[pyfunction]
fn rotation_matrix(center: [f64; 2], angle: f64, scale: f64) -> Affine {
    umat::get_rotation_matrix_2d(center, angle, scale)
}

#[pyfunction]
fn invert_affine(matrix: Affine) -> Affine {
    umat::invert_affine_transform(matrix)
}

#[pyfunction]
fn affine_transform(src: [[f64; 2]; 3], dst: [[f64; 2]; 3]) -> PyResult<Affine> {
    umat::get_affine_transform(src, dst).map_err(raise)
}

#[pyfunction]
fn perspective_transform(src: [[f64; 2]; 4], dst: [[f64; 2]; 4]) -> PyResult<Matrix> {
    umat::get_perspective_transform(src, dst).map_err(raise)
}

#[pyfunction]
fn undistort_maps(
    py: Python<'_>,
    cameras: (Matrix, Option<Matrix>),
    coefficients: Vec<f64>,
    rotation: Option<Matrix>,
    size: [usize; 2],
    is_paired: bool,
    is_fixed: bool,
) -> PyResult<(PyHostArray, Option<PyHostArray>)> {
    let floats = if is_paired { MapFormat::Pairs } else { MapFormat::Planes };
    let options = Undistort::new(cameras.0, &coefficients, size.into());
    let options = cameras.1.map_or(options, |camera| options.new_camera(camera));
    let options = rotation.map_or(options, |rotation| options.rotation(rotation));
    let options = options.format(if is_fixed { MapFormat::Fixed } else { floats });
    let (first, second) = compute(py, || umat::init_undistort_rectify_map(options))?;
    Ok((PyHostArray(first), second.map(PyHostArray)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(rotation_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(invert_affine, module)?)?;
    module.add_function(wrap_pyfunction!(affine_transform, module)?)?;
    module.add_function(wrap_pyfunction!(perspective_transform, module)?)?;
    module.add_function(wrap_pyfunction!(undistort_maps, module)?)
}
