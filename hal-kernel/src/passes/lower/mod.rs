//! Replaces what a device lacks, or gets wrong, with plain arithmetic.
//!
//! Emitters therefore translate each remaining operation to one instruction, without guards.

mod cells;
mod guards;
mod packed;
mod soft_float;
mod through_f64;
mod wide;

use umat_hal_api::{DeviceInfo, Features, KernelFormat};

use super::term::Term;
use crate::ir::{Kernel, Memory, Op, Type};

pub(super) use cells::{load, store};

/// What lowering needs to know of a device.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub format: KernelFormat,
    pub version: u32,
    features: Features,
    /// Where the scalars are, if they are too long to pass inline.
    pub scalar_buffer: Option<Memory>,
}

impl Target {
    pub fn new(kernel: &Kernel, device: &DeviceInfo) -> Self {
        let spills = kernel.scalar_bytes > device.inline_scalar_bytes;
        Self {
            format: device.kernel_format,
            version: device.kernel_version,
            features: device.features,
            scalar_buffer: spills.then_some(Memory::Buffer(kernel.buffer_count)),
        }
    }

    pub fn has(self, feature: Features) -> bool {
        self.features.contains(feature)
    }

    /// Whether an operation on a first operand of type `ty` is written as a PTX instruction inside OpenCL C.
    pub fn inlines_ptx(self, op: Op, ty: Type) -> bool {
        let worthwhile = match op {
            Op::Permute | Op::FunnelShift | Op::Dot4 | Op::Dot2Low | Op::Dot2High => true,
            Op::Min | Op::Max | Op::Convert(Type::I32 | Type::U32) => ty == Type::F32,
            Op::PairMin | Op::PairMax | Op::PackU8 => self.has(Features::PAIRS),
            _ => false,
        };
        worthwhile && self.format == KernelFormat::OpenClC && self.has(Features::INLINE_PTX)
    }

    fn is_ptx_from(self, sm: u32) -> bool {
        self.format == KernelFormat::Ptx && self.version >= sm
    }

    /// Whether the device rounds a fused multiply-add, a division or a square root correctly.
    fn is_exact(self, op: Op, ty: Type) -> bool {
        match (op, ty) {
            // Only Vulkan allows errors in double precision.
            (_, Type::F64) if self.format != KernelFormat::SpirV => true,
            (Op::Fma, _) => self.has(Features::EXACT_FMA),
            (Op::Div, Type::F32) => self.has(Features::EXACT_DIVIDE),
            (Op::Sqrt, Type::F32) => self.has(Features::EXACT_SQRT),
            _ => false,
        }
    }
}

/// What stands for an operation on the target, or `None` if it can stay.
pub(super) fn operation<'a>(target: Target, op: Op, operands: &[Term<'a>]) -> Option<Term<'a>> {
    use Op::*;
    let ty = operands[0].ty();
    let (ptx, spirv) = (target.format == KernelFormat::Ptx, target.format == KernelFormat::SpirV);
    if let (PackU8, Type::F32, &[a, b, c, d]) = (op, ty, operands) {
        return Some(packed::pack_floats([a, b, c, d], target.is_ptx_from(75) || target.inlines_ptx(op, ty)));
    }
    if target.inlines_ptx(op, ty) && op != Permute {
        return None;
    }
    Some(match (op, operands) {
        (Eq, &[a, b]) if ty == Type::Bool => !(a ^ b),
        (Ne, &[a, b]) if ty == Type::Bool => a ^ b,
        (Select, &[condition, a, b]) if a.ty() == Type::Bool => (condition & a) | (!condition & b),

        (Shl | Shr, &[a, count]) => guards::shift(op, a, count),
        (Div, &[a, b]) if ty.is_integer() => guards::divide(a, b),
        (Or, &[a, b]) if spirv && ty.is_word() => packed::or(a, b),
        (Rem, &[a, b]) => a - a / b * b,
        (Min | Max, &[a, b]) if ty.is_float() && !ptx => guards::min_max(op, a, b)?,
        (Convert(to), &[a]) if ty.is_float() && to.is_integer() => guards::float_to_integer(a, to, ptx),
        (Floor | Ceil | Trunc | RoundEven, &[a]) if spirv && ty == Type::F64 => guards::round(op, a),
        // Vulkan promises neither the rounding nor the denormals of its own conversions.
        (ToHalf, &[a]) if spirv => cells::narrow_to_half(a),
        (FromHalf, &[a]) if spirv => cells::widen_half(a),
        (Abs, &[a]) if ty.is_integer() && !ptx => a.max(-a),

        (Fma | Div | Sqrt, _) if target.is_exact(op, ty) => return None,
        (Fma | Div | Sqrt, _) if ty == Type::F32 && target.has(Features::F64) && target.has(Features::I64) => {
            through_f64::compute(op, operands)?
        }
        (Fma, &[a, b, c]) => soft_float::fma(a, b, c),
        (Div, &[a, b]) => soft_float::divide(a, b),
        (Sqrt, &[a]) => soft_float::sqrt(a),

        (MulWide, &[a, b]) if !ptx => wide::multiply(a, b),
        (MulHigh, &[a, b]) if spirv && ty.bits() == 64 => wide::multiply_high(a, b),
        (LeadingZeros, &[a]) if spirv && ty.bits() == 64 => wide::leading_zeros(a),
        (PopCount, &[a]) if spirv && ty.bits() == 64 => wide::pop_count(a),

        // PTX gives a meaning of its own to each selector's fourth bit.
        (Permute, &[low, high, selector]) if ptx || target.inlines_ptx(op, ty) => {
            low.editor.native(op, &[low, high, selector & 0x7777])
        }
        (And, &[a, mask]) if target.is_ptx_from(75) && ty.is_word() => packed::lowest_byte(a, mask)?,
        (Permute, &[low, high, selector]) => packed::permute(low, high, selector),
        (FunnelShift, &[low, high, count]) if spirv && target.has(Features::I64) => {
            wide::funnel_shift(low, high, count)
        }
        (FunnelShift, &[low, high, count]) if !ptx => packed::funnel_shift(low, high, count),
        (Dot4, _) if spirv && target.has(Features::DOT_PRODUCT) => return None,
        (Dot4 | Dot2Low | Dot2High, &[a, b, c]) if !target.is_ptx_from(61) => packed::dot(op, a, b, c),
        // As floats, such halves are denormal, and in the same order.
        (BytePairMin | BytePairMax, _) if spirv && target.has(Features::HALF_PAIRS) => return None,
        (BytePairMin, &[a, b]) => a.binary(PairMin, b),
        (BytePairMax, &[a, b]) => a.binary(PairMax, b),
        (PairMin | PairMax, &[a, b]) if !target.is_ptx_from(90) => packed::pairwise(op, a, b),
        (PackU8, &[a, b, c, d]) if !target.is_ptx_from(75) => packed::pack_u8([a, b, c, d]),
        _ => return None,
    })
}
