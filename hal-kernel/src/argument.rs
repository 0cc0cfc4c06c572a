//! Flattens nested arguments into a key, a list of buffers and a block of scalars.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};

use umat_hal_api::{DType, ops};

use crate::ir::Memory;
use crate::language::trace::Handle;
use crate::{Operand, Pixel, Scalar, Val};

/// What a kernel takes. Derive it for structs and enums, which nest to any depth.
///
/// A field of a traced type is a run-time parameter: changing it never recompiles. A field of a host type is structure:
/// the kernel sees the value while it is traced, and each value makes another kernel.
pub trait Argument: Any + Send + Sync {
    #[doc(hidden)]
    fn bind(&mut self, binder: &mut Binder);
}

/// Collects what a launch needs from its arguments, and points their traced fields at the scalar block.
#[derive(Default)]
pub struct Binder {
    pub(crate) types: Vec<TypeId>,
    pub(crate) structure: Vec<u8>,
    pub(crate) buffers: Vec<Operand>,
    pub(crate) scalars: Vec<u8>,
}

impl Binder {
    /// Adds a value to the kernel's key.
    pub fn structure(&mut self, value: &impl Hash) {
        /// Keeps every byte, so that different structures never share a key.
        struct Verbatim<'a>(&'a mut Vec<u8>);
        impl Hasher for Verbatim<'_> {
            fn write(&mut self, bytes: &[u8]) {
                self.0.extend_from_slice(bytes);
            }
            fn finish(&self) -> u64 {
                0
            }
        }
        value.hash(&mut Verbatim(&mut self.structure));
    }
}

impl Argument for Handle {
    fn bind(&mut self, binder: &mut Binder) {
        let constant = self.constant().expect("an argument is made from host values, outside any kernel");
        let bytes = constant.ty().bits().max(32) as usize / 8;
        let offset = binder.scalars.len().next_multiple_of(bytes);
        binder.scalars.resize(offset, 0);
        binder.scalars.extend_from_slice(&constant.bits().to_le_bytes()[..bytes]);
        binder.structure(&(constant.ty() as u8));
        *self = Handle::Scalar(constant.ty(), offset as u32);
    }
}

impl<T: Scalar> Argument for Val<T> {
    fn bind(&mut self, binder: &mut Binder) {
        self.handle.bind(binder);
    }
}

/// The buffer behind a view. Views of one operand share it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    operand: Operand,
    pub memory: Memory,
}

impl Buffer {
    pub fn new(operand: Operand) -> Self {
        Self { operand, memory: Memory::Buffer(u32::MAX) }
    }
}

impl Argument for Buffer {
    fn bind(&mut self, binder: &mut Binder) {
        let index = binder.buffers.iter().position(|&bound| bound == self.operand).unwrap_or_else(|| {
            binder.buffers.push(self.operand);
            binder.buffers.len() - 1
        });
        binder.structure(&index);
        self.memory = Memory::Buffer(index as u32);
    }
}

impl<T: Argument + ?Sized> Argument for Box<T> {
    fn bind(&mut self, binder: &mut Binder) {
        binder.types.push(T::type_id(self));
        T::bind(self, binder);
    }
}

macro_rules! structure {
    ($($host:ty),*) => {$(
        impl Argument for $host {
            fn bind(&mut self, binder: &mut Binder) {
                binder.structure(self);
            }
        }
    )*};
}

structure!((), bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, DType);
structure!(ops::compare::Comparison, ops::threshold::ThresholdKind, ops::reduction::Term);
structure!(ops::cvt_color::Subsampled);

impl<T: Send + Sync + 'static> Argument for std::marker::PhantomData<T> {
    fn bind(&mut self, _: &mut Binder) {}
}

macro_rules! collections {
    ($([$($parameters:tt)*] $collection:ty),*) => {$(
        impl<$($parameters)*> Argument for $collection {
            fn bind(&mut self, binder: &mut Binder) {
                binder.structure(&self.iter().len());
                self.iter_mut().for_each(|item| item.bind(binder));
            }
        }
    )*};
}

collections!([T: Argument, const N: usize] [T; N], [T: Argument] Vec<T>, [T: Argument] Option<T>, [T: Scalar] Pixel<T>);

impl<A: Argument, B: Argument> Argument for (A, B) {
    fn bind(&mut self, binder: &mut Binder) {
        self.0.bind(binder);
        self.1.bind(binder);
    }
}
