//! `otsu_threshold`: a histogram, and a workgroup for each image that tries its levels.
//!
//! Between two levels that occur, only rounding decides which scores best. So one thread follows the spec's recurrence
//! step by step, and just the scores are computed side by side.

use umat_hal_api::ops::otsu_threshold::LEAST_SHARE;
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::Tensor;
use umat_hal_kernel::workgroup::{self, lane};
use umat_hal_kernel::{Argument, Bool, F64, Grid, Launch, Plan, Shared, U32, U64, barrier, kernel, workgroup_id};

use crate::reduction::{THREADS, histogram, output};

/// The steps in one round of the recurrence's loop. With one, the levels of u16 would be more rounds than Vulkan allows.
const STEPS: u32 = 2;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let mut plan = Plan::default();
    let (counts, walk) = histogram::count_levels(&mut plan, request, device)?;
    let arguments = Otsu { counts, reciprocal: F64::new(1.0 / walk.pixels() as f64), thresholds: output(request, 0)? };
    plan.launches.push(Launch::new(otsu, arguments, Grid::groups([walk.parts, 1, 1], [THREADS, 1, 1]), device)?);
    Ok(plan)
}

#[derive(Argument)]
struct Otsu {
    counts: Tensor<u32>,
    reciprocal: F64,
    thresholds: Tensor<u32>,
}

#[kernel]
fn otsu(Otsu { counts, reciprocal, thresholds }: &Otsu) {
    let (image, levels) = (workgroup_id()[0], counts.size(1));
    // The sum of the pixels, and their lowest and highest level, outside which none scores.
    let merge =
        |one: &(U64, U32, U32), other: &(U64, U32, U32)| (one.0 + other.0, one.1.min(other.1), one.2.max(other.2));
    let mut own = (U64::new(0), levels, U32::new(0));
    for level in (lane()..levels).step_by(THREADS) {
        let count = counts[[image, level]];
        if count != 0 {
            own = merge(&own, &(level.mul_wide(count), level, level));
        }
    }
    let (sum, lowest, highest) = workgroup::reduce(own, merge);
    let overall = sum.cast::<f64>() * *reciprocal;

    let (shares, means) = (Shared::<f64>::new(THREADS as usize), Shared::<f64>::new(THREADS as usize));
    let (mut share, mut mean, mut best) = (F64::new(0.0), F64::new(0.0), (F64::new(0.0), U32::new(0)));
    for first in (lowest..highest).step_by(THREADS) {
        let added = counts[[image, first + lane()]].cast::<f64>() * *reciprocal;
        shares[lane()] = added;
        means[lane()] = (first + lane()).cast::<f64>() * added;
        barrier();
        if lane() == 0 {
            for round in (U32::new(0)..THREADS).step_by(STEPS) {
                for slot in (0..STEPS).map(|step| round + step) {
                    mean *= share;
                    share += shares[slot];
                    mean = parts_two(share).select((mean + means[slot]) / share, mean);
                    shares[slot] = share;
                    means[slot] = mean;
                }
            }
        }
        barrier();
        best = better(&best, &(score(shares[lane()], means[lane()], overall), first + lane()));
    }
    let (_, level) = workgroup::reduce(best, better);
    if lane() == 0 {
        thresholds[image] = level;
    }
}

/// Whether a share of the pixels, and the rest, each make a class.
#[kernel]
fn parts_two(share: F64) -> Bool {
    let rest = 1.0 - share;
    (share >= LEAST_SHARE) & (rest >= LEAST_SHARE) & (share <= 1.0 - LEAST_SHARE) & (rest <= 1.0 - LEAST_SHARE)
}

fn score(share: F64, mean: F64, overall: F64) -> F64 {
    let rest = 1.0 - share;
    let gap = mean - (overall - share * mean) / rest;
    parts_two(share).select(share * rest * gap * gap, 0.0)
}

/// The higher score with its level, or of equal ones the lower level.
#[kernel]
fn better(one: &(F64, U32), other: &(F64, U32)) -> (F64, U32) {
    let wins = (other.0 > one.0) | ((other.0 == one.0) & (other.1 < one.1));
    (wins.select(other.0, one.0), wins.select(other.1, one.1))
}
