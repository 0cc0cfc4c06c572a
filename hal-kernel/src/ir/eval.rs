//! The reference meaning of the pure operations.

use super::{Atomic, Cell, Constant, Op, Type, Value, map_few};

/// The result of `op`, if each of the operands is a constant.
pub(crate) fn fold<T>(op: Op, operands: &[T], constant: impl Fn(&T) -> Option<Constant>) -> Option<Value> {
    let is_known = operands.iter().all(|operand| constant(operand).is_some());
    is_known.then(|| eval(op, &map_few(operands, |operand| constant(operand).expect("it was one above"))).into())
}

/// Computes `op`. The operands must be ones that [`Op::result_type`] accepts, as those in a built kernel are.
#[inline]
pub fn eval(op: Op, operands: &[Constant]) -> Constant {
    let operand = |index: usize| operands.get(index).copied().unwrap_or(operands[0]);
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let order =
        || if a.ty().is_float() { a.float().partial_cmp(&b.float()) } else { Some(a.integer().cmp(&b.integer())) };
    match op {
        Op::Eq => order().is_some_and(|order| order.is_eq()).into(),
        Op::Ne => order().is_none_or(|order| order.is_ne()).into(),
        Op::Lt => order().is_some_and(|order| order.is_lt()).into(),
        Op::Le => order().is_some_and(|order| order.is_le()).into(),
        Op::Gt => order().is_some_and(|order| order.is_gt()).into(),
        Op::Ge => order().is_some_and(|order| order.is_ge()).into(),
        Op::Select => {
            if a.bits() != 0 {
                b
            } else {
                c
            }
        }
        Op::Convert(to) => convert(a, to),
        Op::Bitcast(to) => Constant::from_bits(to, a.bits()),
        Op::ToHalf => u32::from(half::f16::from_f32(f32::from_bits(a.bits() as u32)).to_bits()).into(),
        Op::FromHalf => half::f16::from_bits(a.bits() as u16).to_f32().into(),
        Op::LeadingZeros => (a.bits().leading_zeros() - (64 - a.ty().bits())).into(),
        Op::PopCount => a.bits().count_ones().into(),
        Op::MulWide if a.ty().is_signed() => ((a.integer() * b.integer()) as i64).into(),
        Op::MulWide => (a.bits() * b.bits()).into(),
        Op::Permute => u32::from_le_bytes(
            [0, 4, 8, 12].map(|nibble| (b.bits() << 32 | a.bits()).to_le_bytes()[(c.bits() >> nibble & 7) as usize]),
        )
        .into(),
        Op::FunnelShift => (((b.bits() << 32 | a.bits()) >> (c.bits() % 32)) as u32).into(),
        Op::Dot4 => dot(c, (0..4).map(|i| lane(a, 8, i) * lane(b, 8, i))),
        Op::Dot2Low => dot(c, (0..2).map(|i| lane(a, 16, i) * lane(b, 8, i))),
        Op::Dot2High => dot(c, (0..2).map(|i| lane(a, 16, i) * lane(b, 8, i + 2))),
        Op::PairMin | Op::BytePairMin => pairwise(a, b, i64::min),
        Op::PairMax | Op::BytePairMax => pairwise(a, b, i64::max),
        Op::PackU8 if a.ty() == Type::F32 => {
            u32::from_le_bytes([a, b, c, operand(3)].map(|part| part.float().round_ties_even() as u8)).into()
        }
        Op::PackU8 => u32::from_le_bytes([a, b, c, operand(3)].map(|part| part.integer().clamp(0, 255) as u8)).into(),
        _ => match a.ty() {
            Type::F32 => single(op, [a, b, c].map(|operand| f32::from_bits(operand.bits() as u32))).into(),
            Type::F64 => double(op, [a, b, c].map(Constant::float)).into(),
            ty => Constant::from_bits(ty, integer(op, a.integer(), b.integer(), ty.bits()) as u64),
        },
    }
}

/// What an atomic leaves in a word that held `old`.
pub fn atomic(atomic: Atomic, old: Constant, operands: &[Constant]) -> Constant {
    let op = match atomic {
        Atomic::Add => Op::Add,
        Atomic::Min => Op::Min,
        Atomic::Max => Op::Max,
        Atomic::And => Op::And,
        Atomic::Or => Op::Or,
        Atomic::Exchange => return operands[0],
        Atomic::CompareExchange => return if old == operands[0] { operands[1] } else { old },
    };
    eval(op, &[old, operands[0]])
}

/// The register that loading gives, from the zero-extended bits of a cell (or of one word of a packed cell).
pub fn from_cell(cell: Cell, bits: u64) -> Constant {
    match cell {
        Cell::I8 => i32::from(bits as i8).into(),
        Cell::I16 => i32::from(bits as i16).into(),
        _ => Constant::from_bits(cell.ty(), bits),
    }
}

/// The caller keeps the low `bits` bits.
#[inline]
fn integer(op: Op, a: i128, b: i128, bits: u32) -> i128 {
    match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh => a.wrapping_mul(b) >> bits,
        Op::Div => a.checked_div(b).unwrap_or(0),
        Op::Rem => a.checked_rem(b).unwrap_or(a),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << (b as u32 % bits),
        Op::Shr => a >> (b as u32 % bits),
        _ => unreachable!("{op:?} does not take integers"),
    }
}

macro_rules! float_arithmetic {
    ($name:ident, $float:ty) => {
        #[inline]
        fn $name(op: Op, [a, b, c]: [$float; 3]) -> $float {
            match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                Op::Min | Op::Max if a.is_nan() => b,
                Op::Min | Op::Max if b.is_nan() => a,
                Op::Min => std::cmp::min_by(a, b, <$float>::total_cmp),
                Op::Max => std::cmp::max_by(a, b, <$float>::total_cmp),
                Op::Neg => -a,
                Op::Abs => a.abs(),
                Op::Fma => a.mul_add(b, c),
                Op::Sqrt => a.sqrt(),
                Op::Floor => a.floor(),
                Op::Ceil => a.ceil(),
                Op::Trunc => a.trunc(),
                Op::RoundEven => a.round_ties_even(),
                Op::Exp2 => a.exp2(),
                Op::Log2 => a.log2(),
                Op::Sin => a.sin(),
                Op::Cos => a.cos(),
                _ => unreachable!("{op:?} does not take floats"),
            }
        }
    };
}

float_arithmetic!(single, f32);
float_arithmetic!(double, f64);

#[inline]
fn convert(value: Constant, to: Type) -> Constant {
    macro_rules! cast {
        ($value:expr) => {
            match to {
                Type::Bool => unreachable!("nothing converts to bool"),
                Type::I32 => ($value as i32).into(),
                Type::U32 => ($value as u32).into(),
                Type::I64 => ($value as i64).into(),
                Type::U64 => ($value as u64).into(),
                Type::F32 => ($value as f32).into(),
                Type::F64 => ($value as f64).into(),
            }
        };
    }
    match value.ty() {
        Type::F32 | Type::F64 => cast!(value.float()),
        Type::U64 => cast!(value.bits()),
        _ => cast!(value.integer() as i64),
    }
}

/// One of a word's lanes of `bits` bits, signed if the word is.
fn lane(word: Constant, bits: u32, index: u32) -> i64 {
    let top = word.bits() << (64 - bits * (index + 1));
    if word.ty().is_signed() { top as i64 >> (64 - bits) } else { (top >> (64 - bits)) as i64 }
}

fn dot(start: Constant, products: impl Iterator<Item = i64>) -> Constant {
    Constant::from_bits(start.ty(), start.bits().wrapping_add_signed(products.sum()))
}

fn pairwise(a: Constant, b: Constant, pick: fn(i64, i64) -> i64) -> Constant {
    let [low, high] = [0, 1].map(|index| pick(lane(a, 16, index), lane(b, 16, index)) as u64 & 0xffff);
    Constant::from_bits(a.ty(), high << 16 | low)
}
