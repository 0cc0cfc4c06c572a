//! Integer division by a constant, as multiplication by a scaled reciprocal.

use super::term::Term;

pub(super) fn quotient(a: Term, divisor: i128) -> Term {
    match divisor {
        0 => a.like(0),
        1 => a,
        ..0 => -quotient(a, -divisor),
        _ if a.ty().is_signed() => signed(a, divisor.unsigned_abs()),
        _ => unsigned(a, divisor.unsigned_abs()),
    }
}

pub(super) fn remainder(a: Term, divisor: i128) -> Term {
    if !a.ty().is_signed() && divisor.count_ones() == 1 {
        a & (divisor - 1)
    } else {
        a - quotient(a, divisor) * divisor
    }
}

fn unsigned(a: Term, divisor: u128) -> Term {
    let log = i128::from(divisor.ilog2());
    if divisor.is_power_of_two() {
        return a >> log;
    }
    let scale = 1u128 << (a.ty().bits() + divisor.ilog2());
    let reciprocal = scale.div_ceil(divisor);
    // Rounding the reciprocal up is harmless while the excess, times any dividend, stays below the scale.
    if reciprocal * divisor - scale <= 1 << log {
        return a.mul_high(reciprocal as i128) >> log;
    }
    // One more bit always suffices. It falls off the constant, and is put back by adding `a` without overflow.
    let longer = 2 * (scale / divisor) + (2 * (scale % divisor)).div_ceil(divisor);
    let high = a.mul_high(longer as i128);
    (((a - high) >> 1) + high) >> log
}

fn signed(a: Term, divisor: u128) -> Term {
    let (log, width) = (i128::from(divisor.ilog2()), i128::from(a.ty().bits()));
    let sign = a >> (width - 1);
    if divisor.is_power_of_two() {
        return (a + (sign & (divisor as i128 - 1))) >> log;
    }
    // The reciprocal has its top bit set, so it is read as 2^width less than it is: adding `a` makes up for that.
    let reciprocal = (1u128 << (width + log)).div_ceil(divisor);
    ((a.mul_high(reciprocal as i128) + a) >> log) - sign
}
