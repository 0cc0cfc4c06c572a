//! The matrices that the warps take, computed on the host.

use umat_hal_api::ops::warp::{invert, invert_affine};

use crate::{Error, Result};

/// A point's x and y.
type Point = [f64; 2];

/// The matrix that turns an image anticlockwise by `angle` degrees about `center`, and scales it, as OpenCV's
/// `getRotationMatrix2D` gives.
///
/// ```
/// let doubling = umat::get_rotation_matrix_2d([10.0, 20.0], 0.0, 2.0);
/// assert_eq!(doubling, [[2.0, 0.0, -10.0], [0.0, 2.0, -20.0]]);
/// ```
pub fn get_rotation_matrix_2d(center: Point, angle: f64, scale: f64) -> [[f64; 3]; 2] {
    let (sine, cosine) = angle.to_radians().sin_cos();
    let ([x, y], a, b) = (center, cosine * scale, sine * scale);
    [[a, b, (1.0 - a) * x - b * y], [-b, a, b * x + (1.0 - a) * y]]
}

/// The inverse of an affine transform, as OpenCV's `invertAffineTransform` gives: zeros if it has none.
pub fn invert_affine_transform(matrix: [[f64; 3]; 2]) -> [[f64; 3]; 2] {
    invert_affine(matrix)
}

/// The affine transform that takes three points to three others, as OpenCV's `getAffineTransform` gives.
///
/// The points of `src` must not lie on one line.
pub fn get_affine_transform(src: [Point; 3], dst: [Point; 3]) -> Result<[[f64; 3]; 2]> {
    check_points("get_affine_transform", &src, &dst)?;
    let [[a, b, _], [c, d, _]] = invert_affine(from_unit_triangle(src));
    let ([x, y], to) = (src[0], from_unit_triangle(dst));
    Ok(to.map(|[p, q, shift]| {
        let [across, down] = [p * a + q * c, p * b + q * d];
        [across, down, shift - across * x - down * y]
    }))
}

/// The perspective transform that takes four points to four others, as OpenCV's `getPerspectiveTransform` gives.
///
/// No three points of either set may lie on one line. The last entry is 1, unless the origin goes to infinity.
///
/// ```
/// let square = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
/// let matrix = umat::get_perspective_transform(square, [[0.0, 0.0], [4.0, 0.0], [2.0, 2.0], [0.0, 2.0]])?;
/// assert_eq!(matrix, [[4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 1.0, 1.0]]);
/// # Ok::<(), umat::Error>(())
/// ```
pub fn get_perspective_transform(src: [Point; 4], dst: [Point; 4]) -> Result<[[f64; 3]; 3]> {
    const NAME: &str = "get_perspective_transform";
    check_points(NAME, &src, &dst)?;
    check_spread(NAME, "dst", &dst)?;
    let matrix = multiply(from_unit_square(dst), invert(from_unit_square(src)));
    let largest = matrix.as_flattened().iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    let unit = if matrix[2][2].abs() > f64::EPSILON * largest { matrix[2][2] } else { largest };
    Ok(matrix.map(|row| row.map(|entry| entry / unit)))
}

pub(crate) fn multiply(left: [[f64; 3]; 3], right: [[f64; 3]; 3]) -> [[f64; 3]; 3] {
    left.map(|row| [0, 1, 2].map(|column| (0..3).map(|at| row[at] * right[at][column]).sum()))
}

/// Takes (0, 0), (1, 0) and (0, 1) to the points.
fn from_unit_triangle([origin, first, second]: [Point; 3]) -> [[f64; 3]; 2] {
    [0, 1].map(|axis| [first[axis] - origin[axis], second[axis] - origin[axis], origin[axis]])
}

/// Takes (0, 0), (1, 0), (1, 1) and (0, 1) to the points.
fn from_unit_square([p0, p1, p2, p3]: [Point; 4]) -> [[f64; 3]; 3] {
    let whole = twice_area([p2, p1, p3]);
    let [g, h] = [[p2, p0, p3], [p2, p1, p0]].map(|triangle| twice_area(triangle) / whole);
    let [x, y] = [0, 1].map(|axis| [g * p1[axis] - p0[axis], h * p3[axis] - p0[axis], p0[axis]]);
    [x, y, [g - 1.0, h - 1.0, 1.0]]
}

fn twice_area(triangle: [Point; 3]) -> f64 {
    let [[a, b, _], [c, d, _]] = from_unit_triangle(triangle);
    a * d - b * c
}

fn check_points(function: &str, src: &[Point], dst: &[Point]) -> Result<()> {
    if !src.iter().chain(dst).flatten().all(|coordinate| coordinate.is_finite()) {
        return Err(Error::invalid(format!("{function}: the points must be finite, got {src:?} and {dst:?}")));
    }
    check_spread(function, "src", src)
}

/// Among three or four points, those that follow each other in a ring make every triangle.
fn check_spread(function: &str, name: &str, points: &[Point]) -> Result<()> {
    let mut triangles = (0..points.len()).map(|first| [0, 1, 2].map(|next| points[(first + next) % points.len()]));
    match triangles.find(|&triangle| twice_area(triangle) == 0.0) {
        Some(line) => Err(Error::invalid(format!("{function}: three points of {name} lie on one line: {line:?}"))),
        None => Ok(()),
    }
}
