//! Copies the bits of a tensor of any rank, where its [mask](super::elementwise) is not zero.

use super::bitwise::one_operand;
use super::elementwise::{ONE_INPUT_AND_MASK, Operands};
use crate::abi::UMAT_HAL_OP_COPY_TO;
use crate::spec::{Attributes, OperatorSpec, Outputs, Request};
use crate::{Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.copy_to", "Copies the elements that a mask selects.", &infer)
        .id(UMAT_HAL_OP_COPY_TO)
        .inputs(ONE_INPUT_AND_MASK)
        .cases(one_operand);

/// What a validated call reads.
pub fn operands(request: &Request<'_>) -> Result<Operands> {
    Operands::one(request.attributes, request.inputs)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Ok(Operands::one(attributes, inputs)?.form.into())
}
