//! Functions of real numbers, [element by element](super::elementwise).
//!
//! They are computed in f64 for f64 and i32 inputs, and otherwise in f32. `exp` and `log` are spelled out in plain
//! arithmetic, so that every device gives the same bits. Both are within two units in the last place.

use super::elementwise::{Operands, finite};
use super::members::members;
use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, Request};
use crate::{DType, Error, Result, TensorDesc, abi};

members! {
    /// The correctly rounded square root.
    sqrt = UMAT_HAL_OP_SQRT, "Gives the square root of each float.";
    /// With `k = rne(x·log₂e)` and `r = (x - k·LN_2[0]) - k·LN_2[1]`, `dst = (1 + (r + (r·r)·P(r)))·2ᵏ`, where `P` is
    /// [`Series::exp`].
    exp = UMAT_HAL_OP_EXP, "Raises e to the power of each float.";
    /// With `x = (1 + f)·2ᵏ` and `1 + f` in `√½..√2`, `s = f / (2 + f)` and `z = s·s`,
    /// `dst = k·LN_2[0] + (f - (s·(f - z·P(z)) - k·LN_2[1]))`, where `P` is [`Series::log`].
    /// Zero gives -∞, and a negative number NaN.
    log = UMAT_HAL_OP_LOG, "Gives the natural logarithm of each float.";
    /// `dst = sat(srcᵖᵒʷᵉʳ)` for any type, by the formula that [`Function`] names.
    pow = UMAT_HAL_OP_POW, "Raises each element to a power, saturating.",
        attributes: &[AttributeSpec::new("power", AttributeKind::Float, "The exponent.")], cases: pow_cases;
    /// `dst = sqrt(fma(x, x, y·y))`.
    magnitude = UMAT_HAL_OP_MAGNITUDE, "Gives the length of each vector (x, y) of floats.",
        inputs: &[InputSpec::required("x"), InputSpec::required("y")], cases: magnitude_cases;
}

const FLOATS: &[DType] = &[DType::F32, DType::F64, DType::F16];

const fn shared(spec: OperatorSpec) -> OperatorSpec {
    spec.cases(|case| {
        case.array("src", FLOATS);
    })
}

fn pow_cases(case: &mut Case<'_>) {
    case.array("src", DType::ALL);
    case.attribute("power", &["2", "0.5", "2.2", "0", "7", "-3", "-0.4"]);
}

fn magnitude_cases(case: &mut Case<'_>) {
    let x = case.array("x", FLOATS);
    case.like("y", &x, x.dtype());
}

/// The natural logarithm of 2, as a part whose product with any exponent is exact, and the rest.
pub const LN_2: [f64; 2] = [0.693_359_375, -2.121_944_400_546_905_8e-4];

/// The polynomials of one precision. They are evaluated by Horner's rule, and list the highest power first.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Series {
    /// `1/n!`, down to n = 2.
    pub exp: &'static [f64],
    /// `2/n` for odd n, down to 3.
    pub log: &'static [f64],
    /// `exp` first clamps its argument to plus or minus this, which lies beyond overflow and underflow.
    pub exp_limit: f64,
}

impl Series {
    /// For f64.
    pub const DOUBLE: Self = Self {
        exp: &[
            1.0 / 6227020800.0,
            1.0 / 479001600.0,
            1.0 / 39916800.0,
            1.0 / 3628800.0,
            1.0 / 362880.0,
            1.0 / 40320.0,
            1.0 / 5040.0,
            1.0 / 720.0,
            1.0 / 120.0,
            1.0 / 24.0,
            1.0 / 6.0,
            1.0 / 2.0,
        ],
        log: &[2. / 21., 2. / 19., 2. / 17., 2. / 15., 2. / 13., 2. / 11., 2. / 9., 2. / 7., 2. / 5., 2. / 3.],
        exp_limit: 750.0,
    };

    /// For f32.
    pub const SINGLE: Self =
        Self { exp: Self::DOUBLE.exp.split_at(6).1, log: Self::DOUBLE.log.split_at(6).1, exp_limit: 105.0 };
}

/// What is computed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Function {
    /// `sqrt`, and `pow` to 0.5.
    Sqrt,
    /// `exp`.
    Exp,
    /// `log`.
    Log,
    /// From 1, the product of `x`, `x²`, `x⁴`… for each bit of the power's magnitude, the lowest first. For a negative
    /// power, 1 is then divided by it.
    WholePower(i32),
    /// `exp(power·log(x))`.
    Power(f64),
    /// `magnitude`.
    Magnitude,
}

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// What is read.
    pub operands: Operands,
    /// What is computed.
    pub function: Function,
    /// The type that it is computed in: f32 or f64.
    pub work: DType,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let id = attributes.spec().id;
        let function = match id {
            abi::UMAT_HAL_OP_SQRT => Function::Sqrt,
            abi::UMAT_HAL_OP_EXP => Function::Exp,
            abi::UMAT_HAL_OP_LOG => Function::Log,
            abi::UMAT_HAL_OP_MAGNITUDE => Function::Magnitude,
            _ => match finite(attributes, "power")? {
                0.5 => Function::Sqrt,
                power if power.abs() > i32::MAX.into() => {
                    return Err(Error::invalid(format!("power must be within ±{}, got {power}", i32::MAX)));
                }
                power if power.fract() == 0.0 => Function::WholePower(power as i32),
                power => Function::Power(power),
            },
        };
        let operands = if inputs.len() == 2 { Operands::two } else { Operands::one }(attributes, inputs)?;
        let dtype = operands.common_dtype("but must have one type")?;
        if !dtype.is_float() && id != abi::UMAT_HAL_OP_POW {
            return Err(Error::invalid(format!("it takes f16, f32 or f64, got {dtype}; convert_to changes the type")));
        }
        let work = if matches!(dtype, DType::F64 | DType::I32) { DType::F64 } else { DType::F32 };
        Ok(Self { operands, function, work })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Ok(Params::check(attributes, inputs)?.operands.form.into())
}
