//! A warp's matrix, turned to lead from the output to the input.

use super::Mapping;
use crate::abi::UMAT_HAL_OP_WARP_AFFINE;
use crate::spec::Attributes;
use crate::{Error, Result};

/// It is inverted in f64, and then rounded.
pub(super) fn to_source(attributes: &Attributes) -> Result<Mapping> {
    if attributes.spec().id == UMAT_HAL_OP_WARP_AFFINE {
        read(attributes, invert_affine).map(Mapping::Affine)
    } else {
        read(attributes, invert).map(Mapping::Perspective)
    }
}

fn read<const ROWS: usize>(
    attributes: &Attributes,
    invert: fn([[f64; 3]; ROWS]) -> [[f64; 3]; ROWS],
) -> Result<[[f32; 3]; ROWS]> {
    let numbers = attributes.get("matrix").floats();
    if numbers.len() != 3 * ROWS {
        return Err(Error::invalid(format!("matrix must be {ROWS} rows of 3 numbers, got {} numbers", numbers.len())));
    }
    let given = std::array::from_fn(|row| numbers.as_chunks().0[row]);
    let matrix = if attributes.int("inverse")? == 0 { invert(given) } else { given };
    Ok(matrix.map(|row| row.map(|entry| entry as f32)))
}

/// The inverse of an affine transform, or zeros if it has none.
pub fn invert_affine([[a, b, x], [c, d, y]]: [[f64; 3]; 2]) -> [[f64; 3]; 2] {
    let scale = reciprocal(a * d - b * c);
    [[d * scale, -b * scale], [-c * scale, a * scale]].map(|[p, q]| [p, q, -p * x - q * y])
}

/// The inverse, or zeros if there is none.
pub fn invert(matrix: [[f64; 3]; 3]) -> [[f64; 3]; 3] {
    let at = |row: usize, column: usize| matrix[row % 3][column % 3];
    let cofactor = |r: usize, c: usize| at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1);
    let scale = reciprocal((0..3).map(|column| at(0, column) * cofactor(0, column)).sum());
    [0, 1, 2].map(|row| [0, 1, 2].map(|column| cofactor(column, row) * scale))
}

fn reciprocal(determinant: f64) -> f64 {
    if determinant == 0.0 { 0.0 } else { 1.0 / determinant }
}
