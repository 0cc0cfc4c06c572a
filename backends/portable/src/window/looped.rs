//! Folds over windows of any size, with the weights in a table.
//!
//! The source is first stored with its border, so that the loop over a row of taps tests no edges. That loop takes a
//! group of taps in each round, and so reads each pixel once and in whole words.

use umat_hal_api::ops::window::Window;
use umat_hal_api::{DType, DeviceInfo, Layout, Result, TensorDesc};
use umat_hal_kernel::access::{Accessor, Extent, Format, Image, Run, Sink, Span};
use umat_hal_kernel::{Argument, I32, Operand, Plan, kernel};

use super::stages::{GROUP, Stages};
use super::{Fold, axes, is_nonzero};

/// Folds `source`, which has a border, into `sink`. `size` is the columns, rows and images of both.
pub fn plan_looped(
    fold: impl Fold,
    kernel: (Window, &[f64]),
    source: impl Accessor,
    sink: impl Sink,
    size: [u64; 3],
    device: &DeviceInfo,
) -> Result<Plan> {
    let mut stages = Stages::new(source.format(), size, device);
    let padded = stages.store(source, margins(&kernel.0))?;
    let folded = Looped::new(fold, kernel, padded, &mut stages.plan)?;
    stages.finish(folded, sink)
}

/// As [`plan_looped`], first down the columns and then along the rows. Pairs are along, then down.
pub fn plan_looped_separable<F: Fold>(
    [across, down]: [F; 2],
    (window, [x, y]): (Window, [&[f64]; 2]),
    source: impl Accessor,
    sink: impl Sink,
    size: [u64; 3],
    device: &DeviceInfo,
) -> Result<Plan> {
    let ([row, column], mut stages) = (axes(window), Stages::new(source.format(), size, device));
    let down = Looped::new(down, (column, y), source, &mut stages.plan)?;
    let between = stages.store(down, margins(&row))?;
    let across = Looped::new(across, (row, x), between, &mut stages.plan)?;
    stages.finish(across, sink)
}

/// How far a [`Looped`] reads. A row of taps starts and ends with a whole group.
fn margins(window: &Window) -> [[usize; 2]; 2] {
    let [left, right] = window.reach(0);
    let row = [left, right + 1].map(|reach| reach.next_multiple_of(GROUP));
    [if window.size[0] == 1 { [0; 2] } else { row }, window.reach(1)]
}

/// Another accessor, filtered. It is read at columns that are multiples of [`GROUP`].
#[derive(Argument)]
struct Looped<F, A> {
    source: A,
    fold: F,
    /// The window's weights, padded with zeros to its margins.
    weights: Image,
    /// The columns and rows before the anchor.
    before: [I32; 2],
    is_column: bool,
}

impl<F: Fold, A: Accessor> Looped<F, A> {
    fn new(fold: F, (window, weights): (Window, &[f64]), source: A, plan: &mut Plan) -> Result<Self> {
        let ([[left, right], [above, _]], dtype) = (margins(&window), fold.weight_type());
        let columns = (left + right).max(1);
        let mut table = Vec::new();
        for row in weights.chunks(window.size[0]) {
            let padded = std::iter::repeat_n(&0.0, left - window.anchor[0]).chain(row).chain(std::iter::repeat(&0.0));
            padded.take(columns).for_each(|&weight| match dtype {
                DType::F64 => table.extend(weight.to_le_bytes()),
                DType::F32 => table.extend((weight as f32).to_le_bytes()),
                _ => table.extend((weight as i32).to_le_bytes()),
            });
        }
        let desc = TensorDesc::dense(dtype, Layout::HW, &[window.size[1] as u64, columns as u64])?;
        let weights = Image::of(Operand::Table(plan.tables.len()), &desc)?;
        plan.tables.push(table);
        Ok(Self {
            source,
            fold,
            weights,
            before: [left, above].map(|taps| I32::new(taps as i32)),
            is_column: columns == 1,
        })
    }
}

impl<F: Fold, A: Accessor> Extent for Looped<F, A> {
    fn format(&self) -> Format {
        self.fold.format(self.source.format())
    }

    umat_hal_kernel::sizes_of!(self => self.source);
}

#[kernel]
impl<F: Fold, A: Accessor> Accessor for Looped<F, A> {
    fn read(&self, span: Span) -> Run {
        let (fold, only) = (&self.fold, I32::new(0));
        let terms = |y, x, pixels| fold.terms(&self.source.read(Span { y, x, pixels, multiple: GROUP, ..span }));
        let (centre, left) = (terms(span.y, span.x, span.pixels), span.x - self.before[0]);
        let mut sum = fold.start(&centre);
        for row in 0..self.weights.height(only) {
            let y = span.y - self.before[1] + row;
            if self.is_column {
                let weight = self.weights.read(Span::new(only, row, 0.into(), 1));
                if is_nonzero(&weight) {
                    sum = fold.add(sum, &weight, &terms(y, left, span.pixels), &centre);
                }
            } else {
                let mut carried = terms(y, left, span.pixels);
                for column in (0..self.weights.width(only)).step_by(GROUP as i32) {
                    let weights = self.weights.read(Span::aligned(only, row, column, GROUP));
                    let line = Run::concat(&[carried, terms(y, left + column + span.pixels as i32, GROUP)]);
                    for tap in 0..GROUP {
                        let weight = weights.slice(tap..tap + 1);
                        if is_nonzero(&weight) {
                            sum = fold.add(sum, &weight, &line.slice(tap..tap + span.pixels), &centre);
                        }
                    }
                    carried = line.slice(GROUP..GROUP + span.pixels);
                }
            }
        }
        fold.finish(sum, &centre)
    }
}
