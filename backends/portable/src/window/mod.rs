//! The family of filters that make each pixel from a window of its neighbours.
//!
//! A small window is unrolled in the registers of a [`block`] kernel. A member that takes its taps one at a time is a
//! [`Fold`], which can also be [`looped`] over a window of any size.

pub mod block;
mod looped;
pub mod stages;

pub use looped::{plan_looped, plan_looped_separable};
use umat_hal_api::ops::Border;
use umat_hal_api::ops::window::Window;
use umat_hal_api::{DType, DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Bordered, Format, Run, Sink};
use umat_hal_kernel::{Argument, Bool, Equal, F64, Plan, Traced, kernel};

use crate::separable::Pass;
use crate::stage::Taps;

/// A filter that takes its taps one at a time, top to bottom and left to right. Each is a run of an even length.
pub trait Fold: Argument {
    /// What is carried from tap to tap.
    type Sum: Traced;
    /// The format of the result.
    fn format(&self, input: Format) -> Format;
    /// The type of a weight.
    fn weight_type(&self) -> DType;
    /// Whether a tap of weight zero would change the sum, and so must be skipped.
    fn skips_zeros(&self) -> bool {
        true
    }
    /// The pixels in the form that the other methods take. Neighbouring windows share this work.
    fn terms(&self, pixels: &Run) -> Run;
    /// The sum of no taps. `centre` is the anchor's.
    fn start(&self, centre: &Run) -> Self::Sum;
    /// Adds a tap, whose weight is a run of one element.
    fn add(&self, sum: Self::Sum, weight: &Run, tap: &Run, centre: &Run) -> Self::Sum;
    /// The result.
    fn finish(&self, sum: Self::Sum, centre: &Run) -> Run;
}

/// How [`plan`] reads its source. A looped filter stores it first.
pub(crate) fn taps(window: &Window) -> Taps {
    if block::fits(window) { block::taps(window) } else { Taps::ONE }
}

/// Folds `source` into `sink`, with a weight for each of the window's cells.
pub fn plan<F: Fold>(
    fold: F,
    (window, weights): (Window, &[f64]),
    source: Bordered<impl Accessor>,
    sink: impl Sink,
    size: [u64; 3],
    device: &DeviceInfo,
) -> Result<Plan> {
    if block::fits(&window) {
        Ok(block::launch(Unrolled::new(fold, window, weights), window, source, sink, size, device)?.into())
    } else {
        plan_looped(fold, (window, weights), source, sink, size, device)
    }
}

/// A fold with its weights among the scalars.
#[derive(Argument)]
pub struct Unrolled<F> {
    fold: F,
    weights: Vec<Run>,
    size: [usize; 2],
    anchor: [usize; 2],
}

#[kernel]
impl<F: Fold> Unrolled<F> {
    pub fn new(fold: F, Window { size, anchor, .. }: Window, weights: &[f64]) -> Self {
        let format = Format { dtype: fold.weight_type(), channels: 1 };
        let weights = weights.iter().map(|&weight| Run::from_values(format, &[F64::new(weight)])).collect();
        Self { fold, weights, size, anchor }
    }

    fn fold(&self, taps: &[Run]) -> Run {
        let terms: Vec<_> = taps.iter().map(|tap| self.fold.terms(tap)).collect();
        let centre = &terms[self.anchor[1] * self.size[0] + self.anchor[0]];
        let mut sum = self.fold.start(centre);
        for (weight, tap) in self.weights.iter().zip(&terms) {
            if if self.fold.skips_zeros() { is_nonzero(weight) } else { Bool::new(true) } {
                sum = self.fold.add(sum, weight, tap, centre);
            }
        }
        self.fold.finish(sum, centre)
    }
}

impl<F: Fold> block::Stencil for Unrolled<F> {
    fn rows(&self) -> usize {
        if self.weights.len() <= 9 { 4 } else { 2 }
    }

    fn apply(&self, lines: &[Vec<Run>]) -> Vec<Run> {
        lines.windows(self.size[1]).map(|lines| self.fold(&lines.concat())).collect()
    }
}

/// For a window of one row or one column.
impl<F: Fold> Pass for Unrolled<F> {
    fn format(&self, input: Format) -> Format {
        self.fold.format(input)
    }

    fn reach(&self) -> [usize; 2] {
        let before = self.anchor[0] + self.anchor[1];
        [before, self.weights.len() - 1 - before]
    }

    fn apply(&self, taps: &[Run]) -> Run {
        self.fold(taps)
    }
}

/// Surrounds `source`, with these channels if the border is constant.
pub fn bordered<A: Accessor>(source: A, border: Border, constant: [f64; 4]) -> Bordered<A> {
    if border == Border::Constant { Bordered::constant(source, constant) } else { Bordered::new(source, border) }
}

/// The windows of a separable filter's two passes: along a row, and down a column.
pub fn axes(window: Window) -> [Window; 2] {
    [1, 0].map(|other| {
        let mut line = window;
        (line.size[other], line.anchor[other]) = (1, 0);
        line
    })
}

/// Bytes as halves of words, in which one instruction serves two.
pub fn widen_bytes(bytes: &Run) -> Run {
    let format = Format { dtype: DType::U16, ..bytes.format() };
    Run::from_words(format, &Run::from_exact_values(format, &bytes.values::<u32>()).words())
}

fn is_nonzero(weight: &Run) -> Bool {
    match weight.format().dtype {
        DType::F64 => weight.values::<f64>()[0].unequal(&0.0),
        DType::F32 => weight.values::<f32>()[0].unequal(&0.0),
        _ => weight.values::<i32>()[0].unequal(&0),
    }
}
