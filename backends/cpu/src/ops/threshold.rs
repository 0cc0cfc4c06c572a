use umat_hal_api::ops::threshold::{Params, ThresholdKind};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::{Saturate, with_type};
use crate::families::Kernel;
use crate::families::elementwise::Loop;
use crate::number::Number;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { operands, kind, maxval, .. }, dtype) = (Params::new(request)?, request.outputs[0].dtype());
    let work = if dtype == DType::F16 { DType::F32 } else { dtype };
    with_type!(work, T => threshold::<T>(level, kind, Saturate::<T>::saturate(maxval)))
        .kernel(level, request, &operands)
}

fn threshold<T: Number>(level: Level, kind: ThresholdKind, maxval: T) -> Loop {
    macro_rules! choose {
        (|$x:ident, $t:ident| $holds:expr, $then:expr, $otherwise:expr) => {
            Loop::binary(
                level,
                #[inline(always)]
                move |$x: T, $t: T| if $holds { $then } else { $otherwise },
            )
        };
    }
    match kind {
        ThresholdKind::BinaryInverted => choose!(|x, t| x <= t, maxval, T::default()),
        ThresholdKind::Truncate => choose!(|x, t| x <= t, x, t),
        ThresholdKind::ToZero => choose!(|x, t| x > t, x, T::default()),
        ThresholdKind::ToZeroInverted => choose!(|x, t| x <= t, x, T::default()),
        _ => choose!(|x, t| x > t, maxval, T::default()),
    }
}
