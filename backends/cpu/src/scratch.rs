//! A task's temporary memory.

use bytemuck::{Pod, Zeroable};

use crate::simd::MAX_VECTOR_BYTES;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; MAX_VECTOR_BYTES]);

// SAFETY: a `Line` is only bytes, with no padding.
unsafe impl Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

/// Vector-aligned memory that starts as zeros, keeps its contents as it grows, and costs nothing until it is used.
#[derive(Default)]
pub(crate) struct Scratch(Vec<Line>);

impl Scratch {
    /// The first `len` elements, growing if need be.
    #[inline]
    pub(crate) fn take<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let lines = (len * size_of::<T>()).div_ceil(size_of::<Line>());
        if self.0.len() < lines {
            self.0.resize(lines, Line::zeroed());
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..len]
    }

    /// The first `len` elements, which were taken before.
    #[inline]
    pub(crate) fn get<T: Pod>(&self, len: usize) -> &[T] {
        &bytemuck::cast_slice(&self.0)[..len]
    }
}
