//! Arrays that the threads of a workgroup share.

use std::marker::PhantomData;
use std::ops::Index;

use super::atomic::Atomic;
use super::trace::{self, Pointer};
use super::value::{Integer, Number, U32, Val};
use crate::ir::{Cell, Memory, Op};
use crate::{Equal, kernel};

/// An array in the workgroup's fast memory, with arbitrary contents at first.
///
/// Indexing outside it reads zero and writes nothing.
#[derive(Clone, Copy, Debug)]
pub struct Shared<T> {
    memory: Memory,
    len: u32,
    element: PhantomData<T>,
}

#[kernel]
impl<T: Number> Shared<T> {
    const CELL: Cell = Cell::of(T::TYPE);

    /// Declares an array of `len` elements.
    pub fn new(len: usize) -> Self {
        let len = u32::try_from(len).unwrap_or(u32::MAX);
        let memory = trace::with(|tracer| tracer.builder.shared(len.saturating_mul(Self::CELL.bytes())));
        Self { memory, len, element: PhantomData }
    }

    /// What `self[index] = value` does.
    pub fn store(&self, index: impl Into<U32>, value: impl Into<Val<T>>) {
        let (index, value): (U32, Val<T>) = (index.into(), value.into());
        if index < self.len {
            self.pointer(index).store(Self::CELL, &[value.handle]);
        }
    }

    /// Reads `count` elements at once. They lie inside the array, and `index` is a multiple of `count`.
    pub fn read_aligned(&self, index: U32, count: usize) -> Vec<Val<T>> {
        if Self::CELL.bytes() == 4 {
            let words = self.pointer(index).load_words(count, crate::access::alignment_of(4 * count as u64));
            words.iter().map(|word| Val::compute(Op::Bitcast(T::TYPE), &[word.handle])).collect()
        } else {
            (0..count).map(|at| Val::of(self.pointer(index).plus(8 * at).load(Self::CELL)[0])).collect()
        }
    }

    /// Writes elements at once, with the promises of [`read_aligned`](Self::read_aligned).
    pub fn write_aligned(&self, index: U32, values: &[Val<T>]) {
        if Self::CELL.bytes() == 4 {
            let words: Vec<U32> = values
                .iter()
                .map(|value| Val::compute(Op::Bitcast(<u32 as super::value::Scalar>::TYPE), &[value.handle]))
                .collect();
            self.pointer(index).store_words(&words, crate::access::alignment_of(4 * words.len() as u64));
        } else {
            values
                .iter()
                .enumerate()
                .for_each(|(at, value)| self.pointer(index).plus(8 * at).store(Self::CELL, &[value.handle]));
        }
    }

    fn pointer(&self, index: U32) -> Pointer {
        Pointer { memory: self.memory, offset: (index * Self::CELL.bytes()).handle, displacement: 0 }
    }
}

#[kernel]
impl<T: Number, I: Into<U32>> Index<I> for Shared<T> {
    type Output = Val<T>;
    fn index(&self, index: I) -> &Val<T> {
        let index: U32 = index.into();
        let value: Val<T> =
            if index < self.len { Val::<T>::of(self.pointer(index).load(Self::CELL)[0]) } else { Val::<T>::default() };
        value.interned()
    }
}

#[kernel]
impl<T: Integer> Shared<T> {
    /// An `i32` or `u32` element, for updates that may race.
    pub fn atomic(&self, index: impl Into<U32>) -> Atomic<T> {
        let index: U32 = index.into();
        Atomic::new(self.pointer(index), Some(index < self.len))
    }

    /// As [`atomic`](Self::atomic), for an index that is known to lie inside.
    pub(crate) fn atomic_inside(&self, index: U32) -> Atomic<T> {
        Atomic::new(self.pointer(index), None)
    }
}

impl Shared<u32> {
    /// The words from `index` on, for wide and unchecked access. `index` must be a multiple of `multiple`.
    pub fn words(&self, index: U32, multiple: usize) -> SharedWords {
        SharedWords { pointer: self.pointer(index), alignment: crate::access::alignment_of(4 * multiple as u64) }
    }
}

/// A position in a [`Shared`] array of words. Whatever is accessed through it must lie inside the array.
#[derive(Clone, Copy)]
pub struct SharedWords {
    pointer: Pointer,
    alignment: usize,
}

impl SharedWords {
    /// The position `words` further on, at no cost.
    pub fn skip(self, words: usize) -> Self {
        let alignment = self.alignment.min(crate::access::alignment_of(4 * words as u64));
        Self { pointer: self.pointer.plus(4 * words), alignment }
    }

    /// Reads consecutive words.
    pub fn read(self, count: usize) -> Vec<U32> {
        self.pointer.load_words(count, self.alignment)
    }

    /// Reads `count` words that start `bytes` further on, which is a multiple of `multiple`.
    ///
    /// The loads stay wide, so they touch up to 16 bytes on each side.
    pub fn read_after(self, bytes: U32, multiple: usize, count: usize) -> Vec<U32> {
        let spare = if multiple.is_multiple_of(self.alignment) { 0 } else { self.alignment / 4 };
        let pointer = self.pointer.adjust(Op::Add, (bytes & !(self.alignment as u32 - 1)).handle);
        let mut words = pointer.load_words((count + spare).next_multiple_of(self.alignment / 4), self.alignment);
        for step in [8, 4].into_iter().filter(|&step| step < self.alignment && !multiple.is_multiple_of(2 * step)) {
            let moves = (bytes & step as u32).unequal(&0);
            words = words.iter().zip(&words[step / 4..]).map(|(&stay, &next)| moves.select(next, stay)).collect();
        }
        if !multiple.is_multiple_of(4) {
            words = words.windows(2).map(|pair| pair[0].funnel_shift(pair[1], bytes * 8)).collect();
        }
        words.truncate(count);
        words
    }

    /// Writes consecutive words.
    pub fn write(self, words: &[U32]) {
        self.pointer.store_words(words, self.alignment);
    }
}
