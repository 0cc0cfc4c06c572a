//! The maps with which `remap` removes a lens's distortion, computed on the host.

use umat_hal_api::ops::warp::{FRACTION_BITS, check_size, invert};

use crate::transforms::multiply;
use crate::{Element, Error, Result, UMat};

type Matrix = [[f64; 3]; 3];

/// The forms of the maps that [`remap`](crate::remap) takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MapFormat {
    /// An f32 map of X and one of Y, as with OpenCV's `CV_32FC1`.
    Planes,
    /// One f32 map with the channels X and Y, as with `CV_32FC2`.
    Pairs,
    /// An i16 map of X and Y, and a u16 map of their 32nds, as with `CV_16SC2`.
    Fixed,
}

/// The options of [`init_undistort_rectify_map`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Undistort<'a> {
    camera: Matrix,
    coefficients: &'a [f64],
    size: (usize, usize),
    rotation: Option<Matrix>,
    new_camera: Option<Matrix>,
    format: MapFormat,
}

impl<'a> Undistort<'a> {
    /// For a camera's matrix and distortion, and an output of this width and height.
    ///
    /// The coefficients are none, or the first 4, 5, 8, 12 or 14 of k1, k2, p1, p2, k3 to k6, s1 to s4, τx and τy.
    pub const fn new(camera: Matrix, coefficients: &'a [f64], size: (usize, usize)) -> Self {
        Self { camera, coefficients, size, rotation: None, new_camera: None, format: MapFormat::Planes }
    }

    /// The rotation that rectifies the camera: none by default.
    pub const fn rotation(self, rotation: Matrix) -> Self {
        Self { rotation: Some(rotation), ..self }
    }

    /// The output's camera matrix. By default it is the camera's own, with its principal point at the output's centre.
    pub const fn new_camera(self, new_camera: Matrix) -> Self {
        Self { new_camera: Some(new_camera), ..self }
    }

    /// The maps' form: [`MapFormat::Planes`] by default.
    pub const fn format(self, format: MapFormat) -> Self {
        Self { format, ..self }
    }

    fn maps(&self) -> Result<(UMat, Option<UMat>)> {
        let (lens, (width, height)) = (Lens::new(self)?, self.size);
        let points =
            || (0..height).flat_map(|y| (0..width).map(move |x| [x as f64, y as f64])).map(|at| lens.source(at));
        match self.format {
            MapFormat::Pairs => {
                let mut pairs = reserve(2 * width * height)?;
                pairs.extend(points().flatten().map(|coordinate| coordinate as f32));
                Ok((UMat::from_vec(pairs, [height, width, 2])?, None))
            }
            MapFormat::Planes => {
                let mut maps = (reserve(width * height)?, reserve(width * height)?);
                maps.extend(points().map(|[x, y]| (x as f32, y as f32)));
                Ok((UMat::from_vec(maps.0, [height, width])?, Some(UMat::from_vec(maps.1, [height, width])?)))
            }
            MapFormat::Fixed => {
                let (mut pairs, mut fractions) = (reserve(2 * width * height)?, reserve(width * height)?);
                for [(x, across), (y, down)] in points().map(|point| point.map(to_fixed)) {
                    pairs.extend([x, y]);
                    fractions.push(down << FRACTION_BITS | across);
                }
                Ok((UMat::from_vec(pairs, [height, width, 2])?, Some(UMat::from_vec(fractions, [height, width])?)))
            }
        }
    }
}

/// The maps that undistort and rectify a camera's images, as OpenCV's `initUndistortRectifyMap` gives.
///
/// They are on the CPU. Upload them once, and give them to [`remap`](crate::remap) for every frame.
///
/// ```
/// use umat::{Remap, UMat, Undistort};
///
/// let camera = [[500.0, 0.0, 320.0], [0.0, 500.0, 240.0], [0.0, 0.0, 1.0]];
/// let (x, y) = umat::init_undistort_rectify_map(Undistort::new(camera, &[-0.2, 0.05, 0.0, 0.0], (640, 480)))?;
/// let frame = UMat::from_vec(vec![0u8; 480 * 640], [480, 640])?;
/// assert_eq!(umat::remap(&frame, Remap::new(&x, y.as_ref()))?.shape(), [480, 640]);
/// # Ok::<(), umat::Error>(())
/// ```
pub fn init_undistort_rectify_map(options: Undistort<'_>) -> Result<(UMat, Option<UMat>)> {
    options.maps().map_err(|error| error.context("init_undistort_rectify_map"))
}

fn reserve<T: Element>(len: usize) -> Result<Vec<T>> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(len).map_err(|error| Error::new(crate::ErrorKind::OutOfMemory, error.to_string()))?;
    Ok(elements)
}

/// The whole part, saturated, and the 32nds.
fn to_fixed(coordinate: f64) -> (i16, u16) {
    let steps = (coordinate * f64::from(1 << FRACTION_BITS)).round_ties_even() as i32;
    ((steps >> FRACTION_BITS).clamp(i16::MIN.into(), i16::MAX.into()) as i16, steps as u16 % (1 << FRACTION_BITS))
}

/// From a pixel of the corrected image to the point at which the camera sees it.
struct Lens {
    to_ray: Matrix,
    coefficients: [f64; 14],
    tilt: Matrix,
    camera: Matrix,
}

impl Lens {
    fn new(&Undistort { camera, coefficients: given, size, rotation, new_camera, .. }: &Undistort<'_>) -> Result<Self> {
        let [width, height] = check_size([size.0, size.1].map(|side| side.try_into().unwrap_or(i64::MAX)))?;
        if ![0, 4, 5, 8, 12, 14].contains(&given.len()) {
            return Err(Error::invalid(format!(
                "it takes 4, 5, 8, 12 or 14 coefficients, or none, got {}",
                given.len()
            )));
        }
        let coefficients @ [.., tilt_x, tilt_y]: [f64; 14] =
            std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0));
        let mut centred = camera;
        (centred[0][2], centred[1][2]) = (f64::from(width - 1) / 2.0, f64::from(height - 1) / 2.0);
        let new_camera = new_camera.unwrap_or(centred);
        let to_ray = invert(rotation.map_or(new_camera, |rotation| multiply(new_camera, rotation)));
        if to_ray == [[0.0; 3]; 3] {
            return Err(Error::invalid(format!(
                "the new camera matrix and the rotation must be invertible, got {new_camera:?}"
            )));
        }
        Ok(Self { to_ray, coefficients, tilt: tilted_sensor(tilt_x, tilt_y), camera })
    }

    fn source(&self, pixel: [f64; 2]) -> [f64; 2] {
        let [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, ..] = self.coefficients;
        let [x, y] = project(&self.to_ray, pixel);
        let (r2, xy2) = (x * x + y * y, 2.0 * x * y);
        let radial = (1.0 + ((k3 * r2 + k2) * r2 + k1) * r2) / (1.0 + ((k6 * r2 + k5) * r2 + k4) * r2);
        let distorted = [
            x * radial + p1 * xy2 + p2 * (r2 + 2.0 * x * x) + (s1 + s2 * r2) * r2,
            y * radial + p1 * (r2 + 2.0 * y * y) + p2 * xy2 + (s3 + s4 * r2) * r2,
        ];
        let on_sensor = project(&self.tilt, distorted);
        [0, 1].map(|axis| self.camera[axis][axis] * on_sensor[axis] + self.camera[axis][2])
    }
}

fn project(matrix: &Matrix, [x, y]: [f64; 2]) -> [f64; 2] {
    let [x, y, w] = matrix.map(|[a, b, c]| a * x + b * y + c);
    [x / w, y / w]
}

/// The projection onto a sensor that is turned about x and then about y.
fn tilted_sensor(about_x: f64, about_y: f64) -> Matrix {
    let ((sin_x, cos_x), (sin_y, cos_y)) = (about_x.sin_cos(), about_y.sin_cos());
    [[cos_x, 0.0, 0.0], [-sin_x * sin_y, cos_y, 0.0], [sin_y, -cos_y * sin_x, cos_y * cos_x]]
}
