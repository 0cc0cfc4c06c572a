//! Values with overloaded operators, so that a rewrite reads as the formula it is.

use super::editor::Editor;
use crate::ir::{Constant, Op, Type, Value, eval::eval};

/// A value, and the editor to which arithmetic on it is added.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub editor: &'a Editor,
    pub value: Value,
}

/// A term, or a literal that takes the type of the term beside it.
pub(super) trait Operand {
    fn value(self, beside: Type) -> Value;
}

impl Operand for Term<'_> {
    fn value(self, _: Type) -> Value {
        self.value
    }
}

impl Operand for i128 {
    fn value(self, beside: Type) -> Value {
        debug_assert!(!beside.is_float());
        Value::from_bits(beside, self as u64)
    }
}

impl Operand for f64 {
    fn value(self, beside: Type) -> Value {
        eval(Op::Convert(beside), &[self.into()]).into()
    }
}

macro_rules! binary_methods {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(self, other: impl Operand) -> Self {
            self.binary(Op::$op, other)
        }
    )*};
}

impl<'a> Term<'a> {
    pub fn ty(self) -> Type {
        self.value.ty()
    }

    pub fn constant(self) -> Option<Constant> {
        self.value.constant()
    }

    /// A constant of this term's type.
    pub fn like(self, literal: impl Operand) -> Self {
        self.editor.term(literal.value(self.ty()))
    }

    pub fn unary(self, op: Op) -> Self {
        self.editor.op(op, &[self.value])
    }

    pub fn binary(self, op: Op, other: impl Operand) -> Self {
        let beside = if matches!(op, Op::Shl | Op::Shr) { Type::U32 } else { self.ty() };
        self.editor.op(op, &[self.value, other.value(beside)])
    }

    binary_methods!(eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge, min Min, max Max, mul_high MulHigh);

    /// This term, except where `condition` holds.
    pub fn unless(self, condition: Term<'a>, instead: impl Operand) -> Self {
        self.editor.op(Op::Select, &[condition.value, instead.value(self.ty()), self.value])
    }

    pub fn to(self, ty: Type) -> Self {
        self.unary(Op::Convert(ty))
    }

    pub fn bitcast(self, ty: Type) -> Self {
        self.unary(Op::Bitcast(ty))
    }

    /// The bits as an unsigned integer.
    pub fn bits(self) -> Self {
        self.bitcast(self.ty().unsigned())
    }

    /// The `width` bits of a word from bit `start` up, extended by the word's own sign.
    pub fn field(self, start: i128, width: i128) -> Self {
        if self.ty().is_signed() || start + width == 32 {
            (self << (32 - start - width)) >> (32 - width)
        } else {
            (self >> start) & ((1 << width) - 1)
        }
    }
}

macro_rules! operators {
    ($($trait:ident $name:ident $op:ident),*) => {$(
        impl<Rhs: Operand> std::ops::$trait<Rhs> for Term<'_> {
            type Output = Self;

            fn $name(self, other: Rhs) -> Self {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Shl shl Shl, Shr shr Shr);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl std::ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl std::ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}
