//! `normalize_factors`, a reduction.

use umat_hal_api::ops::norm::NormKind;
use umat_hal_api::ops::normalize_factors::Params;
use umat_hal_api::ops::reduction::{Grouping, Walk};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::Tensor;
use umat_hal_kernel::{Argument, F64, Number, Plan, U32, kernel};

use crate::reduction::extremes::{Extremes, Found, with_extremes};
use crate::reduction::totals::{Of, Sums, Totals};
use crate::reduction::{self, Finish, output};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let Params { kind, alpha, range, is_for_f32, .. } = Params::new(request)?;
    let (walk, factors) = (Walk::new(request.inputs, 1, Grouping::Pooled)?, output(request, 0)?);
    if let Some(term) = kind.term() {
        let to_norm = ToNorm { factors, alpha: alpha.into(), takes_root: kind == NormKind::L2 };
        return reduction::plan(&walk, Totals::pooled(&walk, &[(term, Of::Difference)]), to_norm, device);
    }
    let to_range = ToRange { factors, range: range.map(F64::new), is_for_f32 };
    with_extremes!(request.input(0)?.dtype(), fold => reduction::plan(&walk, fold, to_range, device))
}

#[derive(Argument)]
struct ToNorm {
    factors: Tensor<f64>,
    alpha: F64,
    takes_root: bool,
}

impl Finish<Totals> for ToNorm {
    fn finish(&self, totals: &Totals, sums: Sums, part: U32) {
        let total = totals.total(&sums, 0, 0);
        self.factors
            .store_nth(2 * part, quotient_or_zero(self.alpha, if self.takes_root { total.sqrt() } else { total }));
        self.factors.store_nth(2 * part + 1, 0.0);
    }
}

#[derive(Argument)]
struct ToRange {
    factors: Tensor<f64>,
    range: [F64; 2],
    is_for_f32: bool,
}

impl<T: Number> Finish<Extremes<T>> for ToRange {
    fn finish(&self, _: &Extremes<T>, extremes: [Found<T>; 2], part: U32) {
        let ([min, max], [low, high]) = (extremes.map(Found::value), self.range);
        let scale = (high - low) * quotient_or_zero(F64::new(1.0), max - min);
        let scale = if self.is_for_f32 { scale.cast::<f32>().cast() } else { scale };
        let shift =
            if self.is_for_f32 { (low.cast::<f32>() - (min * scale).cast::<f32>()).cast() } else { low - min * scale };
        self.factors.store_nth(2 * part, scale);
        self.factors.store_nth(2 * part + 1, shift);
    }
}

#[kernel]
fn quotient_or_zero(dividend: F64, divisor: F64) -> F64 {
    (divisor > f64::EPSILON).select(dividend / divisor, 0.0)
}
