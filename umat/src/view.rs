//! A `UMat`'s views. They cost nothing, share its elements, and are isolated: no operator reads outside one.

use std::ops::{Bound, RangeBounds};

use crate::{Error, Layout, Result, UMat};

impl UMat {
    /// A rectangle of each image, with its top left corner at column `x` and row `y`.
    pub fn roi(&self, x: usize, y: usize, width: usize, height: usize) -> Result<Self> {
        let (desc, image) = (self.0.desc(), self.0.desc().image()?);
        let fits = |start: usize, len, size| start.checked_add(len).is_some_and(|end| end as u64 <= size);
        match self.layout().positions() {
            Some([_, Some(rows), Some(columns), _])
                if fits(x, width, image.columns.size) && fits(y, height, image.rows.size) =>
            {
                self.slice(rows, y..y + height)?.slice(columns, x..x + width)
            }
            _ => Err(Error::invalid(format!(
                "roi: width {width} and height {height} at x={x}, y={y} reach outside {desc}"
            ))),
        }
    }

    /// A range of positions along an axis.
    pub fn slice(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.shape().get(axis).map_or(start, |&size| size.max(start)),
        };
        let len = end
            .checked_sub(start)
            .ok_or_else(|| Error::invalid(format!("the range {start}..{end} ends before it starts")))?;
        self.0.slice(axis, start as u64, len as u64, 1).map(Self)
    }

    /// Every `step`th position along an axis, from the first; or with a negative step, backwards from the last.
    pub fn step_by(&self, axis: usize, step: isize) -> Result<Self> {
        if step == 0 {
            return Err(Error::invalid("the step must not be 0"));
        }
        let size = self.shape().get(axis).map_or(0, |&size| size as u64);
        let start = if step < 0 { size.saturating_sub(1) } else { 0 };
        self.0.slice(axis, start, size.div_ceil(step.unsigned_abs() as u64), step as i64).map(Self)
    }

    /// One position along an axis, without that axis: one image of a batch, or one channel of an image.
    pub fn select(&self, axis: usize, index: usize) -> Result<Self> {
        self.0.select(axis, index as u64).map(Self)
    }

    /// The same elements with an axis of size 1 at this position, as to make a batch of one image.
    pub fn insert_axis(&self, axis: usize) -> Result<Self> {
        self.0.insert_axis(axis).map(Self)
    }

    /// The view whose axis `i` is this one's axis `order[i]`. Axes keep their meanings: `[2, 0, 1]` turns HWC into CHW.
    pub fn permute(&self, order: impl AsRef<[usize]>) -> Result<Self> {
        self.0.permute(order.as_ref()).map(Self)
    }

    /// The same elements, in row-major order, under another shape. It fails if that would take a [`copy`](Self::copy).
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = shape.as_ref();
        self.0.reshape(bytemuck::cast_slice(shape))?.map(Self).ok_or_else(|| {
            Error::invalid(format!(
                "{} has gaps that a view of shape {shape:?} cannot keep; copy it first",
                self.0.desc()
            ))
        })
    }

    /// The same elements and shape, with other meanings for the axes.
    pub fn with_layout(&self, layout: Layout) -> Result<Self> {
        self.0.with_layout(layout).map(Self)
    }
}
