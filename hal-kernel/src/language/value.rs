//! Handles to traced values.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use umat_threads::PerProcess;

use super::trace::{Handle, compute};
use crate::ir::{Constant, Op, Type, Value};

/// A number or truth value that is known only on the device.
///
/// Computing with one records the computation. As a field of a kernel's [`Argument`](crate::Argument) it is a run-time
/// parameter, made from a host value by [`Val::new`] or `into()`.
#[derive(Clone, Copy, Debug)]
pub struct Val<T> {
    pub(crate) handle: Handle,
    ty: PhantomData<T>,
}

/// A traced `bool`.
pub type Bool = Val<bool>;
/// A traced `i32`.
pub type I32 = Val<i32>;
/// A traced `u32`.
pub type U32 = Val<u32>;
/// A traced `i64`, for devices that have them.
pub type I64 = Val<i64>;
/// A traced `u64`, for devices that have them.
pub type U64 = Val<u64>;
/// A traced `f32`.
pub type F32 = Val<f32>;
/// A traced `f64`, for devices that have them.
pub type F64 = Val<f64>;

/// A host type with a traced twin. Narrower numbers exist only in memory.
pub trait Scalar: Copy + Debug + Default + Into<Constant> + Send + Sync + 'static {
    #[doc(hidden)]
    const TYPE: Type;
}
/// A [`Scalar`] with arithmetic.
pub trait Number: Scalar {}
/// A [`Scalar`] with `&`, `|`, `^` and `!`.
pub trait Bits: Scalar {}
/// A whole [`Number`]. Its arithmetic wraps, and dividing by zero gives zero.
pub trait Integer: Number + Bits {}
/// A floating-point [`Number`]. Its arithmetic is never fused or reordered.
pub trait Float: Number {}

macro_rules! scalars {
    ($($host:ty => $ty:ident: $($kind:ident),*;)*) => {$(
        impl Scalar for $host {
            const TYPE: Type = Type::$ty;
        }
        $(impl $kind for $host {})*
    )*};
}

scalars! {
    bool => Bool: Bits;
    i32 => I32: Number, Bits, Integer;
    u32 => U32: Number, Bits, Integer;
    i64 => I64: Number, Bits, Integer;
    u64 => U64: Number, Bits, Integer;
    f32 => F32: Number, Float;
    f64 => F64: Number, Float;
}

impl<T: Scalar> Val<T> {
    /// A host value as a traced one.
    pub fn new(value: T) -> Self {
        Self::of(Handle::Value(Value::Constant(value.into())))
    }

    /// Converts as Rust's `as` does.
    pub fn cast<U: Number>(self) -> Val<U> {
        Val::of(self.handle.convert(U::TYPE))
    }

    pub(crate) fn of(handle: Handle) -> Self {
        Self { handle, ty: PhantomData }
    }

    pub(crate) fn compute(op: Op, operands: &[Handle]) -> Self {
        Self::of(compute(op, operands))
    }

    /// A reference to a freshly loaded value, which `Index` must return. There is one for each register number and
    /// type, shared by all traces, so the largest kernel bounds their memory.
    pub(crate) fn interned(self) -> &'static Self {
        type Table = BTreeMap<Value, &'static (dyn Any + Send + Sync)>;
        static TABLE: PerProcess<Mutex<Table>> = PerProcess::new(Mutex::new(BTreeMap::new()));
        let value = super::trace::with(|tracer| self.handle.value(&mut tracer.builder));
        let mut table = TABLE.get().lock().unwrap_or_else(PoisonError::into_inner);
        let entry: &'static dyn Any =
            *table.entry(value).or_insert_with(|| Box::leak(Box::new(Self::of(Handle::Value(value)))));
        entry.downcast_ref().expect("the key includes the type")
    }
}

impl<T: Scalar> From<T> for Val<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Scalar> Default for Val<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

/// A type that a `V` can be assigned to: its own, or its traced twin.
pub trait Assign<V> {
    /// Converts.
    fn assign(value: V) -> Self;
}

impl<T> Assign<T> for T {
    fn assign(value: T) -> T {
        value
    }
}

impl<T: Scalar> Assign<T> for Val<T> {
    fn assign(value: T) -> Self {
        Self::new(value)
    }
}

/// Gives host arrays the `store` that `array[index] = value` becomes, which device memory has of its own.
pub trait StoreInSlice<T> {
    /// Assigns to an element.
    fn store<V>(&mut self, index: usize, value: V)
    where
        T: Assign<V>;
}

impl<T> StoreInSlice<T> for [T] {
    fn store<V>(&mut self, index: usize, value: V)
    where
        T: Assign<V>,
    {
        self[index] = T::assign(value);
    }
}
