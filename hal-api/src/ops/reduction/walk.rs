//! A reduction's operands as the fewest and longest lines, which our backends both follow.

use super::stretch_mask;
use crate::{Axis, DType, Result, TensorDesc};

/// Axes are joined up to this length, which any device can index.
const LONGEST_LINE: u64 = 1 << 30;

/// What becomes of an image's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Each has results of its own. Planar channels, or more than 4, each count as a part.
    PerChannel,
    /// They all go into one result.
    Pooled,
    /// There are at most 4, and they stay together.
    Pixels,
}

/// One operand.
#[derive(Clone, Debug)]
pub struct Lines {
    /// Its index among the inputs.
    pub input: usize,
    /// The elements' type.
    pub dtype: DType,
    /// As [`TensorDesc::offset`].
    pub offset: u64,
    /// At least two, outermost first, of which the last runs along a line. They keep the pixels' row-major order.
    pub axes: Vec<Axis>,
    /// At most 4. A mask has one.
    pub channels: Axis,
}

/// Operands whose axes have the same sizes.
#[derive(Clone, Debug)]
pub struct Walk {
    /// One or two.
    pub sources: Vec<Lines>,
    /// Stretched to their sizes.
    pub mask: Option<Lines>,
    /// The number of parts that are reduced apart. Each is a whole number of the blocks that the last two axes span.
    pub parts: u64,
}

impl Walk {
    /// The first `sources` inputs, where present, under the mask that may follow them.
    pub fn new(inputs: &[Option<TensorDesc>], sources: usize, grouping: Grouping) -> Result<Self> {
        let src = crate::spec::required(inputs, 0)?;
        let mask = inputs.get(sources).and_then(Option::as_ref).map(|mask| stretch_mask(mask, src)).transpose()?;
        let operands = inputs[..sources].iter().copied().chain([mask]).enumerate();
        let mut all: Vec<_> = operands.filter_map(|(input, desc)| Some(Lines::new(input, &desc?))).collect();

        let first = all[0].clone();
        let is_planar = first.channels.stride.unsigned_abs() > first.axes[first.axes.len() - 1].stride.unsigned_abs();
        let mut part_axes = 1;
        if grouping != Grouping::Pixels && first.channels.size > 1 {
            let is_gapless = |lines: &Lines| joins(lines.axes[lines.axes.len() - 1], lines.channels);
            if grouping == Grouping::Pooled && all.iter().all(is_gapless) {
                all.iter_mut().for_each(|lines| lines.move_channels(lines.axes.len()));
            } else if is_planar || first.channels.size > 4 {
                all.iter_mut().for_each(|lines| lines.move_channels(1));
                part_axes += usize::from(grouping == Grouping::PerChannel);
            }
        }
        join_axes(&mut all, part_axes);
        let parts = all[0].axes[..part_axes].iter().map(|axis| axis.size).product();
        let mask = all.pop_if(|_| mask.is_some()).map(|mask| Lines { channels: unit(mask.dtype), ..mask });
        Ok(Self { sources: all, mask, parts })
    }

    /// The pixels in a line.
    pub fn width(&self) -> u64 {
        self.sources[0].axes.last().map_or(1, |axis| axis.size)
    }

    /// The pixels in a part.
    pub fn pixels(&self) -> u64 {
        self.sources[0].axes.iter().map(|axis| axis.size).product::<u64>() / self.parts
    }
}

impl Lines {
    /// The first axis counts images.
    fn new(input: usize, desc: &TensorDesc) -> Self {
        let none = unit(desc.dtype());
        let (axes, channels) = match desc.image() {
            Ok(image) => (vec![image.batch, image.rows, image.columns], image.channels),
            Err(_) => ([none].into_iter().chain(desc.axes()).collect(), none),
        };
        let channels = if channels.size == 1 { none } else { channels };
        Self { input, dtype: desc.dtype(), offset: desc.offset(), axes, channels }
    }

    fn move_channels(&mut self, position: usize) {
        self.axes.insert(position, std::mem::replace(&mut self.channels, unit(self.dtype)));
    }
}

fn unit(dtype: DType) -> Axis {
    Axis { size: 1, stride: dtype.size() as i64 }
}

fn joins(outer: Axis, inner: Axis) -> bool {
    outer.size == 1 || inner.size == 1 || inner.stride.checked_mul(inner.size as i64) == Some(outer.stride)
}

/// Joins what neighbours it can from the axis `first` on, and leaves at least two axes there.
fn join_axes(all: &mut [Lines], first: usize) {
    for inner in (first + 1..all[0].axes.len()).rev() {
        let size = all[0].axes[inner - 1].size * all[0].axes[inner].size;
        if size <= LONGEST_LINE && all.iter().all(|Lines { axes, .. }| joins(axes[inner - 1], axes[inner])) {
            for Lines { axes, .. } in all.iter_mut() {
                let removed = axes.remove(inner);
                let stride = if removed.size == 1 { axes[inner - 1].stride } else { removed.stride };
                axes[inner - 1] = Axis { size, stride };
            }
        }
    }
    for Lines { axes, dtype, .. } in all {
        while axes.len() < first + 2 {
            axes.insert(first, unit(*dtype));
        }
    }
}
