//! Algebraic identities. Each keeps every bit of the result, so `x + 0.0` and `x * 0.0` stay as they are.

use super::term::Term;
use super::{bytes, divide, linear};
use crate::ir::{Constant, Op, Type};

/// A cheaper form of an operation. A commutative one has its constant operand second.
pub(super) fn simplify<'a>(op: Op, operands: &[Term<'a>]) -> Option<Term<'a>> {
    match (op, operands) {
        (_, &[a]) => unary(op, a),
        (Op::Shl | Op::Shr, &[a, count]) => shift(op, a, count),
        (_, &[a, b]) if a.value == b.value => with_itself(op, a),
        (_, &[a, b]) if a.ty().is_float() => float_with_constant(op, a, b.constant()?),
        (_, &[a, b]) => integer_with_constant(op, a, b.constant()?),
        (Op::Select, &[condition, a, b]) => select(condition, a, b),
        (Op::Fma, &[a, b, c]) if b.value == b.like(1.0).value => Some(a + c),
        (Op::Fma, &[a, b, c]) if c.value == c.like(-0.0).value => Some(a * b),
        (Op::FunnelShift, &[low, _, count]) if count.constant()?.bits() % 32 == 0 => Some(low),
        (Op::Permute, &[low, high, selector]) => match selector.constant()?.integer() & 0x7777 {
            0x3210 => Some(low),
            0x7654 => Some(high),
            selector => bytes::permute(low, high, selector),
        },
        _ => None,
    }
}

fn unary(op: Op, a: Term) -> Option<Term> {
    let inner = a.editor.definition(a.value).map(|(op, operands)| (op, a.editor.term(operands[0])));
    match (op, inner) {
        (Op::Convert(to) | Op::Bitcast(to), _) if to == a.ty() => Some(a),
        (Op::Convert(to), _) if a.ty() == Type::Bool => {
            let [zero, one] = [0u32, 1].map(|number| a.editor.term(number).to(to));
            Some(zero.unless(a, one))
        }
        (Op::Convert(to), _) if to.is_integer() && a.ty().is_integer() && to.bits() == a.ty().bits() => {
            Some(a.bitcast(to))
        }
        (Op::Bitcast(to), Some((Op::Bitcast(_), source))) => Some(source.bitcast(to)),
        (Op::Not, Some((Op::Not, source))) | (Op::Neg, Some((Op::Neg, source))) => Some(source),
        (Op::Abs, _) if a.ty() == a.ty().unsigned() => Some(a),
        _ => None,
    }
}

/// Leaves every count a `U32`, and every constant one below the width.
fn shift<'a>(op: Op, a: Term<'a>, count: Term<'a>) -> Option<Term<'a>> {
    if count.ty() == Type::I32 {
        return Some(a.binary(op, count.bits()));
    }
    let (count, width) = (count.constant()?.integer(), i128::from(a.ty().bits()));
    match applied_with_constant(op, a) {
        _ if count == 0 => Some(a),
        _ if count >= width => Some(a.binary(op, count % width)),
        Some((source, first)) if first.integer() + count < width => Some(source.binary(op, first.integer() + count)),
        _ => None,
    }
}

fn with_itself(op: Op, a: Term) -> Option<Term> {
    match op {
        Op::Min | Op::Max | Op::And | Op::Or | Op::PairMin | Op::PairMax | Op::BytePairMin | Op::BytePairMax => Some(a),
        // Rounding keeps a NaN, and a rounding that has no other use can join the conversion after it.
        Op::Ne if a.ty().is_float() => {
            let (_, operands) = a.editor.definition(a.value).filter(|(inner, _)| *inner == Op::RoundEven)?;
            Some(a.editor.op(op, &[operands[0]; 2]))
        }
        _ if a.ty().is_float() => None,
        Op::Sub | Op::Xor | Op::Rem => Some(a.like(0)),
        Op::Eq | Op::Le | Op::Ge => Some(a.editor.term(true)),
        Op::Ne | Op::Lt | Op::Gt => Some(a.editor.term(false)),
        _ => None,
    }
}

fn float_with_constant(op: Op, a: Term, b: Constant) -> Option<Term> {
    let number = b.float();
    // Within these powers of two, the reciprocal is exact and normal in either float type.
    let invertible = number.to_bits() << 12 == 0 && (1e-37..1e37).contains(&number.abs());
    match op {
        Op::Add if number == 0.0 && number.is_sign_negative() => Some(a),
        Op::Sub if number == 0.0 && number.is_sign_positive() => Some(a),
        Op::Mul if number == 1.0 => Some(a),
        Op::Div if invertible => Some(a * number.recip()),
        _ => None,
    }
}

/// Bools count as integers of one bit.
fn integer_with_constant(op: Op, a: Term, b: Constant) -> Option<Term> {
    let (number, constant) = (b.integer(), a.editor.term(b));
    let all_ones = b == Constant::from_bits(b.ty(), u64::MAX);
    match op {
        Op::Add | Op::Or | Op::Xor if number == 0 => Some(a),
        Op::Mul | Op::MulHigh | Op::And if number == 0 => Some(constant),
        Op::Mul if number == 1 => Some(a),
        Op::And if all_ones => Some(a),
        Op::Or if all_ones => Some(constant),
        Op::Xor if all_ones => Some(!a),
        Op::Lt | Op::Le | Op::Gt | Op::Ge => linear::compare(op, a, b),
        Op::Sub => Some(a + -number),
        Op::Div => Some(divide::quotient(a, number)),
        Op::Rem => Some(divide::remainder(a, number)),
        Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max => {
            let (source, first) = applied_with_constant(op, a)?;
            Some(source.binary(op, constant.binary(op, a.editor.term(first))))
        }
        _ => None,
    }
}

fn select<'a>(condition: Term<'a>, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    match condition.constant() {
        Some(holds) => Some(if holds.bits() != 0 { a } else { b }),
        None => (a.value == b.value).then_some(a),
    }
}

/// The operands of `a`, if it is `op` of something and a constant.
fn applied_with_constant(op: Op, a: Term) -> Option<(Term, Constant)> {
    let (_, operands) = a.editor.definition(a.value).filter(|(inner, _)| *inner == op)?;
    Some((a.editor.term(operands[0]), operands[1].constant()?))
}
