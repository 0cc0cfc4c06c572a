//! The family of filters that go down the columns and then along the rows.
//!
//! A member gives its arithmetic as two [`Pass`]es. Short filters run as one [`tiled`] kernel, and the others as
//! two [`looped`] ones.

mod looped;
mod tiled;

use umat_hal_api::ops::Border;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Format, Run, Sink};
use umat_hal_kernel::{Argument, Plan, Traced, U32};

/// A filter along one axis, as a sum over its taps from the centre outward. Each tap is a run of any length.
pub trait Pass: Argument {
    /// What is carried from tap to tap.
    type Sum: Traced;
    /// The format of the result. Between the passes it cannot be f16 or f64.
    fn format(&self, input: Format) -> Format;
    /// The sum of the centre alone.
    fn start(&self, weights: &[U32], centre: &Run) -> Self::Sum;
    /// Adds the two taps at the next distance.
    fn add(&self, sum: Self::Sum, weights: &[U32], before: &Run, after: &Run) -> Self::Sum;
    /// The sum of all taps, from first to last, if the pass has a faster way to it than one distance at a time.
    fn sum_at_once(&self, _weights: &[Vec<U32>], _taps: &[Run]) -> Option<Self::Sum> {
        None
    }
    /// The result.
    fn finish(&self, sum: Self::Sum, centre: &Run) -> Run;
}

/// A pass and its run-time weights.
pub struct Line<P> {
    pub pass: P,
    /// For each distance from 0 to the radius, the same number of words, whose meaning is up to the pass.
    pub weights: Vec<Vec<u32>>,
}

impl<P> Line<P> {
    fn radius(&self) -> usize {
        self.weights.len() - 1
    }
}

/// A separable filter.
pub struct Filter<P> {
    pub down: Line<P>,
    pub across: Line<P>,
    pub border: Border,
}

impl<P: Pass> Filter<P> {
    /// Filters `source` into `sink`. `size` is the columns, rows and images of both.
    pub fn plan(self, source: impl Accessor, sink: impl Sink, size: [u64; 3], device: &DeviceInfo) -> Result<Plan> {
        let source = Bordered::new(source, self.border);
        match tiled::Shape::choose(&self, &source, &sink, device) {
            Some(shape) => Ok(tiled::launch(self, shape, source, sink, size, device)?.into()),
            None => looped::plan(self, source, sink, size, device),
        }
    }
}
