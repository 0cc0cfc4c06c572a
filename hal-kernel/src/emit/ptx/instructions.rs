//! The PTX for each operation.

use crate::ir::{Atomic, Cell, Op, Type, Value};

/// A type's suffix.
pub(super) fn suffix(ty: Type) -> &'static str {
    ["pred", "s32", "u32", "s64", "u64", "f32", "f64"][ty as usize]
}

/// The suffix of the untyped bits that hold a type.
pub(super) fn bits_suffix(ty: Type) -> &'static str {
    ["pred", "b32", "b32", "b64", "b64", "b32", "b64"][ty as usize]
}

pub(super) fn cell_suffix(cell: Cell) -> &'static str {
    match cell {
        Cell::U8 => "u8",
        Cell::I8 => "s8",
        Cell::U16 => "u16",
        Cell::I16 => "s16",
        Cell::U32x2 => "v2.u32",
        Cell::U32x4 => "v4.u32",
        _ => suffix(cell.ty()),
    }
}

pub(super) fn atomic_suffix(atomic: Atomic, ty: Type) -> String {
    let (name, ty) = match atomic {
        Atomic::Add => ("add", suffix(ty)),
        Atomic::Min => ("min", suffix(ty)),
        Atomic::Max => ("max", suffix(ty)),
        Atomic::And => ("and", "b32"),
        Atomic::Or => ("or", "b32"),
        Atomic::Exchange => ("exch", "b32"),
        Atomic::CompareExchange => ("cas", "b32"),
    };
    format!("{name}.{ty}")
}

/// An operation's instructions, with `%0` for the result and `%1` onward for the operands.
///
/// Only the last one names the result, which inside OpenCL C may share a register with an operand.
pub(in crate::emit) fn template(op: Op, operands: &[Value]) -> Option<String> {
    use Op::*;
    let (ty, last) = (operands[0].ty(), operands[operands.len() - 1].ty());
    let (t, b, float) = (suffix(ty), bits_suffix(ty), ty.is_float());
    // An explicit rounding mode is also what forbids the assembler to fuse.
    let rn = if float { ".rn" } else { "" };
    let dot = || format!("{t}.{}", suffix(operands[1].ty()));
    let pair = if ty.is_signed() { "s16x2" } else { "u16x2" };
    let mnemonic = match op {
        Add => format!("add{rn}.{t}"),
        Sub => format!("sub{rn}.{t}"),
        Mul if float => format!("mul.rn.{t}"),
        Mul => format!("mul.lo.{t}"),
        Div => format!("div{rn}.{t}"),
        Rem => return None,
        Min => format!("min.{t}"),
        Max => format!("max.{t}"),
        Neg if float => format!("neg.{t}"),
        Neg => format!("neg.s{}", ty.bits()),
        Abs => format!("abs.{t}"),
        MulHigh => format!("mul.hi.{t}"),
        MulWide => format!("mul.wide.{t}"),
        And => format!("and.{b}"),
        Or => format!("or.{b}"),
        Xor => format!("xor.{b}"),
        Not => format!("not.{b}"),
        Shl => format!("shl.{b}"),
        Shr => format!("shr.{t}"),
        LeadingZeros => format!("clz.{b}"),
        PopCount => format!("popc.{b}"),
        Fma => format!("fma.rn.{t}"),
        Sqrt => format!("sqrt.rn.{t}"),
        Floor => format!("cvt.rmi.{t}.{t}"),
        Ceil => format!("cvt.rpi.{t}.{t}"),
        Trunc => format!("cvt.rzi.{t}.{t}"),
        RoundEven => format!("cvt.rni.{t}.{t}"),
        Exp2 => "ex2.approx.f32".into(),
        Log2 => "lg2.approx.f32".into(),
        Sin => "sin.approx.f32".into(),
        Cos => "cos.approx.f32".into(),
        Eq => format!("setp.eq.{t}"),
        Ne if float => format!("setp.neu.{t}"),
        Ne => format!("setp.ne.{t}"),
        Lt => format!("setp.lt.{t}"),
        Le => format!("setp.le.{t}"),
        Gt => format!("setp.gt.{t}"),
        Ge => format!("setp.ge.{t}"),
        Select => return Some(format!("selp.{} %0, %2, %3, %1;", suffix(last))),
        Convert(to) => format!("cvt{}.{}.{t}", conversion_rounding(ty, to), suffix(to)),
        Bitcast(_) => format!("mov.{b}"),
        ToHalf => return Some("cvt.rn.f16.f32 %half, %1; cvt.u32.u16 %0, %half;".into()),
        FromHalf => return Some("cvt.u16.u32 %half, %1; cvt.f32.f16 %0, %half;".into()),
        Permute => "prmt.b32".into(),
        FunnelShift => "shf.r.wrap.b32".into(),
        Dot4 => format!("dp4a.{}", dot()),
        Dot2Low => format!("dp2a.lo.{}", dot()),
        Dot2High => format!("dp2a.hi.{}", dot()),
        // These take no constant, and a constant is always the second operand.
        PairMin => return Some(format!("{{ .reg .b32 t; mov.b32 t, %2; min.{pair} %0, %1, t; }}")),
        PairMax => return Some(format!("{{ .reg .b32 t; mov.b32 t, %2; max.{pair} %0, %1, t; }}")),
        BytePairMin | BytePairMax => return None,
        PackU8 => {
            let pack = "cvt.pack.sat.u8.s32.b32";
            return Some(format!("{{ .reg .b32 t; {pack} t, %4, %3, 0; {pack} %0, %2, %1, t; }}"));
        }
    };
    let sources: String = (1..=operands.len()).map(|number| format!(", %{number}")).collect();
    Some(format!("{mnemonic} %0{sources};"))
}

fn conversion_rounding(from: Type, to: Type) -> &'static str {
    match (from.is_float(), to.is_float()) {
        (true, false) => ".rzi",
        (_, true) if from != Type::F32 => ".rn",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Constant;

    #[test]
    fn the_result_is_written_after_all_operands_are_read() {
        for (op, count) in [(Op::PairMin, 2), (Op::PairMax, 2), (Op::PackU8, 4)] {
            let text = template(op, &vec![Value::Constant(Constant::from(1u32)); count]).unwrap();
            assert_eq!(text.split_once("%0").unwrap().1.matches(';').count(), 1, "{text}");
        }
    }
}
