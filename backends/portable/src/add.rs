//! `add`, a member of the [`arithmetic`](crate::arithmetic) family.

use umat_hal_kernel::{Argument, I32, Number, Val};

use crate::arithmetic::Operation;

/// The sum.
#[derive(Argument, Clone, Debug)]
pub struct Add;

impl Operation for Add {
    fn apply<T: Number>(&self, first: Val<T>, second: Val<T>) -> Val<T> {
        first + second
    }

    fn saturating(&self, first: I32, second: I32) -> I32 {
        first + second.clamp(i32::MIN - first.min(0), i32::MAX - first.max(0))
    }
}
