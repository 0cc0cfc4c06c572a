use umat_hal_api::Result;
use umat_hal_api::ops::compare::{Comparison, Params};
use umat_hal_api::spec::Request;

use crate::cast::with_type;
use crate::families::Kernel;
use crate::families::elementwise::{Loop, narrowest};
use crate::number::Number;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let Params { operands, comparison, work, .. } = Params::new(request)?;
    with_type!(narrowest(work, &operands, None), T => compare::<T>(level, comparison)).kernel(level, request, &operands)
}

fn compare<T: Number>(level: Level, comparison: Comparison) -> Loop {
    match comparison {
        Comparison::Greater => Loop::binary(
            level,
            #[inline(always)]
            |a: T, b| flag(a > b),
        ),
        Comparison::GreaterOrEqual => Loop::binary(
            level,
            #[inline(always)]
            |a: T, b| flag(a >= b),
        ),
        Comparison::Less => compare::<T>(level, Comparison::Greater).swapped(),
        Comparison::LessOrEqual => compare::<T>(level, Comparison::GreaterOrEqual).swapped(),
        _ => {
            let inversion = flag(comparison == Comparison::NotEqual);
            Loop::binary(
                level,
                #[inline(always)]
                move |a: T, b| flag(a == b) ^ inversion,
            )
        }
    }
}

#[inline(always)]
pub(super) fn flag(holds: bool) -> u8 {
    u8::from(holds).wrapping_neg()
}
