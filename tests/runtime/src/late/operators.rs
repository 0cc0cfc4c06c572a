//! The device's own `add` and `convert_to`, for u8. Both go through scratch memory.

use umat_hal_api::ops::{add, convert_to};
use umat_hal_api::sdk::Call;
use umat_hal_api::{DType, Error, Result, TensorDesc};

use super::memory::Memory;

/// `sat(sum of the inputs * alpha + beta)`.
#[derive(Clone, Copy)]
pub(super) struct Formula {
    alpha: f32,
    beta: f32,
}

impl Formula {
    /// The formula for a call, and the scratch bytes that it needs.
    pub(super) fn new(call: &Call<'_>) -> Result<(Self, u64)> {
        let is_add = call.is(&add::SPEC);
        call.with_request(if is_add { &add::SPEC } else { &convert_to::SPEC }, |request| {
            let mut tensors = request.inputs.iter().flatten().chain(request.outputs);
            if !tensors.all(|tensor| tensor.dtype() == DType::U8)
                || is_add && (request.inputs[1].is_none() || request.inputs[2].is_some())
            {
                return Err(Error::unsupported("it takes only u8 tensors, and no mask"));
            }
            let number = |name, default| request.attributes.float(name).unwrap_or(default) as f32;
            Ok((Self { alpha: number("alpha", 1.0), beta: number("beta", 0.0) }, request.outputs[0].elements()))
        })
    }

    /// # Safety
    /// Nothing else uses the output and the scratch memory, or writes the inputs.
    pub(super) unsafe fn run(self, inputs: &[(Memory, TensorDesc)], output: &(Memory, TensorDesc), scratch: &Memory) {
        let element = |(memory, desc): &(Memory, TensorDesc), index: u64| {
            let step = |(offset, rest): (u64, u64), axis: umat_hal_api::Axis| {
                (offset.wrapping_add_signed((rest % axis.size) as i64 * axis.stride), rest / axis.size)
            };
            memory.at(desc.axes().rev().fold((desc.offset(), index), step).0, 1)
        };
        // SAFETY: the caller's promise; `at` checks each address.
        unsafe {
            for index in 0..output.1.elements() {
                let sum: f32 = inputs.iter().map(|input| f32::from(*element(input, index))).sum();
                *scratch.at(index, 1) = sum.mul_add(self.alpha, self.beta).round_ties_even() as u8;
            }
            (0..output.1.elements()).for_each(|index| *element(output, index) = *scratch.at(index, 1));
        }
    }
}
