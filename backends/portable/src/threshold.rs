//! `threshold`, a member of the [`elementwise`](crate::elementwise) family.

use umat_hal_api::ops::threshold::{Params, ThresholdKind};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Result};
use umat_hal_kernel::access::{Format, PixelOp, Run};
use umat_hal_kernel::{Argument, Number, Plan, Val, kernel};

use crate::elementwise::{Walk, constants, pairs};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (Params { operands, kind, maxval, .. }, dtype) = (Params::new(request)?, request.outputs[0].dtype());
    let work = if dtype == DType::F16 { DType::F32 } else { dtype };
    Walk::numbers(request, &operands, work).plan(Threshold { kind, maxval: constants(work, &[maxval]) }, device)
}

/// Compares its first operand with its second.
#[derive(Argument, Clone, Debug)]
pub struct Threshold {
    kind: ThresholdKind,
    maxval: Run,
}

#[kernel]
impl Threshold {
    fn values<T: Number>(&self, inputs: &[Run]) -> Vec<Val<T>> {
        let (maxval, zero) = (self.maxval.values::<T>()[0], Val::<T>::default());
        pairs(inputs, |x: Val<T>, t: Val<T>| match self.kind {
            ThresholdKind::BinaryInverted => (x <= t).select::<T>(maxval, zero),
            ThresholdKind::Truncate => (x <= t).select::<T>(x, t),
            ThresholdKind::ToZero => (x > t).select::<T>(x, zero),
            ThresholdKind::ToZeroInverted => (x <= t).select::<T>(x, zero),
            _ => (x > t).select::<T>(maxval, zero),
        })
    }
}

impl PixelOp for Threshold {
    fn format(&self, inputs: &[Format]) -> Format {
        inputs[0]
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        let format = inputs[0].format();
        match format.dtype {
            DType::F64 => Run::from_values(format, &self.values::<f64>(inputs)),
            DType::F16 | DType::F32 => Run::from_values(format, &self.values::<f32>(inputs)),
            _ => Run::from_exact_values(format, &self.values::<i32>(inputs)),
        }
    }
}
