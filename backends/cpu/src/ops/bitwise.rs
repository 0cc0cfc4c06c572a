use std::ops::{BitAnd, BitOr, BitXor, Not};

use umat_hal_api::Result;
use umat_hal_api::ops::bitwise::{Logic, Params};
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::elementwise::Loop;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let Params { operands, logic, .. } = Params::new(request)?;
    let on_bytes = match logic {
        Logic::And => Loop::binary::<u8, u8>(level, u8::bitand),
        Logic::Or => Loop::binary::<u8, u8>(level, u8::bitor),
        Logic::Xor => Loop::binary::<u8, u8>(level, u8::bitxor),
        Logic::Not => Loop::unary::<u8, u8>(level, u8::not),
    };
    on_bytes.on_bits_of(request.outputs[0].dtype()).kernel(level, request, &operands)
}
