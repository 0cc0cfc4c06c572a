use umat_hal_api::Result;
use umat_hal_api::ops::min_max_loc::width;
use umat_hal_api::ops::reduction::Grouping;
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::reduction::extremes::extremes;
use crate::families::reduction::{Results, Sweep};
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (sweep, width) = (Sweep::new(request, 1, Grouping::Pooled)?, width(request.input(0)?) as usize);
    let [values, locations] = [0, 1].map(|index| Results::new(request, index));
    Ok(Box::new(move |origins| {
        let found = extremes(level, &sweep, origins).into_flattened();
        let location = |(_, index): (f64, usize)| [(index % width) as i32, (index / width) as i32];
        values.write(origins, found.iter().map(|found| found.map_or(0.0, |(value, _)| value)));
        locations.write(origins, found.iter().flat_map(|found| found.map_or([-1; 2], location)));
    }))
}
