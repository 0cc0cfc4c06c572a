use umat_hal_api::Result;
use umat_hal_api::ops::moments::SUM_ELEMS;
use umat_hal_api::ops::reduction::{Grouping, Term};
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::reduction::totals::{Operand, Total, totals};
use crate::families::reduction::{Results, Sweep};
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (sweep, averages) = (Sweep::new(request, 1, Grouping::PerChannel)?, request.spec.id != SUM_ELEMS.id);
    let (means, deviations) = (Results::new(request, 0), (request.outputs.len() > 1).then(|| Results::new(request, 1)));
    let counts = averages && request.inputs[1].is_some();
    let mut wanted = vec![(Term::Value, Operand::Distance)];
    wanted.extend(deviations.map(|_| (Term::Square, Operand::Distance)));
    wanted.extend(counts.then_some((Term::NonZero, Operand::Mask)));
    Ok(Box::new(move |origins| {
        let parts = totals(level, &sweep, origins, &wanted, false);
        let average = |totals: &[Total; 3], index: usize, channel| {
            let pixels = if counts { totals[wanted.len() - 1].channel(0) } else { sweep.pixels() as f64 };
            totals[index].channel(channel) * if averages { 1.0 / pixels.max(1.0) } else { 1.0 }
        };
        let channels = || parts.iter().flat_map(|totals| (0..sweep.channels()).map(move |channel| (totals, channel)));
        means.write(origins, channels().map(|(totals, channel)| average(totals, 0, channel)));
        if let Some(deviations) = deviations {
            let variances = channels().map(|(totals, channel)| {
                let mean = average(totals, 0, channel);
                average(totals, 1, channel) - mean * mean
            });
            deviations.write(origins, variances.map(|variance| if variance < 0.0 { 0.0 } else { variance.sqrt() }));
        }
    }))
}
