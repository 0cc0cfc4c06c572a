//! Moves runs between registers and gapless memory, in the widest accesses that the alignment allows.

use super::saturate::cell;
use super::{Format, Run};
use crate::ir::{Cell, Op, Type};
use crate::language::trace::{Handle, Pointer};
use crate::{I32, U32, kernel};

/// Pixels that follow each other in memory with no gaps.
pub struct Stretch {
    pub start: Pointer,
    /// What `start` is known to be a multiple of.
    pub alignment: usize,
    /// An aligned place and the bytes from there, if any word that the stretch touches can be loaded.
    pub in_whole_words: Option<(Pointer, Handle)>,
    pub format: Format,
    pub pixels: usize,
}

/// For a stretch of which nothing is aligned but the start of its memory.
pub fn from_memory_start(start: Pointer) -> (Pointer, Handle) {
    (Pointer { offset: U32::new(0).handle.convert(start.offset.ty()), ..start }, start.offset)
}

#[kernel]
impl Stretch {
    pub fn read(&self) -> Run {
        if self.moves_words() && self.alignment >= 4 {
            let words = self.pixels * self.format.bytes() / 4;
            Run::from_words(self.format, &self.start.load_words(words, self.alignment))
        } else if self.reads_covering() {
            self.read_covering()
        } else {
            self.read_elements()
        }
    }

    pub fn write(&self, run: &Run) {
        if !self.moves_words() {
            let size = self.format.dtype.size();
            for (index, element) in run.elements().into_iter().enumerate() {
                self.start.plus(index * size).store(cell(self.format.dtype), &[element]);
            }
        } else if self.alignment >= 4 {
            self.start.store_words(&run.words(), self.alignment);
        } else {
            self.write_unaligned(&run.words());
        }
    }

    fn moves_words(&self) -> bool {
        self.format.packs(self.pixels) && (self.alignment >= 4 || self.pixels * self.format.bytes() >= 8)
    }

    fn reads_covering(&self) -> bool {
        let (bytes, elements) = (self.pixels * self.format.bytes(), self.pixels * self.format.channels);
        let applies = self.in_whole_words.is_some() && self.format.packs(4);
        applies && (bytes - self.alignment.min(4).min(bytes)).div_ceil(4) + 1 < elements
    }

    /// Loads each word that holds a byte of the stretch. It has no branch, so a thread's loads all overlap in time.
    fn read_covering(&self) -> Run {
        let count = (self.pixels * self.format.bytes()).div_ceil(4);
        let words =
            if self.alignment >= 4 { self.start.load_words(count, self.alignment) } else { self.shifted(count) };
        if self.format.packs(self.pixels) {
            return Run::from_words(self.format, &words);
        }
        let mut elements = Run::from_words(Format { channels: 1, ..self.format }, &words).elements();
        elements.truncate(self.pixels * self.format.channels);
        Run::from_elements(self.format, elements)
    }

    /// The first `count` words of a stretch that may start within one.
    fn shifted(&self, count: usize) -> Vec<U32> {
        let bytes = self.pixels * self.format.bytes();
        let (row, along) = self.in_whole_words.expect("only such a stretch is read this way");
        // The row's start is added last, so that the rows of a block share all else.
        let word_with = |byte: u32| {
            let within = Pointer { offset: along, ..row }.adjust(Op::Add, U32::new(byte).handle);
            row.adjust(Op::Add, within.adjust(Op::And, I32::new(!3).handle).offset)
        };
        let mut words = word_with(0).load_words((bytes - self.alignment).div_ceil(4), 4);
        // Where one word fewer would do, this is the one before again, and none of it is used.
        words.extend(word_with(bytes as u32 - 1).load_words(1, 4));
        let shift = U32::of(along.convert(Type::U32)) * 8;
        (0..count).map(|index| words[index].funnel_shift(words[(index + 1).min(words.len() - 1)], shift)).collect()
    }

    fn read_elements(&self) -> Run {
        let (size, cell) = (self.format.dtype.size(), cell(self.format.dtype));
        let elements = (0..self.pixels * self.format.channels).map(|index| self.start.plus(index * size).load(cell)[0]);
        Run::from_elements(self.format, elements.collect())
    }

    /// Writes the aligned words inside the stretch, and then the four bytes that are left at its two ends.
    fn write_unaligned(&self, words: &[U32]) {
        let misalignment = self.misalignment();
        let head = (4 - misalignment) & 3;
        let inner: Vec<_> = words.windows(2).map(|pair| pair[0].funnel_shift(pair[1], head * 8)).collect();
        self.start.adjust(Op::Add, head.handle).store_words(&inner, 4);

        let size = self.format.dtype.size();
        let last = self.start.adjust(Op::Add, U32::new(4 * inner.len() as u32).handle);
        for byte in (0..4).step_by(size) {
            let leading = head > byte as u32;
            let word: U32 = leading.select(words[0], words[inner.len()]);
            let offset = crate::language::trace::compute(Op::Select, &[leading.handle, self.start.offset, last.offset]);
            let cell = if size == 1 { Cell::U8 } else { Cell::U16 };
            Pointer { offset, ..self.start }.plus(byte).store(cell, &[(word >> (8 * byte as u32)).handle]);
        }
    }

    fn misalignment(&self) -> U32 {
        U32::of(self.start.offset.convert(Type::U32)) & 3
    }
}
