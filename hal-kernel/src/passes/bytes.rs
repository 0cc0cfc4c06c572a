//! Follows bytes back through the shifts, masks and permutes that moved them.
//!
//! Kernels take pixels apart and pack them again in another order. This turns the two into one permute.

use smallvec::SmallVec;

use super::term::Term;
use crate::ir::{Op, Type};

/// Enough to see through a permute that was lowered, of words that were themselves packed.
const DEPTH: u32 = 8;

/// One byte of a word.
#[derive(Clone, Copy)]
struct Byte<'a> {
    word: Term<'a>,
    index: i128,
}

/// A cheaper permute, if the bytes that it picks came from at most two other words.
pub(super) fn permute<'a>(low: Term<'a>, high: Term<'a>, selector: i128) -> Option<Term<'a>> {
    let bytes = [0, 1, 2, 3].map(|index| Byte::picked(low, high, selector, index).origin(DEPTH));
    let (mut words, mut direct) = (SmallVec::<[Term; 4]>::new(), 0);
    for (byte, nibble) in bytes.into_iter().zip([0, 4, 8, 12]) {
        let position = words.iter().position(|word| word.value == byte.word.value).unwrap_or_else(|| {
            words.push(byte.word);
            words.len() - 1
        });
        direct |= (4 * position as i128 + byte.index) << nibble;
    }
    let (first, last) = (words[0], words[words.len() - 1]);
    if direct == 0x3210 {
        return Some(first.bits());
    }
    let is_new = |word: &Term| word.bits().value != low.value && word.bits().value != high.value;
    (words.len() <= 2 && words.iter().any(is_new))
        .then(|| low.editor.op(Op::Permute, &[first.bits().value, last.bits().value, low.like(direct).value]))
}

/// A byte of a word, extended by the word's own sign, and taken from where it came.
pub(super) fn extract(word: Term, index: i128) -> Term {
    let origin = Byte { word, index }.origin(DEPTH);
    origin.word.bitcast(word.ty()).field(8 * origin.index, 8)
}

impl<'a> Byte<'a> {
    fn picked(low: Term<'a>, high: Term<'a>, selector: i128, index: i128) -> Self {
        let nibble = selector >> (4 * index);
        Self { word: if nibble & 4 == 0 { low } else { high }, index: nibble & 3 }
    }

    /// The earliest byte that is known to equal this one.
    fn origin(self, depth: u32) -> Self {
        self.before(depth).map_or(self, |earlier| earlier.origin(depth - 1))
    }

    /// An equal byte in an operand of the operation that made the word, or in a constant.
    fn before(self, depth: u32) -> Option<Self> {
        let Self { word, index } = self;
        let (op, operands) = word.editor.definition(word.value).filter(|_| depth > 0)?;
        let operand = |position: usize| word.editor.term(operands[position]);
        let constant = |position: usize| Some(operands[position].constant()?.integer());
        let of = |position| Self { word: operand(position), index };
        let zero = Self { word: word.editor.term(0u32), index: 0 };
        match op {
            Op::Bitcast(_) if operand(0).ty().is_word() => Some(of(0)),
            Op::Permute => Some(Self::picked(operand(0), operand(1), constant(2)?, index)),
            Op::And if of(1).constant()? == 0xff => Some(of(0)),
            Op::And if of(1).constant()? == 0 => Some(zero),
            Op::Or => {
                let is_zero = |position: &usize| of(*position).origin(depth - 1).constant() == Some(0);
                (0..2).find(is_zero).map(|position| of(1 - position))
            }
            Op::Shl | Op::Shr => {
                let bytes = constant(1).filter(|bits| bits % 8 == 0)? / 8;
                match if op == Op::Shl { index - bytes } else { index + bytes } {
                    index @ 0..4 => Some(Self { index, ..of(0) }),
                    _ => (op == Op::Shl || word.ty() == Type::U32).then_some(zero),
                }
            }
            _ => None,
        }
    }

    fn constant(self) -> Option<i128> {
        Some(self.word.constant()?.integer() >> (8 * self.index) & 0xff)
    }
}
