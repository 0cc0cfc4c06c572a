//! Consecutive pixels in registers.

use std::ops::Range;

use umat_hal_api::DType;

use super::saturate::{cell, exact, number, saturate, to_i32};
use crate::ir::{Op, Type};
use crate::language::merge::Visitor;
use crate::language::trace::{Handle, compute, reject};
use crate::{Argument, Bool, I32, Number, Pixel, Traced, U32, Val};

/// What a pixel holds.
#[derive(Argument, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The type of each channel.
    pub dtype: DType,
    /// The number of channels.
    pub channels: usize,
}

impl Format {
    /// The size of a pixel.
    pub fn bytes(self) -> usize {
        self.dtype.size() * self.channels
    }

    /// The fewest pixels that are whole words, or one if none are.
    #[doc(hidden)]
    pub fn group(self) -> usize {
        [1, 2, 4].into_iter().find(|&pixels| self.packs(pixels)).unwrap_or(1)
    }

    /// Whether this many pixels are whole words. f64 is never packed.
    #[doc(hidden)]
    pub fn packs(self, pixels: usize) -> bool {
        self.dtype != DType::F64 && (pixels * self.bytes()).is_multiple_of(4)
    }
}

/// Prints `3 x u8`.
impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} x {}", self.channels, self.dtype)
    }
}

/// Consecutive pixels of any format, with their channels interleaved.
///
/// It holds either packed words or one value for each element, and converts only when asked for the other, so words
/// that pass from a load to a store, or into packed arithmetic, are never taken apart.
#[derive(Argument, Clone, Debug)]
pub struct Run {
    format: Format,
    packed: bool,
    handles: Vec<Handle>,
}

impl Run {
    /// Pixels from their little-endian bytes. The format must [pack](Format::packs).
    pub fn from_words(format: Format, words: &[U32]) -> Self {
        let run = Self { format, packed: true, handles: words.iter().map(|word| word.handle).collect() };
        if !format.packs(run.pixels()) || run.pixels() * format.bytes() != 4 * words.len() {
            reject(format_args!("{} words are not whole pixels of {format:?}", words.len()));
        }
        run
    }

    /// Pixels from their interleaved channels, each rounded to nearest and saturated. A NaN gives an integer 0.
    pub fn from_values<T: Number>(format: Format, values: &[Val<T>]) -> Self {
        Self::saturating(format, values.iter().map(|value| value.handle).collect())
    }

    /// As [`from_values`](Self::from_values), but cheaper, for values that the format holds exactly.
    #[doc(hidden)]
    pub fn from_exact_values<T: Number>(format: Format, values: &[Val<T>]) -> Self {
        Self::from_elements(format, values.iter().map(|value| exact(value.handle, format.dtype)).collect())
    }

    /// Pixels with their channels rounded to nearest and saturated.
    pub fn from_pixels<T: Number>(dtype: DType, pixels: &[Pixel<T>]) -> Self {
        let values: Vec<_> = pixels.iter().flat_map(|pixel| pixel.iter().copied()).collect();
        Self::from_values(Format { dtype, channels: pixels.first().map_or(1, |pixel| pixel.len()) }, &values)
    }

    /// Runs of one format, end to end. There must be at least one.
    pub fn concat(runs: &[Run]) -> Self {
        let packed = runs.iter().all(|run| run.packed);
        let handles = runs.iter().flat_map(|run| if packed { run.handles.clone() } else { run.elements() }).collect();
        Self { format: runs[0].format, packed, handles }
    }

    /// What a pixel holds.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The number of pixels.
    pub fn pixels(&self) -> usize {
        if self.packed {
            4 * self.handles.len() / self.format.bytes()
        } else {
            self.handles.len() / self.format.channels
        }
    }

    /// Whether it is this many pixels, and no part of another.
    pub(super) fn is_exactly(&self, pixels: usize) -> bool {
        let (unit, pixel) = if self.packed { (4, self.format.bytes()) } else { (1, self.format.channels) };
        unit * self.handles.len() == pixels * pixel
    }

    /// The interleaved channels of all pixels, converted to `T` as Rust's `as` does.
    pub fn values<T: Number>(&self) -> Vec<Val<T>> {
        self.numbers().into_iter().map(|number| Val::of(number.convert(T::TYPE))).collect()
    }

    /// One pixel, converted to `T` as Rust's `as` does.
    pub fn pixel<T: Number>(&self, index: usize) -> Pixel<T> {
        self.slice(index..index + 1).values().into_iter().collect()
    }

    /// Some of the pixels.
    pub fn slice(&self, pixels: Range<usize>) -> Self {
        let channels = self.format.channels;
        Self::from_elements(
            self.format,
            (pixels.start * channels..pixels.end * channels).map(|at| self.element(at)).collect(),
        )
    }

    /// The same pixels in another type, rounded to nearest and saturated.
    pub fn convert(&self, dtype: DType) -> Self {
        let format = Format { dtype, ..self.format };
        match (self.format.dtype, dtype) {
            _ if format == self.format => self.clone(),
            (DType::U8, DType::U16 | DType::I16) if self.packed => {
                let halves = |word: U32| [0x4140, 0x4342].map(|selector| word.permute(0, selector));
                Self::from_words(format, &self.words().into_iter().flat_map(halves).collect::<Vec<_>>())
            }
            _ => Self::saturating(format, self.numbers()),
        }
    }

    /// The same bits as another type of the same size.
    #[doc(hidden)]
    pub fn reinterpret(&self, dtype: DType) -> Self {
        let (format, spare) = (Format { dtype, ..self.format }, 32 - 8 * dtype.size().min(4) as u32);
        if self.packed || cell(dtype) == cell(self.format.dtype) {
            return Self { format, ..self.clone() };
        }
        let element = |&element: &Handle| match cell(dtype).ty() {
            Type::U32 => (U32::of(reinterpret(element, Type::U32)) & (u32::MAX >> spare)).handle,
            Type::I32 => ((I32::of(reinterpret(element, Type::I32)) << spare) >> spare).handle,
            float => reinterpret(element, float),
        };
        Self::from_elements(format, self.handles.iter().map(element).collect())
    }

    /// Pixels made of these channels of each pixel, in this order.
    pub fn select_channels(&self, channels: &[usize]) -> Self {
        let starts = (0..self.pixels()).map(|pixel| pixel * self.format.channels);
        let elements = starts.flat_map(|start| channels.iter().map(move |channel| self.element(start + channel)));
        Self::from_elements(Format { channels: channels.len(), ..self.format }, elements.collect())
    }

    /// Pixels made of the channels of each of `parts` in turn. The parts, at least one, have one type and length.
    pub fn merge_channels(parts: &[Run]) -> Self {
        let format = Format { channels: parts.iter().map(|part| part.format.channels).sum(), ..parts[0].format };
        let pixel = |index| parts.iter().flat_map(move |part| part.slice(index..index + 1).handles);
        Self::from_elements(format, (0..parts[0].pixels()).flat_map(pixel).collect())
    }

    /// The pixels' little-endian bytes. The run must [pack](Format::packs).
    pub fn words(&self) -> Vec<U32> {
        if self.packed {
            return self.handles.iter().copied().map(U32::of).collect();
        }
        if !self.format.packs(self.pixels()) {
            reject(format_args!("{} pixels of {:?} are not whole words", self.pixels(), self.format));
            return vec![U32::default(); (self.pixels() * self.format.bytes()).div_ceil(4)];
        }
        let bits: Vec<_> = self.handles.iter().map(|&element| U32::of(reinterpret(element, Type::U32))).collect();
        let pack = |parts: &[U32]| match *parts {
            [a, b, c, d] => a.permute(b, 0x0040).permute(c.permute(d, 0x0040), 0x5410),
            [low, high] => low.permute(high, 0x5410),
            _ => parts[0],
        };
        bits.chunks(4 / self.format.dtype.size()).map(pack).collect()
    }

    /// Holds the pixels as words, if they are whole words.
    pub(super) fn pack(&mut self) {
        if !self.packed && self.format.packs(self.pixels()) {
            *self = Self::from_words(self.format, &self.words());
        }
    }

    /// These pixels where `keep` holds, and elsewhere those of `other`, which has the same format and length.
    pub(super) fn or(&self, other: &Run, keep: Bool) -> Self {
        if self.packed {
            let pairs = self.words().into_iter().zip(other.words());
            return Self::from_words(self.format, &Vec::from_iter(pairs.map(|(own, other)| keep.select(own, other))));
        }
        let pairs = self.elements().into_iter().zip(other.elements());
        Self::from_elements(
            self.format,
            pairs.map(|(own, other)| compute(Op::Select, &[keep.handle, own, other])).collect(),
        )
    }

    pub(super) fn from_elements(format: Format, handles: Vec<Handle>) -> Self {
        Self { format, packed: false, handles }
    }

    pub(super) fn elements(&self) -> Vec<Handle> {
        (0..self.pixels() * self.format.channels).map(|index| self.element(index)).collect()
    }

    fn numbers(&self) -> Vec<Handle> {
        self.elements().into_iter().map(|element| number(element, self.format.dtype)).collect()
    }

    fn element(&self, index: usize) -> Handle {
        if !self.packed {
            return self.handles[index];
        }
        let (size, ty) = (self.format.dtype.size(), cell(self.format.dtype).ty());
        let word = U32::of(self.handles[index * size / 4]);
        let (bits, low) = (8 * size as u32, 8 * (index * size % 4) as u32);
        match (bits, ty) {
            (32, _) => reinterpret(word.handle, ty),
            (_, Type::I32) => ((word << (32 - bits - low)).cast::<i32>() >> (32 - bits)).handle,
            _ => ((word >> low) & ((1 << bits) - 1)).handle,
        }
    }

    fn saturating(format: Format, values: Vec<Handle>) -> Self {
        if format.dtype == DType::U8 && values.len().is_multiple_of(4) {
            let part = |value: Handle| if value.ty() == Type::F32 { value } else { to_i32(value).handle };
            let parts: Vec<_> = values.into_iter().map(part).collect();
            let words: Vec<_> = parts.chunks(4).map(|parts| U32::of(compute(Op::PackU8, parts))).collect();
            return Self::from_words(format, &words);
        }
        Self::from_elements(format, values.into_iter().map(|value| saturate(value, format.dtype)).collect())
    }
}

fn reinterpret(value: Handle, ty: Type) -> Handle {
    if value.ty() == ty { value } else { compute(Op::Bitcast(ty), &[value]) }
}

impl Traced for Run {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        // Every path must hand over the same form.
        self.pack();
        self.handles.iter_mut().for_each(visitor);
    }
}
