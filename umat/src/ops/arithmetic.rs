//! The arguments of element-by-element arithmetic on two operands.

use crate::spec::{OperatorSpec, Value};
use crate::{Attributes, DType, Result, UMat};

/// One side of an operation such as [`add`](crate::add): a `&UMat`, one number, or an array with a number for each
/// channel. Two `UMat`s have one shape, of any rank, and at least one side is a `UMat`.
#[derive(Clone, Debug)]
pub struct Operand<'a> {
    mat: Option<&'a UMat>,
    scalar: Value,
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

/// The options of an operation such as [`add`](crate::add). A type alone serves as them too.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Arithmetic<'a> {
    dtype: Option<DType>,
    mask: Option<&'a UMat>,
}

impl<'a> Arithmetic<'a> {
    /// Every element, in the operands' type.
    pub const fn new() -> Self {
        Self { dtype: None, mask: None }
    }

    /// The result's type. It is needed if the operands' types differ.
    pub const fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Writes only where this u8 mask is not zero. The other elements keep their values, or in a new result are zero.
    ///
    /// It has the operands' shape, or their size and one channel.
    pub const fn mask(self, mask: &'a UMat) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// Hands `run` the attributes and inputs of a call.
    pub(super) fn call<T>(
        self,
        spec: &'static OperatorSpec,
        src1: Operand<'_>,
        src2: Operand<'_>,
        run: impl FnOnce(&Attributes, &[Option<&UMat>]) -> Result<T>,
    ) -> Result<T> {
        let mut attributes = Attributes::new(spec);
        for scalar in [src1.scalar, src2.scalar].into_iter().filter(|scalar| !scalar.is_absent()) {
            attributes.set("scalar", scalar)?;
        }
        if let Some(dtype) = self.dtype {
            attributes.set("dtype", dtype)?;
        }
        run(&attributes, &[src1.mat, src2.mat, self.mask])
    }
}

impl From<DType> for Arithmetic<'_> {
    fn from(dtype: DType) -> Self {
        Self::new().dtype(dtype)
    }
}

/// Declares the two functions of an operation.
macro_rules! functions {
    ($(#[$doc:meta])* $name:ident, $into:ident) => {
        $(#[$doc])*
        pub fn $name<'a>(
            src1: impl Into<$crate::Operand<'a>>,
            src2: impl Into<$crate::Operand<'a>>,
            options: impl Into<$crate::Arithmetic<'a>>,
        ) -> $crate::Result<$crate::UMat> {
            options.into().call(&umat_hal_api::ops::$name::SPEC, src1.into(), src2.into(), $crate::operator::run_single)
        }

        #[doc = concat!("As [`", stringify!($name), "`], into a `dst` of the result's device, type and shape.")]
        /// It may be a view, and may overlap the operands.
        pub fn $into<'a>(
            src1: impl Into<$crate::Operand<'a>>,
            src2: impl Into<$crate::Operand<'a>>,
            dst: &$crate::UMat,
            options: impl Into<$crate::Arithmetic<'a>>,
        ) -> $crate::Result<()> {
            options.into().call(&umat_hal_api::ops::$name::SPEC, src1.into(), src2.into(), |attributes, inputs| {
                $crate::run_into(attributes, inputs, &[dst])
            })
        }
    };
}
pub(super) use functions;
