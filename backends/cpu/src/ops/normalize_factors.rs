use umat_hal_api::Result;
use umat_hal_api::ops::norm::NormKind;
use umat_hal_api::ops::normalize_factors::Params;
use umat_hal_api::ops::reduction::Grouping;
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::reduction::extremes::{Extremes, extremes};
use crate::families::reduction::totals::{Operand, Total, totals};
use crate::families::reduction::{Results, Sweep};
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (params, sweep, factors) =
        (Params::new(request)?, Sweep::new(request, 1, Grouping::Pooled)?, Results::new(request, 0));
    Ok(Box::new(move |origins| match params.kind.term() {
        Some(term) => {
            let parts = totals(level, &sweep, origins, &[(term, Operand::Distance)], true);
            factors.write(origins, parts.iter().flat_map(|totals| to_norm(&params, &totals[0])));
        }
        None => factors
            .write(origins, extremes(level, &sweep, origins).into_iter().flat_map(|found| to_range(&params, found))),
    }))
}

fn to_norm(params: &Params, total: &Total) -> [f64; 2] {
    let norm = if params.kind == NormKind::L2 { total.channel(0).sqrt() } else { total.channel(0) };
    [if norm > f64::EPSILON { params.alpha / norm } else { 0.0 }, 0.0]
}

fn to_range(&Params { range: [low, high], is_for_f32, .. }: &Params, found: Extremes) -> [f64; 2] {
    let [min, max] = found.map(|found| found.map_or(0.0, |(value, _)| value));
    let scale = (high - low) * if max - min > f64::EPSILON { 1.0 / (max - min) } else { 0.0 };
    if is_for_f32 {
        let scale = f64::from(scale as f32);
        return [scale, (low as f32 - (min * scale) as f32).into()];
    }
    [scale, low - min * scale]
}
