//! Correctly rounded `f32` results from `f64` arithmetic.

use crate::ir::{Op, Type};
use crate::passes::term::Term;

pub(super) fn compute<'a>(op: Op, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let editor = operands[0].editor;
    let wide: Vec<_> = operands.iter().map(|operand| operand.to(Type::F64)).collect();
    // No quotient or root of `f32`s comes within a few `f64` steps of halfway between two normal `f32`s, so rounding
    // twice is harmless. A compiler knows that too, and would put its inexact `f32` instruction back: the exact
    // scaling hides the pattern from it.
    let result = match (op, &wide[..]) {
        (Op::Div, &[a, b]) => editor.native(op, &[a * 2.0, b]) * 0.5,
        (Op::Sqrt, &[a]) => editor.native(op, &[a * 4.0]) * 0.5,
        (Op::Fma, &[a, b, c]) => sum_rounded_to_odd(a * b, c),
        _ => return None,
    };
    Some(result.to(Type::F32))
}

/// An inexact sum becomes the neighbour whose last bit is set, which the final rounding cannot mistake for a tie.
fn sum_rounded_to_odd<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let sum = a + b;
    let b_taken = sum - a;
    let error = (a - (sum - b_taken)) + (b - b_taken);
    let rounded_away_from_zero = (sum.bits() ^ error.bits()) >> 63;
    let odd = (sum.bits() - rounded_away_from_zero) | 1;
    // The error of an infinite sum is NaN, which fails the comparison.
    sum.unless(error.unary(Op::Abs).gt(0.0), odd.bitcast(Type::F64))
}
