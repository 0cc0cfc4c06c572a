//! Arithmetic on two [operands](super::elementwise) of any types.
//!
//! Both are converted to the type [`Params::work`], combined in it, and converted to the output by `sat`. The work type
//! is f64 if any input is. Otherwise, for sums, differences, `min` and `max`:
//!
//! | Operands | Work |
//! |---|---|
//! | Any f16 or f32 input | f32 |
//! | Integer inputs, with a scalar that is not whole | f32; f64 for an f64 output, or from i32 in `min` and `max` |
//! | Integers that could overflow: a scalar beyond ±2³⁰, or an i32 input with a float output | f64 |
//! | Other integers | i32, saturating |
//!
//! And for products, quotients and weighted sums:
//!
//! | Operands | Work |
//! |---|---|
//! | Any i32 input | f64 |
//! | An integer input times or over a scalar | f64, unless f32 is sure to give the same |
//! | The plain product of 16-bit integers, as i32 or f64 | f64 |
//! | Others | f32 |

use super::elementwise::{Operands, SCALAR, TWO_INPUTS_AND_MASK, finite, two_operands};
use super::members::members;
use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request};
use crate::{DType, Result, TensorDesc, abi};

members! {
    /// `dst = sat(src1 + src2)`.
    add = UMAT_HAL_OP_ADD, "Adds two tensors, or a tensor and a scalar, saturating.";
    /// `dst = sat(src1 - src2)`.
    subtract = UMAT_HAL_OP_SUBTRACT, "Subtracts src2 from src1, saturating. Either may be a scalar.";
    /// `dst = sat(|src1 - src2|)`.
    absdiff = UMAT_HAL_OP_ABSDIFF, "Gives the absolute difference of two tensors, or of a tensor and a scalar.";
    /// The lesser of `src1` and `src2`. Of a NaN and a number it is the number.
    min = UMAT_HAL_OP_MIN, "Gives the lesser of two tensors' elements, or of a tensor's and a scalar.";
    /// The greater of `src1` and `src2`. Of a NaN and a number it is the number.
    max = UMAT_HAL_OP_MAX, "Gives the greater of two tensors' elements, or of a tensor's and a scalar.";
    /// `dst = sat((scale · src1) · src2)`.
    multiply = UMAT_HAL_OP_MULTIPLY, "Multiplies two tensors, or a tensor and a scalar, saturating.",
        attributes: SCALED, cases: scaled_cases;
    /// `dst = sat((src1 · scale) / src2)`. If no input is of a float type, a divisor of 0 gives 0.
    divide = UMAT_HAL_OP_DIVIDE, "Divides src1 by src2, rounding and saturating. Either may be a scalar.",
        attributes: SCALED, cases: scaled_cases;
    /// `dst = sat(fma(src1, alpha, fma(src2, beta, gamma)))`.
    add_weighted = UMAT_HAL_OP_ADD_WEIGHTED, "Gives src1 * alpha + src2 * beta + gamma, saturating.",
        attributes: WEIGHTED, cases: weighted_cases;
}

const DTYPE: AttributeSpec =
    AttributeSpec::new("dtype", AttributeKind::DType, "The output's type; by default, that of the inputs.").optional();

const SCALED: &[AttributeSpec] =
    &[SCALAR, DTYPE, AttributeSpec::new("scale", AttributeKind::Float, "A further factor.").default_float(1.0)];

const WEIGHTED: &[AttributeSpec] = &[
    SCALAR,
    DTYPE,
    AttributeSpec::new("alpha", AttributeKind::Float, "The weight of src1."),
    AttributeSpec::new("beta", AttributeKind::Float, "The weight of src2."),
    AttributeSpec::new("gamma", AttributeKind::Float, "Added to the sum.").default_float(0.0),
];

const fn shared(spec: OperatorSpec) -> OperatorSpec {
    spec.inputs(TWO_INPUTS_AND_MASK).attributes(&[SCALAR, DTYPE]).cases(cases)
}

/// What is done to two elements. Each member's module gives the formula.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Operation {
    Add,
    Subtract,
    AbsDiff,
    Min,
    Max,
    Multiply { scale: f64 },
    Divide { scale: f64, is_zero_by_zero: bool },
    AddWeighted { alpha: f64, beta: f64, gamma: f64 },
}

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// What is read.
    pub operands: Operands,
    /// What is done.
    pub operation: Operation,
    /// The type in which the operands are combined: i32, f32 or f64.
    pub work: DType,
    /// The output's type.
    pub dtype: DType,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let operands = Operands::two(attributes, inputs)?;
        let dtype = attributes.dtype("dtype");
        let dtype = dtype.map_or_else(|| operands.common_dtype("so dtype must name the output's type"), Ok)?;
        let number = |name| finite(attributes, name);
        let operation = match attributes.spec().id {
            abi::UMAT_HAL_OP_ADD => Operation::Add,
            abi::UMAT_HAL_OP_SUBTRACT => Operation::Subtract,
            abi::UMAT_HAL_OP_ABSDIFF => Operation::AbsDiff,
            abi::UMAT_HAL_OP_MIN => Operation::Min,
            abi::UMAT_HAL_OP_MAX => Operation::Max,
            abi::UMAT_HAL_OP_MULTIPLY => Operation::Multiply { scale: number("scale")? },
            abi::UMAT_HAL_OP_DIVIDE => {
                Operation::Divide { scale: number("scale")?, is_zero_by_zero: !operands.dtypes().any(DType::is_float) }
            }
            _ => Operation::AddWeighted { alpha: number("alpha")?, beta: number("beta")?, gamma: number("gamma")? },
        };
        Ok(Self { work: work_type(operation, &operands, dtype), operands, operation, dtype })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let params = Params::check(attributes, inputs)?;
    params.operands.output(params.dtype)
}

fn work_type(operation: Operation, operands: &Operands, output: DType) -> DType {
    let has = |wanted| operands.dtypes().any(|dtype| dtype == wanted);
    let (has_float, numbers) = (operands.dtypes().any(DType::is_float), operands.numbers());
    let has_bytes_only = operands.dtypes().all(|dtype| dtype.size() == 1);
    let is_double = match operation {
        _ if has(DType::F64) => true,
        Operation::Multiply { .. } | Operation::Divide { .. } | Operation::AddWeighted { .. } if has(DType::I32) => {
            true
        }
        Operation::AddWeighted { .. } => false,
        _ if has_float => false,
        Operation::Multiply { scale } | Operation::Divide { scale, .. } if !numbers.is_empty() => {
            // Such a product fits an f32's 24 bits, and such a quotient is never that close to a tie without being one.
            let is_short = |number: &f64| number.abs() <= 256.0 && (number * 256.0).fract() == 0.0;
            !(has_bytes_only && scale == 1.0 && output != DType::F64 && numbers.iter().all(is_short))
        }
        Operation::Multiply { scale } => scale == 1.0 && !has_bytes_only && matches!(output, DType::I32 | DType::F64),
        Operation::Divide { .. } => false,
        _ if numbers.iter().any(|number| number.fract() != 0.0) => {
            output == DType::F64 || (has(DType::I32) && matches!(operation, Operation::Min | Operation::Max))
        }
        _ if numbers.iter().any(|number| number.abs() > f64::from(1 << 30)) => true,
        _ if has(DType::I32) && output.is_float() => true,
        _ => return DType::I32,
    };
    if is_double { DType::F64 } else { DType::F32 }
}

fn cases(case: &mut Case<'_>) {
    let src = two_operands(case, &[DType::U8, DType::I16, DType::F32]);
    case.mask("mask", &src);
    case.each("dtype");
}

fn scaled_cases(case: &mut Case<'_>) {
    cases(case);
    case.attribute("scale", &["", "0.00392156862745098", "-3"]);
}

fn weighted_cases(case: &mut Case<'_>) {
    cases(case);
    case.attribute("alpha", &["0.7", "-1.5"]);
    case.attribute("beta", &["0.3", "2"]);
    case.attribute("gamma", &["", "-20.5"]);
}
