use umat_hal_api::Result;
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::arithmetic::{self, Number, Operation};
use crate::simd::Level;

struct Add;

impl Operation for Add {
    #[inline(always)]
    fn apply<T: Number>(first: T, second: T) -> T {
        first.plus(second)
    }
}

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    arithmetic::kernel::<Add>(level, request)
}
