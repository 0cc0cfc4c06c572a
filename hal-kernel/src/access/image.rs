//! The base accessor and sink: a batch of equally sized images in one tensor.

use umat_hal_api::{Error, Result, TensorDesc};

use super::packed::{Stretch, from_memory_start};
use super::view::checked_side;
use super::{Accessor, Array, Extent, Format, Run, Sink, Span, View, alignment_of, checked};
use crate::argument::Buffer;
use crate::ir::{Op, Type};
use crate::language::trace::{Handle, Pointer, compute, reject};
use crate::{Argument, I32, Operand, U32};

/// An image or a batch, of 1 to 4 channels in any layout and with any strides, to be read, written or both.
#[derive(Argument, Clone, Debug)]
pub struct Image {
    buffer: Buffer,
    format: Format,
    /// What every row's start is a multiple of: 16, 4 or the element's size.
    alignment: usize,
    /// Whether every row is one gapless stretch in which some pixel starts at a multiple of 16.
    has_aligned_column: bool,
    /// Whether any word that holds part of a pixel may be loaded, as inputs are bound in whole words. Beside the pixels
    /// of an output, and every array of a user's counts as one, other threads may be writing.
    in_whole_words: bool,
    /// Whether even the shortest spans are loaded as words.
    is_gathered: bool,
    /// Whether each row is one pixel, repeated.
    repeats: bool,
    offset: Handle,
    row_stride: Handle,
    outer_stride: Handle,
    /// The sizes and strides of the axes between the outermost and the rows, innermost first.
    inner_batches: Vec<(U32, Handle)>,
    /// Unless pixels follow each other with no gap, in their one plane or in each of them.
    column_stride: Option<Handle>,
    /// Unless channels follow each other with no gap.
    channel_stride: Option<Handle>,
    batches: I32,
    height: I32,
    width: I32,
}

impl Image {
    /// The images of a tensor with an image layout.
    #[doc(hidden)]
    pub fn of(operand: Operand, desc: &TensorDesc) -> Result<Self> {
        Self::new(&View::pixels(operand, desc)?)
    }

    /// The images of an array that has an image layout.
    pub fn new(array: &impl Array) -> Result<Self> {
        let view = &array.view_of_pixels()?;
        let format = view.format();
        if !(1..=4).contains(&format.channels) {
            return Err(Error::unsupported(format!("kernels take pixels of 1 to 4 channels, got {}", format.channels)));
        }
        let [width, height, batches] = view.size().map(|size| checked_side(size).map(|size| I32::new(size as i32)));
        let (axes, bytes) = (view.padded_axes(), view.offsets());
        let [outer, inner @ .., rows, columns] = &axes[..] else { unreachable!("there are three axes") };

        let element = format.dtype.size() as i64;
        let interleaved = format.channels == 1 || view.channels.stride == element;
        let gapless = columns.size == 1 || columns.stride == if interleaved { format.bytes() as i64 } else { element };
        let plane_stride = if interleaved { 0 } else { view.channels.stride };
        let starts = axes[..axes.len() - 1]
            .iter()
            .fold(view.offset | plane_stride as u64, |bits, axis| bits | axis.stride as u64);
        let class = [16, 4].into_iter().find(|&class| gapless && class <= alignment_of(starts));
        Ok(Self {
            buffer: Buffer::of(array, view.operand),
            format,
            alignment: class.unwrap_or(1).max(element as usize),
            has_aligned_column: gapless && interleaved && alignment_of(starts) >= alignment_of(format.bytes() as u64),
            in_whole_words: !matches!(view.operand, Operand::Output(_)),
            is_gathered: false,
            repeats: columns.size > 1 && columns.stride == 0,
            offset: bytes(view.offset as i64),
            row_stride: bytes(rows.stride),
            outer_stride: bytes(outer.stride),
            inner_batches: inner.iter().rev().map(|axis| (U32::new(axis.size as u32), bytes(axis.stride))).collect(),
            column_stride: (!gapless).then(|| bytes(columns.stride)),
            channel_stride: (!interleaved).then(|| bytes(plane_stride)),
            batches: batches?,
            height: height?,
            width: width?,
        })
    }

    /// As [`new`](Self::new), for a kernel that reads short spans at any column.
    #[doc(hidden)]
    pub fn for_gathering(array: &impl Array) -> Result<Self> {
        Ok(Self { is_gathered: true, ..Self::new(array)? })
    }

    /// Image `n` as a batch of one, or an empty batch if there is no such image.
    #[doc(hidden)]
    pub fn select(&self, n: I32) -> Self {
        let (offset, batches) = (self.row(n, I32::new(0)).offset, super::within(n, self.batches).select(1, 0));
        Self { offset, batches, ..self.clone() }
    }

    /// An image that starts at row `first` of this one and has every `pitch`th row, each running on into the next ones.
    pub(super) fn regrouped(&self, first: U32, pitch: U32, [width, height, batches]: [I32; 3]) -> Self {
        let row_stride = compute(Op::Mul, &[self.row_stride, pitch.handle.convert(self.row_stride.ty())]);
        Self { offset: self.row(I32::new(0), first.cast()).offset, row_stride, width, height, batches, ..self.clone() }
    }

    fn row(&self, n: I32, y: I32) -> Pointer {
        let mut pointer = Pointer { memory: self.buffer.memory, offset: self.offset, displacement: 0 };
        let mut outer = n.cast::<u32>();
        for &(size, stride) in &self.inner_batches {
            let rest = outer / size;
            pointer = step(pointer, outer - rest * size, stride);
            outer = rest;
        }
        step(step(pointer, outer, self.outer_stride), y.cast(), self.row_stride)
    }

    /// The gapless stretches that make up a span: for each part of it in turn, one for each plane.
    fn stretches(&self, span: Span) -> Vec<Vec<Stretch>> {
        let (row, x) = (self.row(span.n, span.y), span.x.cast::<u32>());
        let planes = if self.channel_stride.is_some() { self.format.channels } else { 1 };
        let format = Format { channels: self.format.channels / planes, ..self.format };
        let part = |x: U32, stride: Handle, pixels: usize| {
            let along = compute(Op::Mul, &[x.handle, stride].map(|factor| factor.convert(row.offset.ty())));
            let of_pixels = |count: usize| alignment_of((count * format.bytes()) as u64);
            let led = span.led && self.has_aligned_column;
            let alignment = if led { of_pixels(pixels) } else { self.alignment.min(of_pixels(span.multiple)) };
            let plane = |plane: u32| self.channel_stride.map_or(row, |stride| step(row, plane.into(), stride));
            let stretch = |row: Pointer| {
                let start = row.adjust(Op::Add, along);
                let in_whole_words = (self.in_whole_words && (self.is_gathered || pixels * format.bytes() >= 8))
                    .then(|| if self.alignment >= 4 { (row, along) } else { from_memory_start(start) });
                Stretch { start, alignment, in_whole_words, format, pixels }
            };
            (0..planes as u32).map(plane).map(stretch).collect()
        };
        match self.column_stride {
            None => vec![part(x, U32::new(format.bytes() as u32).handle, span.pixels)],
            Some(stride) => (0..span.pixels as u32).map(|index| part(x + index, stride, 1)).collect(),
        }
    }

    fn read_row(&self, span: Span) -> Run {
        if self.repeats && span.pixels > 1 {
            return Run::concat(&vec![self.read_row(span.pixel(0)); span.pixels]);
        }
        let read = |planes: &Vec<Stretch>| match &planes[..] {
            [only] => only.read(),
            _ => Run::merge_channels(&planes.iter().map(Stretch::read).collect::<Vec<_>>()),
        };
        Run::concat(&self.stretches(span).iter().map(read).collect::<Vec<_>>())
    }
}

/// `count` strides further on.
pub(super) fn step(pointer: Pointer, count: U32, stride: Handle) -> Pointer {
    let ty = pointer.offset.ty();
    pointer.adjust(Op::Add, compute(Op::Mul, &[count.handle.convert(ty), stride.convert(ty)]))
}

impl Extent for Image {
    fn format(&self) -> Format {
        self.format
    }

    fn batches(&self) -> I32 {
        self.batches
    }

    fn height(&self, _: I32) -> I32 {
        self.height
    }

    fn width(&self, _: I32) -> I32 {
        self.width
    }
}

impl Accessor for Image {
    fn read(&self, span: Span) -> Run {
        self.read_rows(span, 1).remove(0)
    }

    fn read_rows(&self, span: Span, rows: usize) -> Vec<Run> {
        let load = |span: Span, rows| (0..rows).map(|row| self.read_row(span.below(row))).collect();
        checked::read(self, span, rows, load)
    }
}

impl Sink for Image {
    fn lead(&self, n: I32, y: I32, pixels: usize) -> Option<I32> {
        let bytes = self.format.bytes();
        let (unit, wanted) = (alignment_of(bytes as u64), alignment_of((pixels * bytes) as u64));
        (self.has_aligned_column && self.alignment < wanted).then(|| {
            // Solves `lead * bytes = start` modulo `wanted`. The cube of an odd number is its inverse modulo 16.
            let start = U32::of(self.row(n, y).offset.convert(Type::U32)) / unit as u32;
            (start * (bytes / unit).pow(3) as u32 % (wanted / unit) as u32).cast()
        })
    }

    fn write(&self, span: Span, run: Run) {
        checked::write(self, span, run, |span, run| self.store(span, run));
    }
}

impl Image {
    fn store(&self, span: Span, run: Run) {
        if (run.format(), run.pixels()) != (self.format, span.pixels) {
            let (got, wanted) = ((run.pixels(), run.format()), (span.pixels, self.format));
            return reject(format_args!("a sink was given {got:?} for a span of {wanted:?}"));
        }
        let parts = self.stretches(span);
        for (index, planes) in parts.iter().enumerate() {
            let part = if parts.len() == 1 { run.clone() } else { run.slice(index..index + 1) };
            match &planes[..] {
                [only] => only.write(&part),
                _ => planes
                    .iter()
                    .enumerate()
                    .for_each(|(channel, plane)| plane.write(&part.select_channels(&[channel]))),
            }
        }
    }
}
