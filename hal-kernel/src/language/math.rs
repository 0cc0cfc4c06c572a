//! The methods of traced values. They are named as Rust's own where Rust has one.

use super::value::{Bool, F32, F64, Float, I32, Integer, Number, Scalar, U32, U64, Val};
use crate::ir::{Op, Type};

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),*) -> $result:ty = $op:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $operand: impl Into<Self>)*) -> $result {
            Val::compute($op, &[self.handle $(, $operand.into().handle)*])
        }
    )*};
}

impl Bool {
    /// `then` where this holds and `otherwise` elsewhere, without a branch.
    pub fn select<T: Scalar>(self, then: impl Into<Val<T>>, otherwise: impl Into<Val<T>>) -> Val<T> {
        Val::compute(Op::Select, &[self.handle, then.into().handle, otherwise.into().handle])
    }
}

impl<T: Number> Val<T> {
    methods! {
        /// The lesser. A number is preferred to a NaN.
        min(other) -> Self = Op::Min;
        /// The greater. A number is preferred to a NaN.
        max(other) -> Self = Op::Max;
        /// The magnitude.
        abs() -> Self = Op::Abs;
    }

    /// The nearest value in `low..=high`. A NaN gives `low`.
    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }
}

impl<T: Integer> Val<T> {
    methods! {
        /// The upper half of the full product.
        mul_high(other) -> Self = Op::MulHigh;
        /// The zero bits above the highest one.
        leading_zeros() -> U32 = Op::LeadingZeros;
        /// The number of one bits.
        count_ones() -> U32 = Op::PopCount;
    }
}

impl<T: Float> Val<T> {
    methods! {
        /// `self * factor + term`, rounded once.
        mul_add(factor, term) -> Self = Op::Fma;
        /// The correctly rounded square root.
        sqrt() -> Self = Op::Sqrt;
        /// Rounds down.
        floor() -> Self = Op::Floor;
        /// Rounds up.
        ceil() -> Self = Op::Ceil;
        /// Rounds toward zero.
        trunc() -> Self = Op::Trunc;
        /// Rounds to the nearest whole number, ties to even.
        round_ties_even() -> Self = Op::RoundEven;
    }

    /// Whether this is a NaN.
    pub fn is_nan(self) -> Bool {
        Val::compute(Op::Ne, &[self.handle; 2])
    }
}

impl F32 {
    methods! {
        /// The device's own [`exp2`](Self::exp2), whose last digits differ between devices.
        fast_exp2() -> Self = Op::Exp2;
        /// The device's own [`log2`](Self::log2), whose last digits differ between devices.
        fast_log2() -> Self = Op::Log2;
        /// The device's own sine: within 2^-11 between -π and π.
        fast_sin() -> Self = Op::Sin;
        /// The device's own cosine: within 2^-11 between -π and π.
        fast_cos() -> Self = Op::Cos;
        /// The same bits as an integer.
        to_bits() -> U32 = Op::Bitcast(Type::U32);
    }

    /// The float with these bits.
    pub fn from_bits(bits: U32) -> Self {
        Val::compute(Op::Bitcast(Type::F32), &[bits.handle])
    }
}

impl F64 {
    methods! {
        /// The same bits as an integer.
        to_bits() -> U64 = Op::Bitcast(Type::U64);
    }

    /// The float with these bits.
    pub fn from_bits(bits: U64) -> Self {
        Val::compute(Op::Bitcast(Type::F64), &[bits.handle])
    }
}

macro_rules! packed {
    ($($word:ty),*) => {$(
        /// Arithmetic on the bytes and halves of a word, which are signed if the word is.
        impl $word {
            methods! {
                /// `sum` plus the four products of this word's bytes and those of `bytes`.
                dot4(bytes, sum) -> Self = Op::Dot4;
                /// `sum` plus the products of this word's halves and bytes 0 and 1 of `bytes`.
                dot2_low(bytes, sum) -> Self = Op::Dot2Low;
                /// `sum` plus the products of this word's halves and bytes 2 and 3 of `bytes`.
                dot2_high(bytes, sum) -> Self = Op::Dot2High;
                /// The lesser of each half.
                pair_min(other) -> Self = Op::PairMin;
                /// The greater of each half.
                pair_max(other) -> Self = Op::PairMax;
            }
        }
    )*};
}

packed!(U32, I32);

impl U32 {
    methods! {
        /// Picks four of the eight bytes of `high:self`. Each hex digit of `selector` numbers one, the lowest first.
        permute(high, selector) -> Self = Op::Permute;
        /// The low word of `high:self >> count % 32`.
        funnel_shift(high, count) -> Self = Op::FunnelShift;
        /// The full product.
        mul_wide(other) -> U64 = Op::MulWide;
    }

    /// [`pair_min`](Self::pair_min) or [`pair_max`](Self::pair_max) of halves that each hold a byte, which more devices
    /// do in one step.
    #[doc(hidden)]
    pub fn byte_pair_extreme(self, other: Self, greatest: bool) -> Self {
        Val::compute(if greatest { Op::BytePairMax } else { Op::BytePairMin }, &[self.handle, other.handle])
    }

    /// `sum` plus the products of this word's four bytes and the signed halves of two words.
    #[doc(hidden)]
    pub fn dot4_halves(self, [low, high]: [I32; 2], sum: I32) -> I32 {
        let sum = I32::compute(Op::Dot2Low, &[low.handle, self.handle, sum.handle]);
        Val::compute(Op::Dot2High, &[high.handle, self.handle, sum.handle])
    }

    /// Four values, each clamped to 0..=255, as the bytes of a word, the first lowest.
    pub fn pack_saturating(bytes: [I32; 4]) -> Self {
        Val::compute(Op::PackU8, &bytes.map(|byte| byte.handle))
    }
}
