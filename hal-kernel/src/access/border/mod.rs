//! What lies outside an image.

mod around;

use umat_hal_api::ops::Border;

use super::{Accessor, Extent, Format, Run, Span, sizes_of, within};
use crate::{Argument, Bool, F64, I32, U32, kernel};

/// An accessor that can be read at any row and column of an image that is not empty.
#[derive(Argument, Clone, Debug)]
pub struct Bordered<A> {
    inner: A,
    rule: Rule,
}

#[derive(Argument, Clone, Debug)]
enum Rule {
    Constant(Run),
    Replicate,
    Reflect,
    Reflect101,
    Wrap,
}

impl<A: Accessor> Bordered<A> {
    /// Surrounds `inner`. A constant border is zero.
    pub fn new(inner: A, border: Border) -> Self {
        let rule = match border {
            Border::Replicate => Rule::Replicate,
            Border::Reflect => Rule::Reflect,
            Border::Reflect101 => Rule::Reflect101,
            Border::Wrap => Rule::Wrap,
            _ => return Self::constant(inner, [0.0; 4]),
        };
        Self { inner, rule }
    }

    /// Surrounds `inner` with a run-time value for each channel, rounded and saturated to its type.
    pub fn constant(inner: A, value: [f64; 4]) -> Self {
        let pixel = Run::from_values(inner.format(), &value.map(F64::new)[..inner.channels()]);
        Self { inner, rule: Rule::Constant(pixel) }
    }
}

impl<A: Accessor> Extent for Bordered<A> {
    fn format(&self) -> Format {
        self.inner.format()
    }

    sizes_of!(self => self.inner);
}

#[kernel]
impl<A: Accessor> Accessor for Bordered<A> {
    fn read(&self, span: Span) -> Run {
        if span.pixels == 1 {
            return self.gather(span, 1).remove(0);
        }
        let y = self.rule.indices(span.y, 1, self.height(span.n))[0];
        let row_inside = if let Rule::Constant(_) = self.rule { y == span.y } else { Bool::new(true) };
        if row_inside & self.has_columns(span) {
            self.inner.read(Span { y, ..span })
        } else {
            self.gather(span, 1).remove(0)
        }
    }

    fn read_rows(&self, span: Span, rows: usize) -> Vec<Run> {
        if self.has_block(span, rows) { self.inner.read_rows(span, rows) } else { self.gather(span, rows) }
    }
}

#[kernel]
impl<A: Accessor> Bordered<A> {
    fn has_columns(&self, span: Span) -> Bool {
        (span.x >= 0) & (span.x <= self.width(span.n) - span.pixels as i32)
    }

    pub(super) fn has_block(&self, span: Span, rows: usize) -> Bool {
        (span.y >= 0) & (span.y <= self.height(span.n) - rows as i32) & self.has_columns(span)
    }

    pub(super) fn inner(&self) -> &A {
        &self.inner
    }

    /// Reads pixel by pixel, wherever the span lies.
    fn gather(&self, span: Span, rows: usize) -> Vec<Run> {
        self.gather_on(span, rows, None)
    }

    /// The same, with a pixel that takes the place of a constant border's own.
    pub(super) fn gather_on(&self, span: Span, rows: usize, constant: Option<&Run>) -> Vec<Run> {
        let (width, height) = (self.width(span.n), self.height(span.n));
        let (ys, xs) = (self.rule.indices(span.y, rows, height), self.rule.indices(span.x, span.pixels, width));
        let pixel = |row: usize, column: usize| {
            let read = self.inner.read(Span::new(span.n, ys[row], xs[column], 1));
            let Rule::Constant(value) = &self.rule else { return read };
            // One comparison for a pixel, not two: PoCL aborts on AVX-512 when it spreads a column's over many rows.
            let columns = within(span.below(row).y, height).select::<i32>(width, 0);
            read.or(constant.unwrap_or(value), within(span.pixel(column).x, columns))
        };
        let row = |row| Run::concat(&(0..span.pixels).map(|column| pixel(row, column)).collect::<Vec<_>>());
        (0..rows).map(row).collect()
    }
}

#[kernel]
impl Rule {
    /// The indices within `0..size` that stand for `count` consecutive ones from `first`.
    fn indices(&self, first: I32, count: usize, size: I32) -> Vec<I32> {
        let side = size.cast::<u32>();
        // A periodic border counts up to `side`, and then down from `mirror - side`.
        let (period, mirror) = match self {
            Rule::Constant(_) | Rule::Replicate => {
                return (0..count as i32).map(|index| (first.min(size) + index).clamp(0, size - 1)).collect();
            }
            Rule::Reflect => (2 * side, Some(2 * side - 1)),
            Rule::Reflect101 => ((2 * side - 2).max(1), Some(2 * side - 2)),
            Rule::Wrap => (side, None),
        };
        let mut phase = modulo(first, period);
        let mut indices: Vec<I32> = Vec::new();
        for _ in 0..count {
            indices.push(mirror.map_or(phase, |mirror| (phase < side).select(phase, mirror - phase)).cast());
            phase = (phase + 1 == period).select(0, phase + 1);
        }
        indices
    }
}

/// The non-negative remainder. Only an index more than a period away pays for a division.
#[kernel]
fn modulo(index: I32, period: U32) -> U32 {
    let negative = index < 0;
    let mut distance: U32 = negative.select::<i32>(!index, index).cast();
    if distance >= period {
        distance %= period;
    }
    negative.select(period - 1 - distance, distance)
}
