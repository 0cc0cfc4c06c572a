//! The registers and cells that hold each element type, and conversion to it by OpenCV's rules.

use umat_hal_api::DType;

use crate::ir::{Cell, Op, Type};
use crate::language::trace::{Handle, compute};
use crate::{F32, I32, Order, U32, Val};

pub fn cell(dtype: DType) -> Cell {
    match dtype {
        DType::U8 => Cell::U8,
        DType::I8 => Cell::I8,
        DType::U16 => Cell::U16,
        DType::I16 => Cell::I16,
        DType::I32 => Cell::I32,
        DType::F16 => Cell::F16,
        DType::F32 => Cell::F32,
        DType::F64 => Cell::F64,
        other => unreachable!("{other} is not in DType::ALL"),
    }
}

/// Rounds to nearest with ties to even, and clamps to an `i32`. A NaN gives 0.
pub fn to_i32(value: Handle) -> I32 {
    let (low, high) = (i64::from(i32::MIN), i64::from(i32::MAX));
    match value.ty() {
        Type::F32 | Type::F64 => Val::of(compute(Op::RoundEven, &[value]).convert(Type::I32)),
        Type::U32 => U32::of(value).min(high as u32).cast(),
        Type::I64 => Val::<i64>::of(value).clamp(low, high).cast(),
        Type::U64 => Val::<u64>::of(value).min(high as u64).cast(),
        Type::I32 | Type::Bool => Val::of(value.convert(Type::I32)),
    }
}

/// The nearest value that `dtype` holds, in the register type of its cell.
pub fn saturate(value: Handle, dtype: DType) -> Handle {
    let cell = cell(dtype);
    let values = 1i64 << (8 * dtype.size().min(4));
    match (cell, cell.ty()) {
        (Cell::F16, _) => round_to_half(Val::of(value.convert(Type::F32))).handle,
        (Cell::I32, _) => to_i32(value).handle,
        (_, Type::U32) if value.ty() == Type::U32 => U32::of(value).min((values - 1) as u32).handle,
        (_, Type::U32) => to_i32(value).clamp(0, (values - 1) as i32).cast::<u32>().handle,
        (_, Type::I32) => to_i32(value).clamp((-values / 2) as i32, (values / 2 - 1) as i32).handle,
        (_, float) => value.convert(float),
    }
}

/// Rounds as storing an f16 does, so that a fused operator sees what it would have loaded.
fn round_to_half(value: F32) -> F32 {
    const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
    const OVERFLOW: f32 = 65520.0;
    let magnitude = value.abs();
    // Adding 2^13 times the leading bit pushes out the 13 bits that an f16 lacks.
    let leading = F32::from_bits(magnitude.to_bits() & 0x7f80_0000).max(SMALLEST_NORMAL);
    let shifter = leading * 8192.0;
    let rounded: F32 = magnitude.at_least(&OVERFLOW).select(f32::INFINITY, (magnitude + shifter) - shifter);
    F32::from_bits(rounded.to_bits() | (value.to_bits() & 0x8000_0000))
}
