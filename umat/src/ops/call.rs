//! Calls whose arguments are the function's own, with no struct of options.

use super::Operand;
use crate::spec::{OperatorSpec, Value};
use crate::{Attributes, Result, UMat};

/// A call of an operator, ready to be run.
pub(super) struct Call<'a> {
    attributes: Attributes,
    inputs: [Option<&'a UMat>; 4],
}

impl<'a> Call<'a> {
    /// A call with these first inputs.
    #[inline]
    pub(super) fn new(spec: &'static OperatorSpec, first: &[Option<&'a UMat>]) -> Self {
        Self::of(Attributes::new(spec), first)
    }

    /// A call with the attributes of some options, and these first inputs.
    pub(super) fn of(attributes: Attributes, first: &[Option<&'a UMat>]) -> Self {
        Self { attributes, inputs: std::array::from_fn(|index| *first.get(index)?) }
    }

    /// A call with two operands and a mask.
    #[inline]
    pub(super) fn binary(
        spec: &'static OperatorSpec,
        operands: [Operand<'a>; 2],
        mask: Option<&'a UMat>,
    ) -> Result<Self> {
        let mut call = Self::new(spec, &[operands[0].mat, operands[1].mat, mask]);
        for operand in operands.iter().filter(|operand| !operand.scalar.is_absent()) {
            call.attributes.set("scalar", operand.scalar.clone())?;
        }
        Ok(call)
    }

    /// Sets an attribute, unless the value is absent.
    #[inline]
    pub(super) fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        let value = value.into();
        if !value.is_absent() {
            self.attributes.set(name, value)?;
        }
        Ok(self)
    }

    pub(super) fn run(&self) -> Result<UMat> {
        crate::operator::run_single(&self.attributes, self.inputs())
    }

    pub(super) fn run_into(&self, dst: &UMat) -> Result<()> {
        crate::run_into(&self.attributes, self.inputs(), &[dst])
    }

    /// For an operator with two outputs.
    pub(super) fn run_pair(&self) -> Result<(UMat, UMat)> {
        let mut outputs = crate::run(&self.attributes, self.inputs())?;
        let second = outputs.remove(1);
        Ok((outputs.remove(0), second))
    }

    pub(super) fn run_into_pair(&self, (first, second): (&UMat, &UMat)) -> Result<()> {
        crate::run_into(&self.attributes, self.inputs(), &[first, second])
    }

    fn inputs(&self) -> &[Option<&'a UMat>] {
        &self.inputs[..self.attributes.spec().inputs.len()]
    }
}

/// Declares the two functions of an operator, from their operands, their options and the [`Call`] that those make.
macro_rules! calls {
    ($(
        $(#[$doc:meta])*
        $name:ident, $into:ident $(<$lifetime:lifetime>)?($($operand:ident: $operand_type:ty),*; $($option:ident: $option_type:ty),*)
        => $call:expr;
    )*) => {$(
        $(#[$doc])*
        pub fn $name$(<$lifetime>)?($($operand: $operand_type,)* $($option: $option_type),*) -> $crate::Result<$crate::UMat> {
            $call.run()
        }

        #[doc = concat!("As [`", stringify!($name), "`], into a `dst` of the result's device, type and shape.")]
        /// It may be a view, and may overlap the operands.
        pub fn $into$(<$lifetime>)?(
            $($operand: $operand_type,)*
            dst: &$crate::UMat,
            $($option: $option_type),*
        ) -> $crate::Result<()> {
            $call.run_into(dst)
        }
    )*};
}
pub(super) use calls;

/// As [`calls`], for operators with two outputs.
macro_rules! pair_calls {
    ($(
        $(#[$doc:meta])*
        $name:ident, $into:ident($src:ident: &UMat; $option:ident: $option_type:ty) => $call:expr;
    )*) => {$(
        $(#[$doc])*
        pub fn $name($src: &$crate::UMat, $option: $option_type) -> $crate::Result<($crate::UMat, $crate::UMat)> {
            $call.run_pair()
        }

        #[doc = concat!("As [`", stringify!($name), "`], into a pair of the results' device, types and shapes.")]
        pub fn $into($src: &$crate::UMat, dst: (&$crate::UMat, &$crate::UMat), $option: $option_type) -> $crate::Result<()> {
            $call.run_into_pair(dst)
        }
    )*};
}
pub(super) use pair_calls;
