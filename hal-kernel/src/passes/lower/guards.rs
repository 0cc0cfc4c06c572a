//! Keeps away from a device the operands for which its instruction is undefined, or defined otherwise.

use crate::ir::{Op, Type};
use crate::passes::term::Term;

pub(super) fn shift<'a>(op: Op, a: Term<'a>, count: Term<'a>) -> Term<'a> {
    a.editor.native(op, &[a, count & i128::from(a.ty().bits() - 1)])
}

pub(super) fn divide<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let by_zero = b.eq(0);
    let traps = if a.ty().is_signed() { by_zero | (a.eq(1 << (a.ty().bits() - 1)) & b.eq(-1)) } else { by_zero };
    a.editor.native(Op::Div, &[a, b.unless(traps, 1)]).unless(by_zero, 0)
}

/// OpenCL and Vulkan ignore a NaN as we do, but may return either of two zeros.
pub(super) fn min_max<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    if b.constant().is_some_and(|constant| constant.float() != 0.0) {
        return None;
    }
    let of_equals = a.bits().binary(if op == Op::Min { Op::Or } else { Op::And }, b.bits());
    // Chosen as integers, because a compiler may take equal floats to be interchangeable.
    Some(a.editor.native(op, &[a, b]).bits().unless(a.eq(b), of_equals).bitcast(a.ty()))
}

/// Vulkan drivers that emulate the rounding of doubles lose the sign of a zero result.
pub(super) fn round(op: Op, a: Term) -> Term {
    (a.editor.native(op, &[a]).bits() | (a.bits() & a.like(-0.0).bits())).bitcast(a.ty())
}

/// `saturates` says that the device's own conversion does, as PTX's.
pub(super) fn float_to_integer(a: Term, to: Type, saturates: bool) -> Term {
    let convert = |safe| a.editor.native(Op::Convert(to), &[safe]);
    if saturates {
        // Where either type has 64 bits, PTX turns a NaN into the sign bit.
        return if a.ty() == Type::F32 && to.is_word() { convert(a) } else { convert(a).unless(a.ne(a), 0) };
    }
    let end: i128 = 1 << (to.bits() - u32::from(to.is_signed()));
    let limit = end as f64;
    let inside = if to.is_signed() { a.unary(Op::Abs).lt(limit) } else { a.gt(0.0) & a.lt(limit) };
    let capped = convert(a.like(0.0).unless(inside, a)).unless(a.ge(limit), end - 1);
    if to.is_signed() { capped.unless(a.le(-limit), -end) } else { capped }
}
