//! Bytes as workgroups see them.
//!
//! Workgroups on different threads may race on a writable buffer, so each access to one is a relaxed atomic. Racing
//! atomics must also have equal sizes, so each byte is reached either always alone or always through its word.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::Buffer;

/// What a kernel does with a buffer.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub written: bool,
    pub atomic: bool,
    /// Whether some cell is smaller than a word.
    pub narrow: bool,
}

impl Usage {
    pub fn merge(&mut self, other: Usage) {
        self.written |= other.written;
        self.atomic |= other.atomic;
        self.narrow |= other.narrow;
    }
}

/// A buffer during a launch.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Constant(&'a [u8]),
    Contended(Contended<'a>),
}

impl<'a> View<'a> {
    /// The view of each argument, or why the buffers do not suit the kernel.
    pub fn bind(buffers: &'a mut [Buffer<'_>], bindings: &[usize], usages: &[Usage]) -> Result<Vec<Self>, String> {
        if bindings.len() != usages.len() {
            return Err(format!("takes {} buffers, got {}", usages.len(), bindings.len()));
        }
        let mut merged = vec![Usage::default(); buffers.len()];
        for (argument, (&binding, &usage)) in bindings.iter().zip(usages).enumerate() {
            match &buffers[binding] {
                Buffer::ReadOnly(_) if usage.written => return Err(format!("writes to read-only buffer {argument}")),
                Buffer::Writable(bytes) if usage.atomic && !bytes.is_empty() && !is_word_aligned(bytes) => {
                    return Err(format!("buffer {argument} takes atomics, so it must start at a multiple of 4"));
                }
                _ => merged[binding].merge(usage),
            }
        }
        let view = |(buffer, usage): (&'a mut Buffer<'_>, Usage)| match buffer {
            Buffer::Writable(bytes) => match usage.written {
                true => View::Contended(Contended::new(bytes, usage)),
                false => View::Constant(bytes),
            },
            Buffer::ReadOnly(bytes) => View::Constant(bytes),
        };
        let views: Vec<_> = buffers.iter_mut().zip(merged).map(view).collect();
        Ok(bindings.iter().map(|&binding| views[binding]).collect())
    }
}

/// Memory that can be read in aligned cells of `N` bytes: 1, 2 or 4.
pub trait Readable {
    fn length(&self) -> usize;
    fn load<const N: usize>(&self, offset: usize) -> u32;
}

/// Memory that can be written too.
pub trait Writable: Readable {
    fn store<const N: usize>(&mut self, offset: usize, bits: u32);
    /// Replaces a word in one indivisible step, and returns the old one.
    fn update(&mut self, offset: usize, change: impl Fn(u32) -> u32) -> u32;
}

impl Readable for [u8] {
    fn length(&self) -> usize {
        self.len()
    }

    #[inline]
    fn load<const N: usize>(&self, offset: usize) -> u32 {
        let mut word = [0; 4];
        word[..N].copy_from_slice(&self[offset..offset + N]);
        u32::from_le_bytes(word)
    }
}

impl Writable for [u8] {
    #[inline]
    fn store<const N: usize>(&mut self, offset: usize, bits: u32) {
        self[offset..offset + N].copy_from_slice(&bits.to_le_bytes()[..N]);
    }

    fn update(&mut self, offset: usize, change: impl Fn(u32) -> u32) -> u32 {
        let old = self.load::<4>(offset);
        self.store::<4>(offset, change(old));
        old
    }
}

/// A buffer that several threads write: whole words, then the bytes after them.
#[derive(Clone, Copy)]
pub struct Contended<'a> {
    words: &'a [AtomicU32],
    bytes: &'a [AtomicU8],
}

impl<'a> Contended<'a> {
    fn new(bytes: &'a mut [u8], usage: Usage) -> Self {
        // Storing part of a word takes a compare-and-swap, which only atomics are worth.
        let in_words = is_word_aligned(bytes) && (usage.atomic || !usage.narrow);
        let (words, bytes) = bytes.split_at_mut(if in_words { bytes.len() / 4 * 4 } else { 0 });
        let words: &mut [u32] = if words.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(words) };
        const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
        // SAFETY: an atomic has the size and valid bits of its integer, and here its alignment. The exclusive borrows
        // last as long as the result, so nothing else reaches these bytes.
        unsafe { Self { words: &*(&raw mut *words as *const _), bytes: &*(&raw mut *bytes as *const _) } }
    }

    #[inline]
    fn loose_bytes<const N: usize>(&self, offset: usize) -> &[AtomicU8] {
        &self.bytes[offset - self.words.len() * 4..][..N]
    }
}

impl Readable for Contended<'_> {
    fn length(&self) -> usize {
        self.words.len() * 4 + self.bytes.len()
    }

    #[inline]
    fn load<const N: usize>(&self, offset: usize) -> u32 {
        match self.words.get(offset / 4) {
            Some(word) => word.load(Relaxed).to_ne_bytes().load::<N>(offset % 4 / N * N),
            None => self.loose_bytes::<N>(offset).iter().rfold(0, |bits, byte| bits << 8 | byte.load(Relaxed) as u32),
        }
    }
}

impl Writable for Contended<'_> {
    #[inline]
    fn store<const N: usize>(&mut self, offset: usize, bits: u32) {
        match self.words.get(offset / 4) {
            Some(word) if N == 4 => word.store(bits.to_le(), Relaxed),
            Some(_) => {
                self.update(offset, |old| {
                    let mut word = old.to_le_bytes();
                    word.store::<N>(offset % 4, bits);
                    u32::from_le_bytes(word)
                });
            }
            None => {
                let parts = self.loose_bytes::<N>(offset).iter().zip(bits.to_le_bytes());
                parts.for_each(|(byte, part)| byte.store(part, Relaxed));
            }
        }
    }

    fn update(&mut self, offset: usize, change: impl Fn(u32) -> u32) -> u32 {
        u32::from_le(self.words[offset / 4].update(Relaxed, Relaxed, |old| change(u32::from_le(old)).to_le()))
    }
}

fn is_word_aligned(bytes: &[u8]) -> bool {
    bytes.as_ptr().cast::<u32>().is_aligned()
}
