//! A block of an image with a few pixels around it, read with no branch around its loads.

use super::{Bordered, Rule};
use crate::access::checked::all_within;
use crate::access::{Accessor, Extent, Run, Span, within};
use crate::{Bool, I32, U32, kernel};

/// A margin of more elements than this in a row is worth a branch, which lets all but the edges load it as words.
const FEW_ELEMENTS: usize = 3;

/// The row or column that stands for any other.
#[derive(Clone, Copy)]
struct Line {
    index: I32,
    /// Whether the other lies in the image.
    is_inside: Bool,
}

#[kernel]
impl<A: Accessor> Bordered<A> {
    /// Any `rows` rows from `span` down, with margins to the left and right.
    ///
    /// The span's own columns must lie in the image, unless it is unaligned. Others are slow to read.
    #[doc(hidden)]
    pub fn read_around(&self, span: Span, rows: usize, [left, right]: [usize; 2]) -> Vec<Run> {
        let lines = || self.rule.lines(span.y, rows, self.height(span.n));
        let shared = (left + right > 0).then(lines);
        let lines = || shared.clone().unwrap_or_else(lines);
        let before = (left > 0).then(|| self.margin(span, &lines(), left, false));
        let after = (right > 0).then(|| self.margin(span, &lines(), right, true));
        let own: Vec<Run> = if span.multiple < span.pixels && !self.has_columns(span) {
            self.gather_in_turn(span, rows)
        } else if left + right == 0 && all_within(span.y, rows, self.height(span.n)) {
            // Without this branch, NVIDIA's compiler saves registers by loading each row only when it is needed.
            self.inner.read_rows(span, rows)
        } else {
            self.in_rows(span, &lines(), Bool::new(true))
        };
        side_by_side(&Vec::from_iter([before, Some(own), after].into_iter().flatten()))
    }

    /// Whether the pixels beyond an edge come from the other side of the image.
    #[doc(hidden)]
    pub fn wraps(&self) -> bool {
        matches!(self.rule, Rule::Wrap)
    }

    /// The pixel at any column of a row that was made from this image's columns, each on its own.
    ///
    /// `at` gives the row's pixel at a column inside, and `of_constant` what becomes of a constant border's.
    #[doc(hidden)]
    pub fn extend(&self, n: I32, x: I32, at: impl Fn(I32) -> Run, of_constant: impl Fn(&Run) -> Run) -> Run {
        let pixel = at(self.rule.indices(x, 1, self.width(n))[0]);
        let Rule::Constant(value) = &self.rule else { return pixel };
        pixel.or(&of_constant(value), within(x, self.width(n)))
    }

    /// The `reach` columns before or after a span.
    fn margin(&self, span: Span, rows: &[Line], reach: usize, is_after: bool) -> Vec<Run> {
        let (format, first) = (self.format(), span.x + if is_after { span.pixels as i32 } else { -(reach as i32) });
        let columns = || {
            let column = |it: Line| self.in_rows(Span::new(span.n, span.y, it.index, 1), rows, it.is_inside);
            Vec::from_iter(self.rule.lines(first, reach, self.width(span.n)).into_iter().map(column))
        };
        if reach * format.channels <= FEW_ELEMENTS || format.group() == 1 {
            return side_by_side(&columns());
        }
        // Both ways give whole words, of which the margin is the end that lies next to the span.
        let pixels = reach.next_multiple_of(format.group());
        let spare = if is_after { 0 } else { pixels - reach };
        let multiple = 1 << (span.multiple | span.pixels | format.group()).trailing_zeros();
        let whole = Span { multiple, ..Span::new(span.n, span.y, first - spare as i32, pixels) };
        let words: Vec<Run> = if self.has_columns(whole) {
            self.in_rows(whole, rows, Bool::new(true))
        } else {
            let columns = columns();
            side_by_side(&Vec::from_iter(
                (0..pixels).map(|at| columns[at.saturating_sub(spare).min(reach - 1)].clone()),
            ))
        };
        words.iter().map(|run| run.slice(spare..spare + reach)).collect()
    }

    /// A span's columns in each of the rows.
    fn in_rows(&self, span: Span, rows: &[Line], is_inside: Bool) -> Vec<Run> {
        let read = |row: &Line| {
            let run = self.inner.read(Span { y: row.index, ..span });
            let Rule::Constant(value) = &self.rule else { return run };
            run.or(&Run::concat(&vec![value.clone(); span.pixels]), is_inside & row.is_inside)
        };
        rows.iter().map(read).collect()
    }

    /// As `gather`, but in a loop over the rows, which takes few registers and little code.
    fn gather_in_turn(&self, span: Span, rows: usize) -> Vec<Run> {
        let mut runs = vec![Run::from_values(self.format(), &vec![U32::new(0); span.pixels * self.channels()]); rows];
        for row in I32::new(0)..rows as i32 {
            let mut run = self.gather(Span { y: span.y + row, ..span }, 1).remove(0);
            run.pack();
            runs = Vec::from_iter((0..).zip(&runs).map(|(index, kept): (i32, _)| run.or(kept, row == index)));
        }
        runs
    }
}

/// The rows of blocks of one height, joined.
fn side_by_side(blocks: &[Vec<Run>]) -> Vec<Run> {
    (0..blocks[0].len()).map(|row| Run::concat(&Vec::from_iter(blocks.iter().map(|it| it[row].clone())))).collect()
}

#[kernel]
impl Rule {
    /// The lines within `0..size` that stand for `count` consecutive ones from `first`.
    fn lines(&self, first: I32, count: usize, size: I32) -> Vec<Line> {
        let own = Vec::from_iter((0..count as i32).map(|index| first + index));
        let is_periodic = !matches!(self, Self::Constant(_) | Self::Replicate);
        let indices: Vec<I32> =
            if is_periodic && all_within(first, count, size) { own.clone() } else { self.indices(first, count, size) };
        own.into_iter().zip(indices).map(|(own, index)| Line { index, is_inside: within(own, size) }).collect()
    }
}
