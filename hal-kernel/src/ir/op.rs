//! The pure operations and their types.

use super::Type;

/// An operation whose result depends on its operands alone. None is undefined for any operand, unless it says so.
///
/// Operands and result share one type unless stated. Integers wrap. Floats follow IEEE 754, round to nearest with ties
/// to even, and are never fused or reassociated. Three things may differ between devices: the bits of a NaN, whether
/// denormal operands and results count as zero, and the last digits of `Exp2`, `Log2`, `Sin` and `Cos`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`. Integers round toward zero, `a / 0` is 0, and `MIN / -1` is `MIN`.
    Div,
    /// Integer `a - a / b * b`: it has the sign of `a`, `a % 0` is `a`, and `MIN % -1` is 0.
    Rem,
    /// The lesser. Of a NaN and a number it is the number, and -0 is less than +0.
    Min,
    /// The greater. Of a NaN and a number it is the number, and +0 is greater than -0.
    Max,
    /// `-a`, of any number. `-MIN` is `MIN`.
    Neg,
    /// The magnitude, of any number. That of `MIN` is `MIN`.
    Abs,
    /// The upper half of the full product of two integers.
    MulHigh,
    /// The 64-bit product of two 32-bit integers, signed if they are.
    MulWide,

    /// `a & b`, of integers or bools.
    And,
    /// `a | b`, of integers or bools.
    Or,
    /// `a ^ b`, of integers or bools.
    Xor,
    /// `!a`, of an integer or a bool.
    Not,
    /// `a << count`. The count is `I32` or `U32`, and is taken modulo the width of `a`.
    Shl,
    /// `a >> count`, arithmetic if `a` is signed. The count is as for `Shl`.
    Shr,
    /// The zero bits above the highest one, as `U32`: the width for 0.
    LeadingZeros,
    /// The number of one bits, as `U32`.
    PopCount,

    /// Float `a * b + c`, rounded once.
    Fma,
    /// The correctly rounded square root.
    Sqrt,
    /// Rounds a float down to a whole one.
    Floor,
    /// Rounds a float up to a whole one.
    Ceil,
    /// Rounds a float toward zero.
    Trunc,
    /// Rounds a float to the nearest whole one, ties to even.
    RoundEven,
    /// Approximately 2 to the power `a`, of `F32`.
    Exp2,
    /// Approximately the binary logarithm, of `F32`.
    Log2,
    /// Approximately the sine, of `F32`: within 2^-11 between -π and π, and worse further out.
    Sin,
    /// Approximately the cosine, as for `Sin`.
    Cos,

    /// `a == b`, of any type, as `Bool`. Every comparison with a NaN is false, except `Ne`.
    Eq,
    /// `a != b`, of any type.
    Ne,
    /// `a < b`, of numbers.
    Lt,
    /// `a <= b`, of numbers.
    Le,
    /// `a > b`, of numbers.
    Gt,
    /// `a >= b`, of numbers.
    Ge,
    /// `if condition { a } else { b }`, with the operands in that order.
    Select,

    /// Rust's `as`, from any type to any number. Integers are truncated, or extended by their own sign. Floats become
    /// integers toward zero, saturating, with NaN giving 0. Conversion to a float rounds to nearest, ties to even.
    Convert(Type),
    /// The same bits as another number of the same width.
    Bitcast(Type),
    /// The `f16` nearest to an `F32`, ties to even, as the low bits of a `U32`.
    ToHalf,
    /// The `F32` that equals the `f16` in the low bits of a `U32`.
    FromHalf,

    /// `(low, high, selector)`, all `U32`. Byte `i` of the result is the byte of the 64-bit `high:low` that bits
    /// `4i..4i+3` of the selector number (0 to 7). The selector's other bits are ignored.
    Permute,
    /// `(low, high, count)`, all `U32`: the low word of the 64-bit `high:low >> count % 32`.
    FunnelShift,
    /// `(a, b, c)`: `c` plus the four products of the bytes of `a` and `b`. The bytes of an `I32` are signed and those
    /// of a `U32` unsigned; `c` and the result are `U32` if both are, and `I32` otherwise.
    Dot4,
    /// `(a, b, c)`: `c` plus the products of the two 16-bit halves of `a` and bytes 0 and 1 of `b`. Types as for `Dot4`.
    Dot2Low,
    /// As `Dot2Low`, with bytes 2 and 3 of `b`.
    Dot2High,
    /// The lesser of each 16-bit half of two words. The halves of an `I32` are signed.
    PairMin,
    /// The greater of each 16-bit half of two words. The halves of an `I32` are signed.
    PairMax,
    /// As `PairMin`, of `U32`, where each half holds a byte. What other halves give differs between devices.
    BytePairMin,
    /// As `PairMax`, for such words.
    BytePairMax,
    /// Four `I32`, each clamped to 0..=255, as the bytes of a `U32`, the first lowest. Four `F32` are first
    /// rounded to nearest, ties to even, with NaN giving 0.
    PackU8,
}

impl Op {
    /// The type of the result, or `None` if the operation does not take such operands.
    pub fn result_type(self, operands: &[Type]) -> Option<Type> {
        use {Op::*, Type::*};
        let (valid, result) = match (self, operands) {
            (Add | Sub | Mul | Div | Min | Max, &[a, b]) => (a == b && a != Bool, a),
            (Rem | MulHigh, &[a, b]) => (a == b && a.is_integer(), a),
            (Neg | Abs, &[a]) => (a != Bool, a),
            (MulWide, &[a, b]) => (a == b && a.is_word(), if a == I32 { I64 } else { U64 }),
            (And | Or | Xor, &[a, b]) => (a == b && !a.is_float(), a),
            (Not, &[a]) => (!a.is_float(), a),
            (Shl | Shr, &[a, count]) => (a.is_integer() && count.is_word(), a),
            (LeadingZeros | PopCount, &[a]) => (a.is_integer(), U32),
            (Fma, &[a, b, c]) => (a == b && a == c && a.is_float(), a),
            (Sqrt | Floor | Ceil | Trunc | RoundEven, &[a]) => (a.is_float(), a),
            (Exp2 | Log2 | Sin | Cos, [F32]) | (FromHalf, [U32]) => (true, F32),
            (Eq | Ne, &[a, b]) => (a == b, Bool),
            (Lt | Le | Gt | Ge, &[a, b]) => (a == b && a != Bool, Bool),
            (Select, &[Bool, a, b]) => (a == b, a),
            (Convert(to), [_]) => (to != Bool, to),
            (Bitcast(to), &[a]) => (to != Bool && to.bits() == a.bits(), to),
            (Permute | FunnelShift, [U32, U32, U32]) | (ToHalf, [F32]) => (true, U32),
            (BytePairMin | BytePairMax, [U32, U32]) => (true, U32),
            (PackU8, [I32, I32, I32, I32] | [F32, F32, F32, F32]) => (true, U32),
            (Dot4 | Dot2Low | Dot2High, &[a, b, c]) => {
                (a.is_word() && b.is_word() && c == if (a, b) == (U32, U32) { U32 } else { I32 }, c)
            }
            (PairMin | PairMax, &[a, b]) => (a == b && a.is_word(), a),
            _ => return None,
        };
        valid.then_some(result)
    }
}
