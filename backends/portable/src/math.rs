//! Roots, exponentials, logarithms and powers: members of the [`elementwise`](crate::elementwise) family.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use umat_hal_api::ops::math::{Function, LN_2, Params, Series};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Error, Result};
use umat_hal_kernel::access::{Format, PixelOp, Run};
use umat_hal_kernel::{Argument, F32, F64, Float, I32, Integer, Plan, U32, Val, kernel};

use crate::elementwise::{Walk, constants, pairs};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let params = Params::new(request)?;
    Walk::numbers(request, &params.operands, params.work).plan(Math::new(&params)?, device)
}

/// A function of each element, or of each pair.
#[derive(Argument, Clone, Debug)]
pub struct Math {
    formula: Formula,
    work: DType,
}

#[derive(Argument, Clone, Debug)]
enum Formula {
    Sqrt,
    Exp,
    Log,
    WholePower { magnitude: U32, is_negative: bool },
    Power(Run),
    Magnitude,
}

impl Math {
    /// The function that a call asks for.
    pub fn new(&Params { function, work, .. }: &Params) -> Result<Self> {
        let formula = match function {
            Function::Sqrt => Formula::Sqrt,
            Function::Exp => Formula::Exp,
            Function::Log => Formula::Log,
            Function::WholePower(power) => {
                Formula::WholePower { magnitude: power.unsigned_abs().into(), is_negative: power < 0 }
            }
            Function::Power(power) => Formula::Power(constants(work, &[power])),
            Function::Magnitude => Formula::Magnitude,
            other => return Err(Error::unsupported(format!("there is no portable kernel for {other:?}"))),
        };
        Ok(Self { formula, work })
    }

    fn evaluate<T: Real>(&self, inputs: &[Run]) -> Run {
        let each = |function: &dyn Fn(Val<T>) -> Val<T>| inputs[0].values().into_iter().map(function).collect();
        let values: Vec<Val<T>> = match &self.formula {
            Formula::Sqrt => each(&Val::sqrt),
            Formula::Exp => each(&exp),
            Formula::Log => each(&log),
            Formula::WholePower { magnitude, is_negative } => {
                let invert = |product| if *is_negative { number::<T>(1.0) / product } else { product };
                raise(inputs[0].values(), *magnitude).into_iter().map(invert).collect()
            }
            Formula::Power(power) => each(&|x| exp(power.values::<T>()[0] * log(x))),
            Formula::Magnitude => pairs(inputs, |x: Val<T>, y| x.mul_add(x, y * y).sqrt()),
        };
        Run::from_values(inputs[0].format(), &values)
    }
}

impl PixelOp for Math {
    fn format(&self, inputs: &[Format]) -> Format {
        inputs[0]
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        if self.work == DType::F64 { self.evaluate::<f64>(inputs) } else { self.evaluate::<f32>(inputs) }
    }
}

/// A float type, and how its bits are laid out.
trait Real: Float {
    type Signed: Integer;
    const FRACTION_BITS: u32;
    const BIAS: i32;
    const SERIES: Series;

    fn bits(x: Val<Self>) -> Val<Self::Signed>;
    fn with_bits(bits: Val<Self::Signed>) -> Val<Self>;
}

macro_rules! reals {
    ($($host:ty, $traced:ty, $signed:ty, $series:expr;)*) => {$(
        impl Real for $host {
            type Signed = $signed;
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;
            const BIAS: i32 = Self::MAX_EXP - 1;
            const SERIES: Series = $series;

            fn bits(x: $traced) -> Val<$signed> {
                x.to_bits().cast()
            }

            fn with_bits(bits: Val<$signed>) -> $traced {
                <$traced>::from_bits(bits.cast())
            }
        }
    )*};
}

reals! {
    f32, F32, i32, Series::SINGLE;
    f64, F64, i64, Series::DOUBLE;
}

fn number<T: Real>(value: f64) -> Val<T> {
    F64::new(value).cast()
}

fn polynomial<T: Real>(coefficients: &[f64], x: Val<T>) -> Val<T> {
    coefficients.iter().map(|&value| number(value)).reduce(|sum, next| sum * x + next).unwrap_or_default()
}

fn exp<T: Real>(argument: Val<T>) -> Val<T> {
    let x = argument.clamp(number::<T>(-T::SERIES.exp_limit), number::<T>(T::SERIES.exp_limit));
    let k = (x * number::<T>(LOG2_E)).round_ties_even();
    let r = (x - k * number::<T>(LN_2[0])) - k * number::<T>(LN_2[1]);
    let near_one = number::<T>(1.0) + (r + r * r * polynomial(T::SERIES.exp, r));
    // Each half of the exponent is that of a normal number.
    let power = |exponent: I32| T::with_bits((exponent + T::BIAS).cast::<T::Signed>() << T::FRACTION_BITS);
    let exponent = k.cast::<i32>();
    argument.is_nan().select(argument, near_one * power(exponent >> 1) * power(exponent - (exponent >> 1)))
}

/// It tests bits, not values, so that a device that takes denormals for zero gives the same.
#[kernel]
fn log<T: Real>(x: Val<T>) -> Val<T> {
    let (bits, zero, infinity) = (T::bits(x), Val::<T::Signed>::default(), T::bits(number(f64::INFINITY)));
    let is_denormal = (bits >> T::FRACTION_BITS) == zero;
    let normal: Val<T::Signed> = is_denormal.select(T::bits(bits.cast()), bits);
    let raised: I32 = is_denormal.select(T::BIAS - 1 + T::FRACTION_BITS as i32, 0);
    let exponent = (normal - T::bits(number(FRAC_1_SQRT_2))) >> T::FRACTION_BITS;
    let k: Val<T> = (exponent.cast::<i32>() - raised).cast();
    let f = T::with_bits(normal - (exponent << T::FRACTION_BITS)) - number::<T>(1.0);
    let s = f / (number::<T>(2.0) + f);
    let tail = s * (f - s * s * polynomial(T::SERIES.log, s * s)) - k * number::<T>(LN_2[1]);
    let unless_zero: Val<T::Signed> = (bits == infinity).select(infinity, T::bits(number(f64::NAN)));
    let special: Val<T::Signed> = ((bits << 1) == zero).select(T::bits(number(f64::NEG_INFINITY)), unless_zero);
    ((bits > zero) & (bits < infinity)).select(k * number::<T>(LN_2[0]) + (f - tail), T::with_bits(special))
}

#[kernel]
fn raise<T: Real>(mut squares: Vec<Val<T>>, mut rest: U32) -> Vec<Val<T>> {
    let mut products = vec![number::<T>(1.0); squares.len()];
    while rest != 0 {
        let is_odd = (rest & 1) == 1;
        let next: Vec<Val<T>> =
            products.iter().zip(&squares).map(|(&old, &square)| is_odd.select(old * square, old)).collect();
        let squared: Vec<Val<T>> = squares.iter().map(|&square| square * square).collect();
        products = next;
        squares = squared;
        rest >>= 1;
    }
    products
}
