//! Logic on the bits of [operands](super::elementwise) of one type. A scalar is first converted to that type by `sat`.

use super::elementwise::{ONE_INPUT_AND_MASK, Operands, SCALAR, TWO_INPUTS_AND_MASK, two_operands};
use super::members::members;
use crate::spec::case::Case;
use crate::spec::{Attributes, OperatorSpec, Outputs, Request};
use crate::{DType, Result, TensorDesc, abi};

members! {
    /// `dst = src1 & src2`.
    bitwise_and = UMAT_HAL_OP_BITWISE_AND, "Keeps the bits that both operands have. Either may be a scalar.";
    /// `dst = src1 | src2`.
    bitwise_or = UMAT_HAL_OP_BITWISE_OR, "Sets the bits that either operand has. Either may be a scalar.";
    /// `dst = src1 ^ src2`.
    bitwise_xor = UMAT_HAL_OP_BITWISE_XOR, "Sets the bits in which two operands differ. Either may be a scalar.";
    /// `dst = !src`.
    bitwise_not = UMAT_HAL_OP_BITWISE_NOT, "Inverts every bit.",
        inputs: ONE_INPUT_AND_MASK, attributes: &[], cases: one_operand;
}

const fn shared(spec: OperatorSpec) -> OperatorSpec {
    spec.inputs(TWO_INPUTS_AND_MASK).attributes(&[SCALAR]).cases(|case| {
        let src = two_operands(case, &[]);
        case.mask("mask", &src);
    })
}

pub(super) fn one_operand(case: &mut Case<'_>) {
    let src = case.array("src", DType::ALL);
    case.mask("mask", &src);
}

/// What is done to the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Logic {
    And,
    Or,
    Xor,
    Not,
}

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// What is read.
    pub operands: Operands,
    /// What is done.
    pub logic: Logic,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let logic = match attributes.spec().id {
            abi::UMAT_HAL_OP_BITWISE_AND => Logic::And,
            abi::UMAT_HAL_OP_BITWISE_OR => Logic::Or,
            abi::UMAT_HAL_OP_BITWISE_XOR => Logic::Xor,
            _ => return Ok(Self { operands: Operands::one(attributes, inputs)?, logic: Logic::Not }),
        };
        Ok(Self { operands: Operands::two(attributes, inputs)?, logic })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let operands = Params::check(attributes, inputs)?.operands;
    operands.output(operands.common_dtype("but must have one type")?)
}
