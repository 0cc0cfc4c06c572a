//! Types, and the operands that have them.

use std::fmt;
use std::hash::{Hash, Hasher};

/// From here to its double, floats are whole numbers that count up in their lowest bits. Converting through it takes
/// only instructions that GPUs run several times as fast as their conversions.
pub(crate) const WHOLE_FLOAT: f32 = (1 << 23) as f32;

/// The type of a register. Narrower numbers exist only in memory, as [`Cell`](super::Cell)s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Type {
    /// Every type, in the order of the discriminants.
    pub const ALL: [Type; 7] = [Type::Bool, Type::I32, Type::U32, Type::I64, Type::U64, Type::F32, Type::F64];

    /// The width: 1, 32 or 64.
    pub const fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I32 | Type::U32 | Type::F32 => 32,
            Type::I64 | Type::U64 | Type::F64 => 64,
        }
    }

    /// Whether this is one of the four integer types.
    pub const fn is_integer(self) -> bool {
        matches!(self, Type::I32 | Type::U32 | Type::I64 | Type::U64)
    }

    /// Whether this is `I32` or `U32`.
    pub const fn is_word(self) -> bool {
        matches!(self, Type::I32 | Type::U32)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The unsigned integer of the same width.
    pub const fn unsigned(self) -> Type {
        if self.bits() == 64 { Type::U64 } else { Type::U32 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["bool", "i32", "u32", "i64", "u64", "f32", "f64"][*self as usize])
    }
}

/// A typed bit pattern. Equality compares bits, so a NaN equals itself and the two zeros differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
// This keeps a `Value` to 16 bytes.
#[repr(Rust, packed(4))]
pub struct Constant {
    ty: Type,
    bits: u64,
}

impl Constant {
    /// Takes the low bits that the type holds.
    pub const fn from_bits(ty: Type, bits: u64) -> Self {
        Self { ty, bits: bits & (u64::MAX >> (64 - ty.bits())) }
    }

    /// The number at a byte offset of a scalar block.
    pub fn read(ty: Type, scalars: &[u8], offset: u32) -> Self {
        let bytes = &scalars[offset as usize..][..ty.bits() as usize / 8];
        Self::from_bits(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// The type.
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// The bits, zero-extended.
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or a bool.
    pub const fn integer(self) -> i128 {
        match self.ty {
            Type::I32 => self.bits as i32 as i128,
            Type::I64 => self.bits as i64 as i128,
            _ => self.bits as i128,
        }
    }

    /// The value of a float.
    pub const fn float(self) -> f64 {
        match self.ty {
            Type::F32 => f32::from_bits(self.bits as u32) as f64,
            _ => f64::from_bits(self.bits),
        }
    }
}

/// The result of one statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register {
    /// Below the kernel's `register_count`.
    pub index: u32,
    /// The type.
    pub ty: Type,
    /// The number of the user's trace that made it, so that one that leaks is noticed. It is 0 after any pass.
    pub trace: u32,
}

/// Saved code is found by a kernel's hash, in a process whose traces have other numbers.
impl Hash for Register {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.index, self.ty).hash(state);
    }
}

/// A thread's own mutable cell. The [`Builder`](super::Builder) writes it before any read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable {
    /// Into the kernel's `variables`.
    pub index: u32,
    /// The type.
    pub ty: Type,
}

/// An operand. Constants need no statement and are usable anywhere: `Value::from(3u32)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Value {
    Register(Register),
    Constant(Constant),
}

impl Value {
    /// The constant of this type with these (low) bits.
    pub const fn from_bits(ty: Type, bits: u64) -> Self {
        Value::Constant(Constant::from_bits(ty, bits))
    }

    /// The type.
    pub const fn ty(self) -> Type {
        match self {
            Value::Register(register) => register.ty,
            Value::Constant(constant) => constant.ty,
        }
    }

    /// The constant, if this is one.
    pub const fn constant(self) -> Option<Constant> {
        match self {
            Value::Register(_) => None,
            Value::Constant(constant) => Some(constant),
        }
    }
}

impl From<Register> for Value {
    fn from(register: Register) -> Self {
        Value::Register(register)
    }
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Value::Constant(constant)
    }
}

macro_rules! constants_from {
    ($($host:ty => $ty:ident, $bits:expr;)*) => {$(
        impl From<$host> for Constant {
            fn from(value: $host) -> Self {
                Constant::from_bits(Type::$ty, $bits(value))
            }
        }

        impl From<$host> for Value {
            fn from(value: $host) -> Self {
                Value::Constant(value.into())
            }
        }
    )*};
}

constants_from! {
    bool => Bool, u64::from;
    i32 => I32, |value| value as u64;
    u32 => U32, u64::from;
    i64 => I64, i64::cast_unsigned;
    u64 => U64, u64::from;
    f32 => F32, |value: f32| u64::from(value.to_bits());
    f64 => F64, f64::to_bits;
}
