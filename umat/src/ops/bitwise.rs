//! Logic on bits.

use umat_hal_api::ops;

use super::Operand;
use super::call::{Call, calls};
use crate::UMat;

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident, $into:ident;)*) => {
        calls! {$(
            $(#[$doc])*
            ///
            /// A scalar is first saturated to the other operand's type. The mask is as in [`Arithmetic::mask`](crate::Arithmetic::mask).
            $name, $into<'a>(src1: impl Into<Operand<'a>>, src2: impl Into<Operand<'a>>; mask: Option<&'a UMat>)
            => Call::binary(&ops::$name::SPEC, [src1.into(), src2.into()], mask)?;
        )*}
    };
}

operations! {
    /// The bits that both operands have.
    ///
    /// ```
    /// use umat::UMat;
    ///
    /// let (row, mask) = (UMat::from_slice(&[0x1fu8, 0x2e], [1, 2])?, UMat::from_slice(&[0u8, 255], [1, 2])?);
    /// assert_eq!(umat::bitwise_and(&row, 0xf0, None)?.to_vec::<u8>()?, [0x10, 0x20]);
    /// assert_eq!(umat::bitwise_and(&row, &row, Some(&mask))?.to_vec::<u8>()?, [0, 0x2e]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    bitwise_and, bitwise_and_into;
    /// The bits that either operand has.
    bitwise_or, bitwise_or_into;
    /// The bits in which the operands differ.
    bitwise_xor, bitwise_xor_into;
}

calls! {
    /// Inverts every bit. The mask is as in [`Arithmetic::mask`](crate::Arithmetic::mask).
    bitwise_not, bitwise_not_into(src: &UMat; mask: Option<&UMat>) => Call::new(&ops::bitwise_not::SPEC, &[Some(src), mask]);
}
