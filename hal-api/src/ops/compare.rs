//! Compares two [operands](super::elementwise) of any types, giving u8: 255 where the comparison holds, and 0 elsewhere.
//!
//! Values are compared exactly, except that a scalar is rounded to f32 for an f16 or f32 input. Only `ne` holds of a NaN.

use super::choice::choice;
use super::elementwise::{Operands, SCALAR, TWO_INPUTS, two_operands};
use crate::abi::UMAT_HAL_OP_COMPARE;
use crate::spec::{AttributeSpec, Attributes, OperatorSpec, Outputs, Request};
use crate::{DType, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.compare", "Gives 255 where a comparison holds, and 0 elsewhere.", &infer)
        .id(UMAT_HAL_OP_COMPARE)
        .inputs(TWO_INPUTS)
        .attributes(&[SCALAR, AttributeSpec::new("comparison", Comparison::KIND, "How src1 must relate to src2.")])
        .cases(|case| {
            two_operands(case, &[DType::U8, DType::I32, DType::F32]);
            case.each("comparison");
        });

choice! {
    /// How one value relates to another. The values are those of OpenCV's `CMP_` constants.
    Comparison {
        /// `==`
        Equal = 0, "eq";
        /// `>`
        Greater = 1, "gt";
        /// `>=`
        GreaterOrEqual = 2, "ge";
        /// `<`
        Less = 3, "lt";
        /// `<=`
        LessOrEqual = 4, "le";
        /// `!=`
        NotEqual = 5, "ne";
    }
}

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// What is read. For 8-bit and 16-bit integers, the scalar is replaced by a whole number that gives the same results.
    pub operands: Operands,
    /// What must hold.
    pub comparison: Comparison,
    /// The type in which the operands are compared: i32, f32 or f64.
    pub work: DType,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let mut operands = Operands::two(request.attributes, request.inputs)?;
        let comparison = Comparison::read(request.attributes, "comparison")?;
        let has = |wanted| operands.dtypes().any(|dtype| dtype == wanted);
        let has_float = operands.dtypes().any(DType::is_float);
        let is_i32 = |&number: &f64| f64::from(number as i32) == number;
        let work = match has(DType::F64) || (has(DType::I32) && (has_float || !operands.numbers().iter().all(is_i32))) {
            true => DType::F64,
            false if has_float => DType::F32,
            false => DType::I32,
        };
        if work == DType::I32 && !has(DType::I32) {
            let is_second = operands.tensors[0].is_some();
            operands.scalar = operands.scalar.map(|scalar| scalar.map(|number| whole(number, comparison, is_second)));
        }
        Ok(Self { operands, comparison, work })
    }
}

/// A whole number that compares with every 16-bit integer as `number` does.
fn whole(number: f64, comparison: Comparison, is_second: bool) -> f64 {
    const BEYOND: f64 = 1e6;
    let holds_above = matches!(comparison, Comparison::Greater | Comparison::GreaterOrEqual) == is_second;
    let is_strict = matches!(comparison, Comparison::Greater | Comparison::Less);
    let whole = match comparison {
        Comparison::Equal | Comparison::NotEqual if number.fract() != 0.0 => BEYOND,
        _ if number.is_nan() => BEYOND * if holds_above { 1.0 } else { -1.0 },
        _ if holds_above == is_strict => number.floor(),
        _ => number.ceil(),
    };
    whole.clamp(-BEYOND, BEYOND)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Operands::two(attributes, inputs)?.output(DType::U8)
}
