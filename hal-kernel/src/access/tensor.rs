//! The accessor for data that is not an image.

use std::marker::PhantomData;
use std::ops::Index;

use umat_hal_api::{DType, Layout, Result, TensorDesc};

use super::View;
use super::image::step;
use super::saturate::{cell, saturate};
use super::view::checked_side;
use crate::argument::Buffer;

use crate::language::trace::{Handle, Pointer, reject};
use crate::{Argument, Atomic, Bool, I32, Integer, Number, Operand, U32, Val, kernel};

/// A tensor of any rank, strides and element type, whose elements the kernel sees as `T`.
///
/// `tensor[[i, j]]`, or `tensor[i]` at rank 1, converts as Rust's `as` does; assigning rounds and saturates. Outside the
/// tensor, reading gives zero and writing does nothing.
#[derive(Argument, Clone, Debug)]
pub struct Tensor<T: Number> {
    buffer: Buffer,
    dtype: DType,
    offset: Handle,
    /// Each axis's size and stride.
    axes: Vec<(U32, Handle)>,
    seen_as: PhantomData<T>,
}

/// One index, or an array of one for each axis.
pub trait Indices {
    /// The indices. A negative one wraps, and so is outside.
    fn indices(self) -> Vec<U32>;
}

macro_rules! indices {
    ($($ty:ty => $traced:ty),*) => {$(
        impl Indices for $ty {
            fn indices(self) -> Vec<U32> {
                vec![<$traced>::from(self).cast()]
            }
        }
    )*};
}

indices!(U32 => U32, I32 => I32, u32 => U32, i32 => I32);

impl<I: Indices, const N: usize> Indices for [I; N] {
    fn indices(self) -> Vec<U32> {
        self.into_iter().flat_map(I::indices).collect()
    }
}

impl Indices for Vec<U32> {
    fn indices(self) -> Vec<U32> {
        self
    }
}

impl<T: Integer> Tensor<T> {
    /// An element of a tensor of i32, seen as `i32` or `u32`, for updates that may race.
    pub fn atomic(&self, indices: impl Indices) -> Atomic<T> {
        if self.dtype != DType::I32 {
            reject(format_args!("atomics need a tensor of i32, got {}", self.dtype));
        }
        let (pointer, inside) = self.locate(indices);
        Atomic::new(pointer, Some(inside))
    }
}

#[kernel]
impl<T: Number> Tensor<T> {
    /// The tensor that `desc` places in an operand.
    pub fn new(operand: Operand, desc: &TensorDesc) -> Result<Self> {
        let bytes = View::elements(operand, desc).offsets();
        let axes = desc.axes().map(|axis| Ok((U32::new(checked_side(axis.size)?), bytes(axis.stride))));
        let (axes, offset) = (axes.collect::<Result<_>>()?, bytes(desc.offset() as i64));
        Ok(Self { buffer: Buffer::new(operand), dtype: desc.dtype(), offset, axes, seen_as: PhantomData })
    }

    /// The plan's table of this index, as `len` elements.
    pub fn table(index: usize, dtype: DType, len: usize) -> Result<Self> {
        Self::new(Operand::Table(index), &TensorDesc::dense(dtype, Layout::Plain, &[len as u64])?)
    }

    /// The elements along an axis.
    pub fn size(&self, axis: usize) -> U32 {
        self.axes[axis].0
    }

    /// What `self[indices] = value` does.
    pub fn store(&self, indices: impl Indices, value: impl Into<Val<T>>) {
        let (pointer, inside) = self.locate(indices);
        let value = saturate(value.into().handle, self.dtype);
        if inside {
            pointer.store(cell(self.dtype), &[value]);
        }
    }

    /// Stores the element that is `index`th in row-major order.
    pub fn store_nth(&self, index: U32, value: impl Into<Val<T>>) {
        let (mut rest, mut indices) = (index, Vec::<U32>::new());
        for &(size, _) in self.axes.iter().skip(1).rev() {
            indices.insert(0, rest % size);
            rest /= size;
        }
        indices.insert(0, rest);
        self.store(indices, value);
    }

    fn locate(&self, indices: impl Indices) -> (Pointer, Bool) {
        let indices = indices.indices();
        if indices.len() != self.axes.len() {
            reject(format_args!("a tensor of rank {} was given {} indices", self.axes.len(), indices.len()));
        }
        let start = (Pointer { memory: self.buffer.memory, offset: self.offset, displacement: 0 }, Bool::new(true));
        indices.into_iter().zip(&self.axes).fold(start, |(pointer, inside), (index, &(size, stride))| {
            (step(pointer, index, stride), inside & (index < size))
        })
    }
}

#[kernel]
impl<T: Number, I: Indices> Index<I> for Tensor<T> {
    type Output = Val<T>;
    fn index(&self, indices: I) -> &Val<T> {
        let (pointer, inside) = self.locate(indices);
        let value: Val<T> =
            if inside { Val::<T>::of(pointer.load(cell(self.dtype))[0].convert(T::TYPE)) } else { Val::<T>::default() };
        value.interned()
    }
}
