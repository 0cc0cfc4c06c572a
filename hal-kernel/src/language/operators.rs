//! Rust's operators on traced values and pixels. Either side may be a host value.

use std::ops::*;

use super::pixel::Pixel;
use super::value::{Bits, Integer, Number, U32, Val};
use crate::ir::Op;

macro_rules! binary {
    ($name:ident $method:ident $assign:ident $assign_method:ident, $op:ident, $kind:ident: $($host:ty)*) => {
        impl<T: $kind, R: Into<Val<T>>> $name<R> for Val<T> {
            type Output = Self;
            fn $method(self, other: R) -> Self {
                Self::compute(Op::$op, &[self.handle, other.into().handle])
            }
        }

        impl<T: $kind, R: Into<Val<T>>> $name<R> for Pixel<T> {
            type Output = Self;
            fn $method(self, other: R) -> Self {
                let other = other.into();
                self.map(|channel| channel.$method(other))
            }
        }

        impl<T: $kind> $name for Pixel<T> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.zip(other, Val::$method)
            }
        }

        impl<T: $kind> $name<Pixel<T>> for Val<T> {
            type Output = Pixel<T>;
            fn $method(self, other: Pixel<T>) -> Pixel<T> {
                other.map(|channel| self.$method(channel))
            }
        }

        $(binary!(@host $name $method $host, Val Pixel);)*
        assigning!($name $method $assign $assign_method, $kind, Val Pixel);
    };
    (@host $name:ident $method:ident $host:ty, $($traced:ident)*) => {$(
        impl $name<$traced<$host>> for $host {
            type Output = $traced<$host>;
            fn $method(self, other: $traced<$host>) -> $traced<$host> {
                Val::new(self).$method(other)
            }
        }
    )*};
}

macro_rules! assigning {
    ($name:ident $method:ident $assign:ident $assign_method:ident, $kind:ident, $($traced:ident)*) => {$(
        impl<T: $kind, R> $assign<R> for $traced<T>
        where
            Self: $name<R, Output = Self>,
        {
            fn $assign_method(&mut self, other: R) {
                *self = self.$method(other);
            }
        }
    )*};
}

macro_rules! shift {
    ($name:ident $method:ident $assign:ident $assign_method:ident) => {
        impl<T: Integer, R: Into<U32>> $name<R> for Val<T> {
            type Output = Self;
            fn $method(self, count: R) -> Self {
                Self::compute(Op::$name, &[self.handle, count.into().handle])
            }
        }

        impl<T: Integer, R: Into<U32>> $name<R> for Pixel<T> {
            type Output = Self;
            fn $method(self, count: R) -> Self {
                let count = count.into();
                self.map(|channel| channel.$method(count))
            }
        }

        binary!(@host $name $method u32, Val);
        assigning!($name $method $assign $assign_method, Integer, Val Pixel);
    };
}

macro_rules! unary {
    ($name:ident $method:ident, $kind:ident) => {
        impl<T: $kind> $name for Val<T> {
            type Output = Self;
            fn $method(self) -> Self {
                Self::compute(Op::$name, &[self.handle])
            }
        }

        impl<T: $kind> $name for Pixel<T> {
            type Output = Self;
            fn $method(self) -> Self {
                self.map(Val::$method)
            }
        }
    };
}

binary!(Add add AddAssign add_assign, Add, Number: i32 u32 i64 u64 f32 f64);
binary!(Sub sub SubAssign sub_assign, Sub, Number: i32 u32 i64 u64 f32 f64);
binary!(Mul mul MulAssign mul_assign, Mul, Number: i32 u32 i64 u64 f32 f64);
binary!(Div div DivAssign div_assign, Div, Number: i32 u32 i64 u64 f32 f64);
binary!(Rem rem RemAssign rem_assign, Rem, Integer: i32 u32 i64 u64);
binary!(BitAnd bitand BitAndAssign bitand_assign, And, Bits: bool i32 u32 i64 u64);
binary!(BitOr bitor BitOrAssign bitor_assign, Or, Bits: bool i32 u32 i64 u64);
binary!(BitXor bitxor BitXorAssign bitxor_assign, Xor, Bits: bool i32 u32 i64 u64);
shift!(Shl shl ShlAssign shl_assign);
shift!(Shr shr ShrAssign shr_assign);
unary!(Neg neg, Number);
unary!(Not not, Bits);

impl<T: Number> std::iter::Sum for Val<T> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(Add::add).unwrap_or_default()
    }
}
