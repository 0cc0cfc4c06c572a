use umat_hal_api::ops::otsu_threshold::LEAST_SHARE;
use umat_hal_api::ops::reduction::Grouping;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::families::Kernel;
use crate::families::reduction::histogram::levels;
use crate::families::reduction::{Results, Sweep};
use crate::simd::Level;

pub(super) fn prepare(_: Level, request: &Request<'_>) -> Result<Kernel> {
    let (sweep, results) = (Sweep::new(request, 1, Grouping::Pooled)?, Results::new(request, 0));
    Ok(Box::new(move |origins| {
        let thresholds = levels(&sweep, origins).map(|counts| best_level(&counts, sweep.pixels()));
        match sweep.dtype() {
            DType::U8 => results.write(origins, thresholds.map(|level| level as u8)),
            _ => results.write(origins, thresholds.map(|level| level as u16)),
        }
    }))
}

fn best_level(counts: &[u32], pixels: u64) -> usize {
    let reciprocal = 1.0 / pixels as f64;
    let overall = (0..).zip(counts).map(|(level, &count)| level * u64::from(count)).sum::<u64>() as f64 * reciprocal;
    let (mut share, mut mean, mut best) = (0f64, 0.0, (0.0, 0));
    for (level, &count) in counts.iter().enumerate() {
        let added = f64::from(count) * reciprocal;
        mean *= share;
        share += added;
        let rest = 1.0 - share;
        if share.min(rest) < LEAST_SHARE || share.max(rest) > 1.0 - LEAST_SHARE {
            continue;
        }
        mean = (mean + level as f64 * added) / share;
        let gap = mean - (overall - share * mean) / rest;
        let score = share * rest * gap * gap;
        if score > best.0 {
            best = (score, level);
        }
    }
    best.1
}
