//! Each pure operation on native numbers. Tests hold these to [`eval`](crate::ir::eval::eval).

use bytemuck::Pod;

use super::lanewise::{Lanewise, binary, quaternary, ternary, unary};
use crate::ir::{Op, Type, WHOLE_FLOAT};

/// Evaluates `$body` with `$T` as the listed Rust type that goes with `$ty`.
macro_rules! typed {
    ($ty:expr, $T:ident in [$($variants:pat => $host:ty),*], $body:expr) => {
        match $ty {
            $($variants => { type $T = $host; $body })*
            #[allow(unreachable_patterns)]
            ty => unreachable!("the builder accepted {ty}"),
        }
    };
    ($ty:expr, $T:ident: bits, $body:expr) => {
        typed!($ty, $T in [Type::Bool | Type::I32 | Type::U32 | Type::F32 => u32, _ => u64], $body)
    };
    ($ty:expr, $T:ident: word, $body:expr) => { typed!($ty, $T in [Type::I32 => i32, Type::U32 => u32], $body) };
    ($ty:expr, $T:ident: float, $body:expr) => { typed!($ty, $T in [Type::F32 => f32, Type::F64 => f64], $body) };
    ($ty:expr, $T:ident: integer, $body:expr) => {
        typed!($ty, $T in [Type::I32 => i32, Type::U32 | Type::Bool => u32, Type::I64 => i64, Type::U64 => u64], $body)
    };
    ($ty:expr, $T:ident: number, $body:expr) => {
        if $ty.is_float() { typed!($ty, $T: float, $body) } else { typed!($ty, $T: integer, $body) }
    };
}

/// The loop for `op` on operands of these types.
pub fn select(op: Op, types: &[Type]) -> Lanewise {
    let ty = types[0];
    match op {
        Op::Eq => typed!(ty, T: number, binary(|a: T, b: T| u32::from(a == b))),
        Op::Ne => typed!(ty, T: number, binary(|a: T, b: T| u32::from(a != b))),
        Op::Lt => typed!(ty, T: number, binary(|a: T, b: T| u32::from(a < b))),
        Op::Le => typed!(ty, T: number, binary(|a: T, b: T| u32::from(a <= b))),
        Op::Gt => typed!(ty, T: number, binary(|a: T, b: T| u32::from(a > b))),
        Op::Ge => typed!(ty, T: number, binary(|a: T, b: T| u32::from(a >= b))),
        Op::Select => {
            typed!(types[1], T: bits, ternary(|test: u32, a: T, b: T| std::hint::select_unpredictable(test != 0, a, b)))
        }
        Op::Convert(to) => convert(ty, to),
        Op::Bitcast(_) => unreachable!("a bitcast shares its operand's slot"),
        Op::ToHalf => unary(|a: f32| u32::from(half::f16::from_f32(a).to_bits())),
        Op::FromHalf => unary(|a: u32| half::f16::from_bits(a as u16).to_f32()),
        Op::Permute => ternary(permute),
        Op::FunnelShift => {
            ternary(|low: u32, high: u32, count: u32| low.wrapping_shr(count) | (high << 1).wrapping_shl(!count))
        }
        Op::Dot4 => typed!(ty, A: word, typed!(types[1], B: word, ternary(dot::<A, B, 8, 0>))),
        Op::Dot2Low => typed!(ty, A: word, typed!(types[1], B: word, ternary(dot::<A, B, 16, 0>))),
        Op::Dot2High => typed!(ty, A: word, typed!(types[1], B: word, ternary(dot::<A, B, 16, 2>))),
        Op::PairMin | Op::BytePairMin => typed!(ty, T: word, binary(|a: T, b: T| pairwise(a, b, i32::min))),
        Op::PairMax | Op::BytePairMax => typed!(ty, T: word, binary(|a: T, b: T| pairwise(a, b, i32::max))),
        Op::PackU8 if ty == Type::F32 => {
            let byte = |part: f32| (if part > 0.0 { part.min(255.0) } else { 0.0 } + WHOLE_FLOAT).to_bits() & 0xff;
            quaternary(move |a, b, c, d| byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24)
        }
        Op::PackU8 => {
            let byte = |part: i32| part.clamp(0, 255);
            quaternary(move |a, b, c, d| byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24)
        }
        _ if ty.is_float() => float(op, ty),
        _ => integer(op, ty),
    }
}

fn integer(op: Op, ty: Type) -> Lanewise {
    match op {
        Op::Add => typed!(ty, T: bits, binary(T::wrapping_add)),
        Op::Sub => typed!(ty, T: bits, binary(T::wrapping_sub)),
        Op::Mul => typed!(ty, T: bits, binary(T::wrapping_mul)),
        Op::Div => typed!(ty, T: integer, binary(|a: T, b: T| if b == 0 { 0 } else { a.wrapping_div(b) })),
        Op::Rem => typed!(ty, T: integer, binary(|a: T, b: T| if b == 0 { a } else { a.wrapping_rem(b) })),
        Op::Min => typed!(ty, T: integer, binary(<T as Ord>::min)),
        Op::Max => typed!(ty, T: integer, binary(<T as Ord>::max)),
        Op::Neg => typed!(ty, T: bits, unary(T::wrapping_neg)),
        Op::Abs => typed!(ty, T: integer, unary(|a: T| a.abs_diff(0))),
        Op::MulHigh => {
            typed!(ty, T: integer, binary(|a: T, b: T| (i128::from(a).wrapping_mul(b.into()) >> T::BITS) as T))
        }
        Op::MulWide => typed!(ty, T: word, binary(|a: T, b: T| i64::from(a).wrapping_mul(b.into()))),
        Op::And => typed!(ty, T: bits, binary(|a: T, b: T| a & b)),
        Op::Or => typed!(ty, T: bits, binary(|a: T, b: T| a | b)),
        Op::Xor => typed!(ty, T: bits, binary(|a: T, b: T| a ^ b)),
        Op::Not if ty == Type::Bool => unary(|a: u32| a ^ 1),
        Op::Not => typed!(ty, T: bits, unary(|a: T| !a)),
        Op::Shl => typed!(ty, T: bits, binary(T::wrapping_shl)),
        Op::Shr => typed!(ty, T: integer, binary(T::wrapping_shr)),
        Op::LeadingZeros => typed!(ty, T: bits, unary(T::leading_zeros)),
        Op::PopCount => typed!(ty, T: bits, unary(T::count_ones)),
        _ => unreachable!("{op:?} does not take integers"),
    }
}

fn float(op: Op, ty: Type) -> Lanewise {
    // Equal numbers differ at most in the sign of a zero, which the bit operation settles.
    macro_rules! extreme {
        ($beats:tt, $merge:tt) => {
            typed!(ty, T: float, binary(|a: T, b: T| {
                let winner = if a $beats b || b.is_nan() { a } else { b };
                if a == b { T::from_bits(a.to_bits() $merge b.to_bits()) } else { winner }
            }))
        };
    }
    match op {
        Op::Add => typed!(ty, T: float, binary(|a: T, b: T| a + b)),
        Op::Sub => typed!(ty, T: float, binary(|a: T, b: T| a - b)),
        Op::Mul => typed!(ty, T: float, binary(|a: T, b: T| a * b)),
        Op::Div => typed!(ty, T: float, binary(|a: T, b: T| a / b)),
        Op::Min => extreme!(<, |),
        Op::Max => extreme!(>, &),
        Op::Neg => typed!(ty, T: float, unary(|a: T| -a)),
        Op::Abs => typed!(ty, T: float, unary(T::abs)),
        Op::Fma => typed!(ty, T: float, ternary(T::mul_add)),
        Op::Sqrt => typed!(ty, T: float, unary(T::sqrt)),
        Op::Floor => typed!(ty, T: float, unary(T::floor)),
        Op::Ceil => typed!(ty, T: float, unary(T::ceil)),
        Op::Trunc => typed!(ty, T: float, unary(T::trunc)),
        Op::RoundEven => typed!(ty, T: float, unary(T::round_ties_even)),
        Op::Exp2 => unary(f32::exp2),
        Op::Log2 => unary(f32::log2),
        Op::Sin => unary(f32::sin),
        Op::Cos => unary(f32::cos),
        _ => unreachable!("{op:?} does not take floats"),
    }
}

fn convert(from: Type, to: Type) -> Lanewise {
    // The compiler does not vectorise a cast that saturates.
    macro_rules! saturating {
        ($integer:ty) => {
            unary(|a: f32| {
                let (least, beyond) = (<$integer>::MIN as f32, <$integer>::MAX as f32);
                let inside = if a >= least && a < beyond {
                    a
                } else if a < least {
                    least
                } else {
                    0.0
                };
                // SAFETY: it is within the type's range.
                let whole: $integer = unsafe { inside.to_int_unchecked() };
                if a >= beyond { <$integer>::MAX } else { whole }
            })
        };
    }
    match (from, to) {
        (Type::F32, Type::I32) => saturating!(i32),
        (Type::F32, Type::U32) => saturating!(u32),
        _ => typed!(from, A: number, typed!(to, R: number, unary(|a: A| a as R))),
    }
}

#[inline]
fn permute(low: u32, high: u32, selector: u32) -> u32 {
    let byte = |index: u32| {
        let choice = selector >> (4 * index);
        let word = if choice & 4 == 0 { low } else { high };
        (word >> (choice % 4 * 8) & 0xff) << (8 * index)
    };
    byte(0) | byte(1) | byte(2) | byte(3)
}

/// A word of narrower numbers, which are signed if it is.
trait Packed: Pod + std::ops::Shl<u32, Output = Self> + std::ops::Shr<u32, Output = Self> {
    #[inline(always)]
    fn part(self, bits: u32, index: u32) -> i32 {
        bytemuck::cast(self << (32 - bits * (index + 1)) >> (32 - bits))
    }
}

impl Packed for i32 {}
impl Packed for u32 {}

/// Multiplies the `BITS`-bit parts of `a` by the bytes of `b` from `FIRST` on.
#[inline]
fn dot<A: Packed, B: Packed, const BITS: u32, const FIRST: u32>(a: A, b: B, start: i32) -> i32 {
    (0..32 / BITS).fold(start, |sum, index| sum.wrapping_add(a.part(BITS, index) * b.part(8, FIRST + index)))
}

#[inline]
fn pairwise<T: Packed>(a: T, b: T, pick: impl Fn(i32, i32) -> i32) -> i32 {
    pick(a.part(16, 0), b.part(16, 0)) & 0xffff | pick(a.part(16, 1), b.part(16, 1)) << 16
}
