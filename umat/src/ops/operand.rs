use crate::UMat;
use crate::spec::Value;

/// One side of an operation such as [`add`](crate::add): a `&UMat`, one number for all channels, or an array with a number
/// for each. Two `UMat`s have one shape, of any rank, and at least one side is a `UMat`.
#[derive(Clone, Debug)]
pub struct Operand<'a> {
    pub(super) mat: Option<&'a UMat>,
    pub(super) scalar: Value,
}

impl<'a> From<&'a UMat> for Operand<'a> {
    fn from(mat: &'a UMat) -> Self {
        Self { mat: Some(mat), scalar: Value::ABSENT }
    }
}

impl From<&[f64]> for Operand<'_> {
    fn from(numbers: &[f64]) -> Self {
        Self { mat: None, scalar: numbers.into() }
    }
}

impl<const N: usize> From<[f64; N]> for Operand<'_> {
    fn from(numbers: [f64; N]) -> Self {
        numbers[..].into()
    }
}

impl From<f64> for Operand<'_> {
    fn from(number: f64) -> Self {
        [number].into()
    }
}

impl From<i32> for Operand<'_> {
    fn from(number: i32) -> Self {
        f64::from(number).into()
    }
}
