//! Correctly rounded fused multiply-add, division and square root, worked out in integers as wide as the float.

use crate::ir::{Op, Type};
use crate::passes::term::Term;

/// The layout of `f32` or `f64`.
#[derive(Clone, Copy)]
struct Format {
    ty: Type,
    width: i128,
    fraction_bits: i128,
    bias: i128,
    sign: i128,
    infinity: i128,
    nan: i128,
}

/// A float taken apart. The last two fields hold only if it is `ordinary`.
#[derive(Clone, Copy)]
struct Parts<'a> {
    /// The sign bit, in place.
    sign: Term<'a>,
    /// The other bits.
    magnitude: Term<'a>,
    /// Neither zero, infinite nor NaN.
    ordinary: Term<'a>,
    /// Biased, as an `I32`; below 1 for a denormal.
    exponent: Term<'a>,
    /// Its leading one is at bit `fraction_bits`.
    significand: Term<'a>,
}

impl Format {
    fn of(ty: Type) -> Self {
        let (width, fraction_bits, bias) = if ty == Type::F32 { (32, 23, 127) } else { (64, 52, 1023) };
        let infinity = (2 * bias + 1) << fraction_bits;
        Self {
            ty,
            width,
            fraction_bits,
            bias,
            sign: 1 << (width - 1),
            infinity,
            nan: infinity | 1 << (fraction_bits - 1),
        }
    }

    fn unpack(self, float: Term) -> Parts {
        let magnitude = float.bits() & (self.sign - 1);
        let field = (magnitude >> self.fraction_bits).max(1);
        let unnormalised = magnitude - ((field - 1) << self.fraction_bits);
        let shift = unnormalised.unary(Op::LeadingZeros) - (self.width - 1 - self.fraction_bits);
        Parts {
            sign: float.bits() & self.sign,
            magnitude,
            ordinary: (magnitude - 1).lt(self.infinity - 1),
            exponent: field.to(Type::I32) - shift.to(Type::I32),
            significand: unnormalised << shift,
        }
    }

    /// The magnitude nearest to a significand whose leading one is the second bit from the top, and whose lowest bit
    /// is set if any bit below it was.
    fn round<'a>(self, exponent: Term<'a>, significand: Term<'a>) -> Term<'a> {
        let spare = self.width - 2 - self.fraction_bits;
        let underflow = (exponent.like(1) - exponent).max(0).min(self.width - 1);
        let scaled = (significand >> underflow) | sticky(spill(significand, underflow));
        let rounded = (scaled + ((1 << (spare - 1)) - 1) + ((scaled >> spare) & 1)) >> spare;
        // The leading one, and any carry out of it, add to the exponent.
        let field = (exponent.max(1) - 1).to(rounded.ty());
        ((field << self.fraction_bits) + rounded).unless(exponent.gt(2 * self.bias), self.infinity)
    }

    /// Rounds a result that has one bit more than a significand, and was exact if `remainder` is zero.
    fn round_digits<'a>(self, exponent: Term<'a>, digits: Term<'a>, remainder: Term<'a>) -> Term<'a> {
        self.round(exponent, digits << (self.width - 3 - self.fraction_bits) | sticky(remainder))
    }
}

pub(super) fn divide<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let format = Format::of(a.ty());
    let (a, b) = (format.unpack(a), format.unpack(b));
    let below_one = a.significand.lt(b.significand).to(Type::I32);
    let (mut remainder, mut digits) = (a.significand << below_one, a.significand.like(0));
    // Long division in a few large digits: one bit at a time, a kernel full of these takes a driver minutes to compile.
    // A digit is below 2¹⁸, so the device's own `f32` arithmetic, a few steps off, guesses it to within 1.
    let roughly = |integer: Term<'a>| (integer >> (format.fraction_bits - 23)).to(Type::U32).to(Type::F32);
    let divisor = roughly(b.significand);
    let reciprocal = divisor.editor.native(Op::Div, &[divisor.like(1.0), divisor]);
    let digit_bits: &[i128] = if format.ty == Type::F32 { &[12, 12] } else { &[17, 18, 18] };
    for &bits in digit_bits {
        let guess = (roughly(remainder) * reciprocal * f64::from(1 << bits)).to(Type::U32).to(digits.ty());
        // Both terms may wrap, but their difference is small.
        let left = (remainder << bits) - guess * b.significand;
        let (is_over, is_under) = (left.ge(format.sign), left.ge(b.significand));
        remainder = left.unless(is_under, left - b.significand).unless(is_over, left + b.significand);
        digits = (digits << bits) + guess.unless(is_under, guess + 1).unless(is_over, guess - 1);
    }
    let quotient = format.round_digits(a.exponent - b.exponent - below_one + format.bias, digits, remainder);

    let undefined = a.magnitude.eq(b.magnitude) | a.magnitude.max(b.magnitude).gt(format.infinity);
    let special = digits.like(0).unless(a.magnitude.gt(b.magnitude), format.infinity).unless(undefined, format.nan);
    (special.unless(a.ordinary & b.ordinary, quotient) | (a.sign ^ b.sign)).bitcast(format.ty)
}

pub(super) fn sqrt(float: Term) -> Term {
    let format = Format::of(float.ty());
    let a = format.unpack(float);
    let power = a.exponent - format.bias;
    let (mut remainder, mut digits) = (a.significand << ((power & 1) + 1), a.significand.like(0));
    for bit in (0..=format.fraction_bits + 1).rev() {
        let growth = (digits << 1) + (1 << bit);
        let fits = remainder.ge(growth);
        remainder = remainder.unless(fits, remainder - growth) << 1;
        digits = digits.unless(fits, digits | 1 << bit);
    }
    let root = format.round_digits((power >> 1) + format.bias, digits, remainder);
    let negative = float.bits().gt(format.sign);
    float.bits().unless(a.ordinary, root).unless(negative, format.nan).bitcast(format.ty)
}

pub(super) fn fma<'a>(x: Term<'a>, y: Term<'a>, z: Term<'a>) -> Term<'a> {
    let format = Format::of(x.ty());
    let [a, b, c] = [x, y, z].map(|float| format.unpack(float));
    let spare = format.width - format.fraction_bits;

    // In both double words, the fourth bit from the top is worth two to the power of the exponent.
    let (left, right) = (a.significand << (spare - 1), b.significand << (spare - 3));
    let product = Double { high: left.mul_high(right), low: left * right };
    let addend = Double { high: c.significand << (spare - 4), low: left.like(0) };
    let product_exponent = a.exponent + b.exponent - format.bias;
    let addend_exponent = product_exponent.unless(c.ordinary, c.exponent);
    let exponent = product_exponent.max(addend_exponent);
    let align = |number: Double<'a>, own| number.shift_right((exponent - own).min(2 * format.width - 1));

    let sign = a.sign ^ b.sign;
    let sum = align(product, product_exponent).plus(align(addend, addend_exponent).negated_if(sign.ne(c.sign)));
    let flipped = sum.high & format.sign;
    let (zeros, significand) = sum.negated_if(flipped.ne(0)).normalise();
    let rounded = format.round(exponent + 3 - zeros.to(Type::I32), significand) | (sign ^ flipped);
    let finite = rounded.unless(significand.eq(0), 0).bitcast(format.ty);

    // A product that is zero, infinite or NaN is exact, so the device's own arithmetic rounds only once.
    (x * y + z).unless(a.ordinary & b.ordinary, finite.unless(c.magnitude.ge(format.infinity), z))
}

/// An integer of two words.
#[derive(Clone, Copy)]
struct Double<'a> {
    high: Term<'a>,
    low: Term<'a>,
}

impl<'a> Double<'a> {
    fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + low.lt(self.low).to(low.ty()), low }
    }

    fn negated_if(self, condition: Term<'a>) -> Self {
        let Self { high, low } = self;
        Self { high: high.unless(condition, -high - sticky(low)), low: low.unless(condition, -low) }
    }

    /// Sets the lowest bit if a one is shifted out.
    fn shift_right(self, count: Term<'a>) -> Self {
        let whole_word = count.ge(i128::from(self.low.ty().bits()));
        let (high, low) = (self.high.unless(whole_word, 0), self.low.unless(whole_word, self.high | sticky(self.low)));
        Self { high: high >> count, low: (low >> count) | spill(high, count) | sticky(spill(low, count)) }
    }

    /// The number of leading zeros, of which there must be one, and the significand as [`Format::round`] takes it.
    fn normalise(self) -> (Term<'a>, Term<'a>) {
        let width = i128::from(self.low.ty().bits());
        let zeros = self.high.unary(Op::LeadingZeros).unless(self.high.eq(0), self.low.unary(Op::LeadingZeros) + width);
        let count = zeros - 1;
        let whole_word = count.ge(width);
        let (high, low) = (self.high.unless(whole_word, self.low), self.low.unless(whole_word, 0));
        (zeros, (high << count) | ((low >> 1) >> !count) | sticky(low << count))
    }
}

/// 1 if any bit is set.
fn sticky(bits: Term) -> Term {
    bits.min(1)
}

/// The bits that a right shift drops, at the top of a word.
fn spill<'a>(word: Term<'a>, count: Term<'a>) -> Term<'a> {
    (word << 1) << !count
}
