//! Reading between pixels, with the arithmetic of OpenCV's warps.

use umat_hal_api::DType;

use super::{Accessor, Bordered, Extent, Format, MAX_SIDE, Run, Span, sizes_of};
use crate::ir::WHOLE_FLOAT;
use crate::{Argument, Bool, F32, Float, I32, Pixel, U32, kernel};

/// How the pixels around a point are combined.
#[derive(Argument, Clone, Copy, Debug)]
#[non_exhaustive]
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
        let footprint = self.footprint(n, [y, x]);
        self.blend(&footprint, &self.inner.read_rows(footprint.top, footprint.top.pixels))
    }

    fn footprint(&self, n: I32, point: [F32; 2]) -> Footprint {
        let sides = [self.height(n), self.width(n)];
        let [(y, down), (x, across)] = [0, 1].map(|axis| {
            let (far, side) = (MAX_SIDE as f32, sides[axis].max(16).cast::<f32>());
            match self.interpolation {
                Interpolation::Nearest => (point[axis].clamp(-far, far).round_ties_even().cast(), F32::default()),
                Interpolation::Linear => split(point[axis].clamp(-far, far)),
                Interpolation::Cubic(_) => split(point[axis].clamp(-side, 2.0 * side)),
            }
        });
        let top = match self.interpolation {
            Interpolation::Nearest => Span::new(n, y, x, 1),
            Interpolation::Linear => Span::new(n, y, x, 2),
            Interpolation::Cubic(_) => Span::new(n, y - 1, x - 1, 4),
        };
        Footprint { top, down, across }
    }

    fn blend<T: Float>(&self, &Footprint { down, across, .. }: &Footprint, rows: &[Run]) -> Pixel<T> {
        let at = |row: usize, column: usize| floats::<T>(&rows[row], column);
        match self.interpolation {
            Interpolation::Nearest => at(0, 0),
            Interpolation::Linear => mix(mix(at(0, 0), at(0, 1), across), mix(at(1, 0), at(1, 1), across), down),
            Interpolation::Cubic(coefficient) => {
                let [down, across] = [down, across].map(|fraction| keys_weights(fraction, coefficient));
                weigh(down, |row| weigh(across, |column| at(row, column)))
            }
        }
    }

    /// The pixels that the taps of some footprints give.
    fn pixels(&self, footprints: &[Footprint], taps: impl Fn(usize, Span) -> Vec<Run>) -> Run {
        let blocks: Vec<_> =
            footprints.iter().enumerate().map(|(index, footprint)| taps(index, footprint.top)).collect();
        let (format, pairs) = (self.format(), footprints.iter().zip(&blocks));
        match (self.interpolation, format.dtype) {
            (Interpolation::Nearest, _) => Run::concat(&blocks.concat()),
            (Interpolation::Linear, DType::U8) => {
                // A mix of bytes stays in their range, so it needs only rounding.
                let round = |value: F32| (value + WHOLE_FLOAT).to_bits() & 0xff;
                let bytes = pairs.flat_map(|(footprint, rows)| self.blend(footprint, rows).map(round).to_vec());
                Run::from_exact_values(format, &bytes.collect::<Vec<_>>())
            }
            (_, DType::F64) => {
                Run::from_pixels(DType::F64, &Vec::from_iter(pairs.map(|(at, rows)| self.blend::<f64>(at, rows))))
            }
            (_, dtype) => Run::from_pixels(dtype, &Vec::from_iter(pairs.map(|(at, rows)| self.blend::<f32>(at, rows)))),
        }
    }
}

#[kernel]
impl<A: Accessor> Interpolated<A> {
    /// The pixels at some rows and columns of image `n`, rounded and saturated. Edges are tested once for all of them.
    ///
    /// A `background` has a pixel for each point, which takes the place of a constant border.
    #[doc(hidden)]
    pub fn read(&self, n: I32, points: &[[F32; 2]], background: Option<&Run>) -> Run {
        let footprints: Vec<_> = points.iter().map(|&point| self.footprint(n, point)).collect();
        let is_inside = |all: Bool, at: &Footprint| all & self.inner.has_block(at.top, at.top.pixels);
        if footprints.iter().fold(Bool::new(true), is_inside) {
            self.pixels(&footprints, |_, top| self.inner.inner().read_rows(top, top.pixels))
        } else {
            self.pixels(&footprints, |index, top| {
                self.inner.gather_on(top, top.pixels, background.map(|run| run.slice(index..index + 1)).as_ref())
            })
        }
    }
}

/// The square of pixels that one sample takes, and the sample's fractions.
struct Footprint {
    top: Span,
    down: F32,
    across: F32,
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

fn floats<T: Float>(run: &Run, index: usize) -> Pixel<T> {
    let from_byte = |byte: U32| F32::from_bits(byte.permute(WHOLE_FLOAT.to_bits(), 0x7650)) - WHOLE_FLOAT;
    if run.format().dtype == DType::U8 { run.pixel(index).map(from_byte).cast() } else { run.pixel(index) }
}

fn mix<T: Float>(from: Pixel<T>, to: Pixel<T>, fraction: F32) -> Pixel<T> {
    from.zip(to, |from, to| fraction.cast::<T>().mul_add(to - from, from))
}

fn keys_weights(t: F32, a: F32) -> [F32; 4] {
    let u = 1.0 - t;
    let (first, last) = (a * (t * (u * u)), a * (t * t * u));
    let second = (a + 2.0).mul_add(t, -(a + 3.0)).mul_add(t * t, 1.0);
    [first, second, 1.0 - first - second - last, last]
}

fn weigh<T: Float>(weights: [F32; 4], tap: impl Fn(usize) -> Pixel<T>) -> Pixel<T> {
    let weights = weights.map(F32::cast::<T>);
    (1..4).fold(tap(0) * weights[0], |sum, index| tap(index).zip(sum, |tap, sum| tap.mul_add(weights[index], sum)))
}
