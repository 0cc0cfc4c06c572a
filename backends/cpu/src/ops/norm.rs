use umat_hal_api::Result;
use umat_hal_api::ops::norm::Params;
use umat_hal_api::ops::reduction::Grouping;
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::reduction::totals::{Operand, Total, totals};
use crate::families::reduction::{Results, Sweep};
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let Params { term, takes_root, relative, .. } = Params::new(request)?;
    let (sweep, norms) = (Sweep::new(request, 2, Grouping::Pooled)?, Results::new(request, 0));
    let norm = move |total: &Total| if takes_root { total.channel(0).sqrt() } else { total.channel(0) };
    Ok(Box::new(move |origins| {
        let wanted = [(term, Operand::Distance), (term, Operand::Second)];
        let parts = totals(level, &sweep, origins, &wanted[..1 + usize::from(relative)], true);
        let divisor = |second| if relative { norm(second) + f64::EPSILON } else { 1.0 };
        norms.write(origins, parts.iter().map(|[distance, second, _]| norm(distance) / divisor(second)));
    }))
}
