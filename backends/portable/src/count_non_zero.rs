//! `count_non_zero`, a reduction that needs no 64-bit arithmetic.

use umat_hal_api::ops::reduction::{Grouping, Walk};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Result};
use umat_hal_kernel::access::{Run, Tensor};
use umat_hal_kernel::{Argument, Bool, Number, Plan, U32, Val, kernel};

use crate::reduction::{self, Finish, Fold, Piece, output};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    reduction::plan(&Walk::new(request.inputs, 1, Grouping::Pooled)?, NonZero, output::<u32>(request, 0)?, device)
}

#[derive(Argument, Clone)]
struct NonZero;

#[kernel]
fn differ_from_zero<T: Number>(run: &Run) -> Vec<Bool> {
    run.values::<T>().into_iter().map(|value| value != Val::<T>::default()).collect()
}

impl Fold for NonZero {
    type State = U32;

    fn start(&self) -> U32 {
        U32::new(0)
    }

    fn add(&self, count: U32, Piece { runs, selected, .. }: &Piece) -> U32 {
        let flags = match runs[0].format().dtype {
            DType::F64 => differ_from_zero::<f64>(&runs[0]),
            DType::F32 | DType::F16 => differ_from_zero::<f32>(&runs[0]),
            _ => differ_from_zero::<u32>(&runs[0]),
        };
        let counts =
            |(at, flag): (usize, Bool)| selected.as_ref().map_or(flag, |selected| flag & selected[at]).cast::<u32>();
        count + flags.into_iter().enumerate().map(counts).sum::<U32>()
    }

    fn merge(&self, one: &U32, other: &U32) -> U32 {
        *one + *other
    }
}

impl Finish<NonZero> for Tensor<u32> {
    fn finish(&self, _: &NonZero, count: U32, part: U32) {
        self.store(part, count);
    }
}
