//! Views: other ways to index the same memory. An image's axes keep their meanings where a layout can say so.

use smallvec::SmallVec;
use umat_hal_api::{Axis, Error, Layout, MAX_RANK, Result, TensorDesc};

use crate::Tensor;

/// Rows and columns are alike here, so that swapping them transposes the image.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Batch,
    Space,
    Channels,
    /// A new axis, which may mean anything.
    Open,
}

type Axes = SmallVec<[(Axis, Meaning); MAX_RANK]>;

fn meaning(layout: Layout, axis: usize) -> Meaning {
    let role = layout.positions().and_then(|positions| positions.iter().position(|&position| position == Some(axis)));
    role.map_or(Meaning::Open, |role| [Meaning::Batch, Meaning::Space, Meaning::Space, Meaning::Channels][role])
}

impl Tensor {
    /// `len` positions along an axis, from `start` and `step` apart.
    pub fn slice(&self, axis: usize, start: u64, len: u64, step: i64) -> Result<Self> {
        let mut axes = self.axes_for(axis)?;
        let Axis { size, stride } = axes[axis].0;
        let last = i128::from(start) + (i128::from(len) - 1) * i128::from(step);
        let is_inside = if len == 0 { start <= size } else { start < size && (0..i128::from(size)).contains(&last) };
        if !is_inside || step == 0 {
            let (desc, steps) = (self.desc(), if step == 1 { String::new() } else { format!(" in steps of {step}") });
            return Err(Error::invalid(format!(
                "axis {axis} of {desc} does not have {len} elements from {start}{steps}"
            )));
        }
        axes[axis].0 = Axis { size: len, stride: if len > 1 { stride * step } else { stride } };
        self.view(&axes, if len == 0 { 0 } else { start as i64 * stride }, self.desc().layout())
    }

    /// One position along an axis, without that axis.
    pub fn select(&self, axis: usize, index: u64) -> Result<Self> {
        let mut axes = self.axes_for(axis)?;
        let (Axis { size, stride }, _) = axes.remove(axis);
        if index >= size {
            return Err(Error::invalid(format!("axis {axis} of {} has no index {index}", self.desc())));
        }
        self.view(&axes, index as i64 * stride, layout_of(&axes))
    }

    /// The same elements, with an axis of size 1 at this position.
    pub fn insert_axis(&self, axis: usize) -> Result<Self> {
        let mut axes = self.axes();
        if axis > axes.len() {
            return Err(Error::invalid(format!("{} has no place {axis} for a new axis", self.desc())));
        }
        let inner = axes.get(axis).map(|(inner, _)| inner.stride.saturating_mul(inner.size as i64));
        axes.insert(
            axis,
            (Axis { size: 1, stride: inner.unwrap_or(self.desc().dtype().size() as i64) }, Meaning::Open),
        );
        self.view(&axes, 0, layout_of(&axes))
    }

    /// The view whose axis `i` is this tensor's axis `order[i]`.
    pub fn permute(&self, order: &[usize]) -> Result<Self> {
        let old = self.axes();
        if order.len() != old.len() || !(0..old.len()).all(|axis| order.contains(&axis)) {
            return Err(Error::invalid(format!(
                "the order must name each axis of {} once, got {order:?}",
                self.desc()
            )));
        }
        let axes: Axes = order.iter().map(|&axis| old[axis]).collect();
        self.view(&axes, 0, layout_of(&axes))
    }

    /// The same elements in row-major order under another shape, or `None` if no strides can give that.
    pub fn reshape(&self, shape: &[u64]) -> Result<Option<Self>> {
        let desc = self.desc();
        let layout = if shape.len() == desc.rank() { desc.layout() } else { Layout::default_for_rank(shape.len()) };
        let dense = TensorDesc::dense(desc.dtype(), layout, shape)?;
        if dense.elements() != desc.elements() {
            return Err(Error::invalid(format!("{desc} has {} elements, and cannot become {dense}", desc.elements())));
        }
        let mut axes: Axes = dense.axes().map(|axis| (axis, Meaning::Open)).collect();
        if !desc.is_dense() {
            // From the inside out, each new axis takes a factor of what is left of the old ones.
            let mut old = desc.axes().rev().filter(|axis| axis.size > 1);
            let mut left = Axis { size: 1, stride: desc.dtype().size() as i64 };
            for (axis, _) in axes.iter_mut().rev() {
                while !left.size.is_multiple_of(axis.size) {
                    match old.next() {
                        Some(outer) if left.size == 1 => left = outer,
                        Some(outer) if outer.stride == left.stride * left.size as i64 => left.size *= outer.size,
                        _ => return Ok(None),
                    }
                }
                axis.stride = left.stride;
                left = Axis { size: left.size / axis.size, stride: left.stride * axis.size as i64 };
            }
        }
        self.view(&axes, 0, layout).map(Some)
    }

    /// The elements repeated to fill `shape`, by NumPy's rules. Such a view cannot be written.
    pub fn broadcast(&self, shape: &[u64]) -> Result<Self> {
        let unfit = || Error::invalid(format!("{} cannot be repeated to fill shape {shape:?}", self.desc()));
        let added = shape.len().checked_sub(self.desc().rank()).ok_or_else(unfit)?;
        let old = std::iter::repeat_n((Axis { size: 1, stride: 0 }, Meaning::Open), added).chain(self.axes());
        let stretch = |((axis, meaning), &size): ((Axis, Meaning), &u64)| match axis.size {
            same if same == size => Ok((axis, meaning)),
            1 => Ok((Axis { size, stride: 0 }, meaning)),
            _ => Err(unfit()),
        };
        let axes = old.zip(shape).map(stretch).collect::<Result<Axes>>()?;
        self.view(&axes, 0, layout_of(&axes))
    }

    /// The same elements, with other meanings for their axes.
    pub fn with_layout(&self, layout: Layout) -> Result<Self> {
        self.view(&self.axes(), 0, layout)
    }

    fn axes(&self) -> Axes {
        self.desc().axes().enumerate().map(|(index, axis)| (axis, meaning(self.desc().layout(), index))).collect()
    }

    fn axes_for(&self, axis: usize) -> Result<Axes> {
        if axis >= self.desc().rank() {
            return Err(Error::invalid(format!("{} has no axis {axis}", self.desc())));
        }
        Ok(self.axes())
    }

    fn view(&self, axes: &Axes, shift: i64, layout: Layout) -> Result<Self> {
        let (shape, strides): (SmallVec<[u64; MAX_RANK]>, SmallVec<[i64; MAX_RANK]>) =
            axes.iter().map(|(axis, _)| (axis.size, axis.stride)).unzip();
        let offset = if shape.contains(&0) { 0 } else { self.desc().offset().wrapping_add_signed(shift) };
        TensorDesc::strided(self.desc().dtype(), layout, &shape, &strides, offset).map(|desc| self.with_desc(desc))
    }
}

/// The layout that gives the axes their meanings, or else the default for their number.
fn layout_of(axes: &Axes) -> Layout {
    let fits = |&layout: &Layout| {
        let agrees =
            |(index, &(_, had)): (usize, &(Axis, Meaning))| had == Meaning::Open || had == meaning(layout, index);
        layout.rank() == Some(axes.len()) && axes.iter().enumerate().all(agrees)
    };
    [Layout::HWC, Layout::NHWC, Layout::CHW, Layout::NCHW]
        .into_iter()
        .find(fits)
        .unwrap_or(Layout::default_for_rank(axes.len()))
}
