//! The packed intrinsics as shifts, masks and multiplications.

use std::collections::BTreeMap;

use crate::ir::{Op, Type, WHOLE_FLOAT};
use crate::passes::bytes;
use crate::passes::term::Term;

pub(super) fn permute<'a>(low: Term<'a>, high: Term<'a>, selector: Term<'a>) -> Term<'a> {
    let Some(constant) = selector.constant() else {
        return (0..4).fold(low.like(0), |word, byte| {
            let nibble = selector >> (4 * byte);
            let source = low.unless((nibble & 4).ne(0), high);
            word | ((source >> (nibble << 3)) & 0xff) << (8 * byte)
        });
    };
    // Bytes that move the same distance from the same word move together.
    let mut masks = BTreeMap::<_, i128>::new();
    for byte in 0..4 {
        let nibble = constant.integer() >> (4 * byte);
        let source = if nibble & 4 == 0 { low } else { high };
        *masks.entry((source.value, 8 * (byte - (nibble & 3)))).or_default() |= 0xff << (8 * byte);
    }
    masks.into_iter().fold(low.like(0), |word, ((source, distance), mask)| {
        let moved = |bits: Term<'a>| if distance < 0 { bits >> -distance } else { bits << distance };
        let bytes = moved(low.editor.term(source));
        let shift_suffices = moved(low.like(-1)).value == low.like(mask).value;
        word | if shift_suffices { bytes } else { bytes & mask }
    })
}

/// NVIDIA's Vulkan compiler recognises shifts that exchange two bytes, and gives garbage for them. A product hides that.
pub(super) fn or<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let word = a.editor.native(Op::Or, &[a, b]);
    let exchange = |(half, mask): (Term<'a>, i128)| {
        ((word.bits() & 0xffff_0000) | (((half * 0x1_0001) >> 8) & mask)).bitcast(word.ty())
    };
    bytes::exchanged_half(word).map_or(word, exchange)
}

pub(super) fn funnel_shift<'a>(low: Term<'a>, high: Term<'a>, count: Term<'a>) -> Term<'a> {
    // Two steps, because a count of 0 must move `high` a whole 32 bits.
    (low >> count) | ((high << 1) << !count)
}

pub(super) fn dot<'a>(op: Op, a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Term<'a> {
    let (width, first_byte) = match op {
        Op::Dot4 => (8, 0),
        Op::Dot2Low => (16, 0),
        _ => (16, 2),
    };
    (0..32 / width).fold(c, |sum, lane| {
        let factor = if width == 8 { bytes::extract(a, lane) } else { a.field(width * lane, width) };
        sum + factor.bitcast(c.ty()) * bytes::extract(b, first_byte + lane).bitcast(c.ty())
    })
}

pub(super) fn pairwise<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let pick = if op == Op::PairMin { Op::Min } else { Op::Max };
    // Comparing whole words orders their upper halves.
    let high = a.binary(pick, b) & 0xffff_0000;
    let low = a.field(0, 16).binary(pick, b.field(0, 16));
    high | if a.ty().is_signed() { low & 0xffff } else { low }
}

pub(super) fn pack_u8(parts: [Term; 4]) -> Term {
    let [a, b, c, d] = parts.map(|part| part.max(0).min(255).bitcast(Type::U32));
    a | b << 8 | c << 16 | d << 24
}

/// `is_native` says that the target packs integers in one step, which its assembler joins with their rounding.
pub(super) fn pack_floats<'a>(parts: [Term<'a>; 4], is_native: bool) -> Term<'a> {
    let editor = parts[0].editor;
    if is_native {
        return editor.op(Op::PackU8, &parts.map(|part| part.unary(Op::RoundEven).to(Type::I32).value));
    }
    // Either zero gives the same byte, so `Max` needs no guard.
    let [a, b, c, d] =
        parts.map(|part| (editor.native(Op::Max, &[part, part.like(0.0)]).min(255.0) + f64::from(WHOLE_FLOAT)).bits());
    // The exponents' bits all leave the word, but for the first's.
    (a & 0xff) + b * 0x100 + c * 0x1_0000 + d * 0x100_0000
}

/// `a & mask` in one instruction, if that takes a byte which was shifted or packed into place.
pub(super) fn lowest_byte<'a>(a: Term<'a>, mask: Term<'a>) -> Option<Term<'a>> {
    let editor = a.editor;
    let (word, index) = (mask.constant()?.bits() == 0xff).then(|| bytes::lowest(a))?;
    let (word, zero) = (word.bits(), editor.term(0i32));
    let byte = match editor.definition(word.value) {
        Some((Op::PackU8, parts)) if editor.is_local(word.value) => {
            let part = editor.term(parts[index as usize]);
            // The assembler joins a pack with the rounding before it, and this order of clamps with an addition.
            match editor.definition(part.value) {
                Some((Op::Convert(_), from)) if from[0].ty() == Type::F32 => {
                    editor.native(Op::PackU8, &[part, zero, zero, zero])
                }
                _ => part.min(255).max(0),
            }
        }
        _ if index == 0 => editor.native(Op::And, &[word, word.like(0xff)]),
        _ if index == 3 => word >> 24,
        _ => editor.native(Op::Permute, &[word, word.like(0), word.like(0x4440 + index)]),
    };
    Some(byte.bitcast(a.ty()))
}
