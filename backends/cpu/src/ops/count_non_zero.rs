use umat_hal_api::Result;
use umat_hal_api::ops::reduction::{Grouping, Term};
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::reduction::totals::{Operand, totals};
use crate::families::reduction::{Results, Sweep};
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (sweep, counts) = (Sweep::new(request, 1, Grouping::Pooled)?, Results::new(request, 0));
    Ok(Box::new(move |origins| {
        let parts = totals(level, &sweep, origins, &[(Term::NonZero, Operand::Distance)], true);
        counts.write(origins, parts.iter().map(|totals| totals[0].channel(0) as i32));
    }))
}
