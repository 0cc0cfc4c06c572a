//! Reading between pixels, with the arithmetic of OpenCV's warps.

use super::{Accessor, Bordered, Extent, Format, MAX_SIDE, sizes_of};
use crate::{Argument, F32, I32, Pixel};

/// How the pixels around a point are combined.
#[derive(Argument, Clone, Copy, Debug)]
pub enum Interpolation {
    /// The nearest pixel, with ties going to even coordinates.
    Nearest,
    /// The 2×2 pixels around the point.
    Linear,
    /// Keys' kernel over 4×4 pixels, with this run-time coefficient: -0.75 in OpenCV, -0.5 for Catmull-Rom.
    Cubic(F32),
}

/// An accessor that can be sampled at any point. Pixel centres lie at whole coordinates.
#[derive(Argument, Clone, Debug)]
pub struct Interpolated<A: Accessor> {
    inner: Bordered<A>,
    interpolation: Interpolation,
}

impl<A: Accessor> Interpolated<A> {
    /// Samples `inner`, whose border applies to each tap.
    pub fn new(inner: Bordered<A>, interpolation: Interpolation) -> Self {
        Self { inner, interpolation }
    }

    /// The value at a point of image `n`. A NaN counts as far before the first row or column.
    pub fn sample(&self, n: I32, y: F32, x: F32) -> Pixel<f32> {
        let at = |y: I32, x: I32| self.inner.at::<f32>(n, y, x);
        let [y, x] = [y, x].map(|coordinate| coordinate.clamp(-(MAX_SIDE as f32), MAX_SIDE as f32));
        match self.interpolation {
            Interpolation::Nearest => at(y.round_ties_even().cast(), x.round_ties_even().cast()),
            Interpolation::Linear => {
                let ((top, down), (left, across)) = (split(y), split(x));
                let [upper, lower] = [top, top + 1].map(|y| mix(at(y, left), at(y, left + 1), across));
                mix(upper, lower, down)
            }
            Interpolation::Cubic(coefficient) => {
                let [(top, down), (left, across)] =
                    [(y, self.height(n)), (x, self.width(n))].map(|(coordinate, size)| {
                        let side = size.max(16).cast::<f32>();
                        let (whole, fraction) = split(coordinate.clamp(-side, 2.0 * side));
                        (whole - 1, keys_weights(fraction, coefficient))
                    });
                weigh(down, |row| weigh(across, |column| at(top + row, left + column)))
            }
        }
    }
}

impl<A: Accessor> Extent for Interpolated<A> {
    fn format(&self) -> Format {
        self.inner.format()
    }

    sizes_of!(self => self.inner);
}

/// The whole and fractional parts.
fn split(coordinate: F32) -> (I32, F32) {
    let whole = coordinate.floor();
    (whole.cast(), coordinate - whole)
}

fn mix(from: Pixel<f32>, to: Pixel<f32>, fraction: F32) -> Pixel<f32> {
    from.zip(to, |from, to| fraction.mul_add(to - from, from))
}

fn keys_weights(t: F32, a: F32) -> [F32; 4] {
    let u = 1.0 - t;
    let (first, last) = (a * (t * (u * u)), a * (t * t * u));
    let second = (a + 2.0).mul_add(t, -(a + 3.0)).mul_add(t * t, 1.0);
    [first, second, 1.0 - first - second - last, last]
}

fn weigh(weights: [F32; 4], tap: impl Fn(i32) -> Pixel<f32>) -> Pixel<f32> {
    (1..4).fold(tap(0) * weights[0], |sum, index| {
        tap(index).zip(sum, |tap, sum| tap.mul_add(weights[index as usize], sum))
    })
}
