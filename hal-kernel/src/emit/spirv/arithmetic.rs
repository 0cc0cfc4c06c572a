//! The SPIR-V for each operation.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Core, PackedVectorFormat, Word};

use super::module::Module;
use crate::ir::{Op, Type, Value};

enum Instruction {
    Core(Core),
    Glsl(Glsl),
}

/// Appends an operation on the values whose ids are `ids`, and returns its result.
pub(super) fn compute(module: &mut Module, op: Op, result: Type, operands: &[Value], ids: &[Word]) -> Option<Word> {
    let (from, ty) = (operands[0].ty(), module.ty(result));
    let id = match op {
        Op::Bitcast(to) if to.is_integer() && from.is_integer() => ids[0],
        Op::MulHigh if from.is_word() => {
            let both_halves = module.builder.type_struct([ty, ty]);
            let multiply = if from.is_signed() { Core::SMulExtended } else { Core::UMulExtended };
            let product = module.compute(multiply, both_halves, ids);
            module.extract(product, 1)
        }
        Op::LeadingZeros => {
            // The highest one of 0 is bit -1.
            let ids = [module.constant(31u32), module.call(Glsl::FindUMsb, ty, ids)];
            module.compute(Core::ISub, ty, &ids)
        }
        Op::BytePairMin | Op::BytePairMax => {
            let pair = module.pair_of_halves();
            let pairs = [ids[0], ids[1]].map(|word| module.compute(Core::Bitcast, pair, &[word]));
            let extreme = module.call(if op == Op::BytePairMin { Glsl::FMin } else { Glsl::FMax }, pair, &pairs);
            module.compute(Core::Bitcast, ty, &[extreme])
        }
        Op::Dot4 => {
            module.require(Capability::DotProduct);
            module.require(Capability::DotProductInput4x8BitPacked);
            let (dot, factors) = match (from.is_signed(), operands[1].ty().is_signed()) {
                (false, false) => (Core::UDot, [ids[0], ids[1]]),
                (true, true) => (Core::SDot, [ids[0], ids[1]]),
                (true, false) => (Core::SUDot, [ids[0], ids[1]]),
                (false, true) => (Core::SUDot, [ids[1], ids[0]]),
            };
            let packed = Operand::PackedVectorFormat(PackedVectorFormat::PackedVectorFormat4x8Bit);
            let products = module.compute_with(dot, ty, &factors, Some(packed));
            module.compute(Core::IAdd, ty, &[products, ids[2]])
        }
        _ => match instruction(op, from)? {
            Instruction::Core(core) => module.compute(core, ty, ids),
            Instruction::Glsl(function) => module.call(function, ty, ids),
        },
    };
    if from == result && result.is_float() {
        module.decorate(id, Decoration::NoContraction, &[]);
    }
    Some(id)
}

/// The one instruction for an operation whose first operand has type `ty`.
fn instruction(op: Op, ty: Type) -> Option<Instruction> {
    let column = if ty.is_float() { 0 } else { 2 - usize::from(ty.is_signed()) };
    let core = |float_signed_unsigned: [Core; 3]| Instruction::Core(float_signed_unsigned[column]);
    let glsl = |float_signed_unsigned: [Glsl; 3]| Instruction::Glsl(float_signed_unsigned[column]);
    let logic = |of_bools, of_bits| Instruction::Core(if ty == Type::Bool { of_bools } else { of_bits });
    Some(match op {
        Op::Add => core([Core::FAdd, Core::IAdd, Core::IAdd]),
        Op::Sub => core([Core::FSub, Core::ISub, Core::ISub]),
        Op::Mul => core([Core::FMul, Core::IMul, Core::IMul]),
        Op::Div => core([Core::FDiv, Core::SDiv, Core::UDiv]),
        Op::Min => glsl([Glsl::NMin, Glsl::SMin, Glsl::UMin]),
        Op::Max => glsl([Glsl::NMax, Glsl::SMax, Glsl::UMax]),
        Op::Neg => core([Core::FNegate, Core::SNegate, Core::SNegate]),
        Op::Abs if ty.is_float() => Instruction::Glsl(Glsl::FAbs),
        Op::And => logic(Core::LogicalAnd, Core::BitwiseAnd),
        Op::Or => logic(Core::LogicalOr, Core::BitwiseOr),
        Op::Xor => logic(Core::LogicalNotEqual, Core::BitwiseXor),
        Op::Not => logic(Core::LogicalNot, Core::Not),
        Op::Shl => Instruction::Core(Core::ShiftLeftLogical),
        Op::Shr if ty.is_signed() => Instruction::Core(Core::ShiftRightArithmetic),
        Op::Shr => Instruction::Core(Core::ShiftRightLogical),
        Op::PopCount => Instruction::Core(Core::BitCount),
        Op::Fma => Instruction::Glsl(Glsl::Fma),
        Op::Sqrt => Instruction::Glsl(Glsl::Sqrt),
        Op::Floor => Instruction::Glsl(Glsl::Floor),
        Op::Ceil => Instruction::Glsl(Glsl::Ceil),
        Op::Trunc => Instruction::Glsl(Glsl::Trunc),
        Op::RoundEven => Instruction::Glsl(Glsl::RoundEven),
        Op::Exp2 => Instruction::Glsl(Glsl::Exp2),
        Op::Log2 => Instruction::Glsl(Glsl::Log2),
        Op::Sin => Instruction::Glsl(Glsl::Sin),
        Op::Cos => Instruction::Glsl(Glsl::Cos),
        Op::Eq => core([Core::FOrdEqual, Core::IEqual, Core::IEqual]),
        Op::Ne => core([Core::FUnordNotEqual, Core::INotEqual, Core::INotEqual]),
        Op::Lt => core([Core::FOrdLessThan, Core::SLessThan, Core::ULessThan]),
        Op::Le => core([Core::FOrdLessThanEqual, Core::SLessThanEqual, Core::ULessThanEqual]),
        Op::Gt => core([Core::FOrdGreaterThan, Core::SGreaterThan, Core::UGreaterThan]),
        Op::Ge => core([Core::FOrdGreaterThanEqual, Core::SGreaterThanEqual, Core::UGreaterThanEqual]),
        Op::Select => Instruction::Core(Core::Select),
        Op::Convert(to) if to.is_float() => core([Core::FConvert, Core::ConvertSToF, Core::ConvertUToF]),
        Op::Convert(to) if to.is_signed() => core([Core::ConvertFToS, Core::SConvert, Core::UConvert]),
        Op::Convert(_) => core([Core::ConvertFToU, Core::SConvert, Core::UConvert]),
        Op::Bitcast(_) => Instruction::Core(Core::Bitcast),
        _ => return None,
    })
}
