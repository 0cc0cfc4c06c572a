//! What comparisons, `&&` and `||` become: a `bool` between host values, and a [`Bool`] otherwise.

use super::branch::Branch;
use super::value::{Bool, Number, Scalar, Val};
use crate::ir::Op;

macro_rules! comparison {
    ($(#[$doc:meta])* $name:ident, $host:ident, $kind:ident: $($method:ident $symbol:tt $op:ident),*) => {
        $(#[$doc])*
        pub trait $name<R: ?Sized> {
            /// `bool` or [`Bool`].
            type Output;
            $(
                #[doc = concat!("`self ", stringify!($symbol), " other`.")]
                fn $method(&self, other: &R) -> Self::Output;
            )*
        }

        impl<T: $host + ?Sized> $name<T> for T {
            type Output = bool;
            $(fn $method(&self, other: &T) -> bool { self $symbol other })*
        }

        comparison!(@traced $name, $kind, Val<T>, Val<T>: $($method $op),*);
        comparison!(@traced $name, $kind, Val<T>, T: $($method $op),*);
        comparison!(@traced $name, $kind, T, Val<T>: $($method $op),*);
    };
    (@traced $name:ident, $kind:ident, $left:ty, $right:ty: $($method:ident $op:ident),*) => {
        impl<T: $kind> $name<$right> for $left {
            type Output = Bool;
            $(fn $method(&self, other: &$right) -> Bool {
                Val::compute(Op::$op, &[Val::<T>::from(*self).handle, Val::<T>::from(*other).handle])
            })*
        }
    };
}

comparison! {
    /// `==` and `!=`.
    Equal, PartialEq, Scalar: equal == Eq, unequal != Ne
}
comparison! {
    /// `<`, `<=`, `>` and `>=`.
    Order, PartialOrd, Number: less < Lt, at_most <= Le, greater > Gt, at_least >= Ge
}

/// `&&` and `||`, which skip their right side on the device too.
pub trait Logic<R> {
    /// `bool` or [`Bool`].
    type Output;
    /// `decisive` if this equals it, and `other()` otherwise.
    fn unless(self, decisive: bool, other: impl FnOnce() -> R) -> Self::Output;
}

impl<R: From<bool>> Logic<R> for bool {
    type Output = R;
    fn unless(self, decisive: bool, other: impl FnOnce() -> R) -> R {
        if self == decisive { decisive.into() } else { other() }
    }
}

impl<R: Into<Bool>> Logic<R> for Bool {
    type Output = Bool;
    fn unless(self, decisive: bool, other: impl FnOnce() -> R) -> Bool {
        let mut branch = Branch::new(if decisive { !self } else { self }, &mut []);
        branch.then();
        branch.give(other().into(), &mut []);
        branch.otherwise(&mut []);
        branch.give(decisive, &mut []);
        branch.finish(&mut []).expect("both arms gave a value")
    }
}
