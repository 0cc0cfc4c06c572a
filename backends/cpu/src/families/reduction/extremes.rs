//! The least and the greatest element, and their first positions.

use bytemuck::{Pod, cast_slice};

use super::lanes::in_lanes;
use super::totals::{computed_in, selected, with_summand};
use super::{Block, Sweep};
use crate::cast::{Saturate, read_as};
use crate::families::Origins;
use crate::scratch::Scratch;
use crate::simd::{Level, vectorised};

/// The least and the greatest value, each with the row-major index of its element, unless there was none.
pub(crate) type Extremes = [Option<(f64, usize)>; 2];

/// Each part's extremes over all its channels.
pub(crate) fn extremes(level: Level, sweep: &Sweep, origins: &Origins) -> Vec<Extremes> {
    let (stored, channels) = (sweep.dtype(), sweep.channels());
    let dtype = computed_in(stored);
    let fold = |found: &mut Extremes, Block { sources, mask, position, scratch: [widened, chosen, ..] }: Block<'_>| {
        let (values, first) = (read_as(level, stored, sources[0], dtype, widened), position * channels);
        with_summand!(dtype, T => {
            let values: &[T] = cast_slice(values);
            let [least, greatest] = [f64::NEG_INFINITY, f64::INFINITY].map(Saturate::<T>::saturate);
            improve(level, &mut found[0], (values, mask, first), greatest, chosen, |a, b| a < b);
            improve(level, &mut found[1], (values, mask, first), least, chosen, |a, b| a > b);
        });
    };
    sweep.run(origins, 0, Extremes::default, fold, |earlier, later| {
        let better = |end: usize, beats: fn(&f64, &f64) -> bool| match (earlier[end], later[end]) {
            (Some(old), Some(new)) if !beats(&new.0, &old.0) => Some(old),
            (old, new) => new.or(old),
        };
        [better(0, f64::lt), better(1, f64::gt)]
    })
}

/// Looks for the position of a block's best value only if that beats the best so far.
fn improve<T: Pod + PartialOrd + Saturate<f64>>(
    level: Level,
    found: &mut Option<(f64, usize)>,
    (values, mask, first): (&[T], Option<&[u8]>, usize),
    worst: T,
    scratch: &mut Scratch,
    beats: impl Fn(T, T) -> bool,
) where
    f64: Saturate<T>,
{
    let better = |best: T, value: T| if beats(value, best) { value } else { best };
    let candidates = selected(level, values, mask, worst, scratch);
    let best = vectorised!(level, _ => in_lanes::<_, _, 64>(candidates, worst, better).into_iter().fold(worst, better));
    if found.is_none_or(|(value, _)| beats(best, value.saturate())) {
        let is_best = |&index: &usize| values[index] == best && mask.is_none_or(|mask| mask[index] != 0);
        if let Some(index) = (0..values.len()).find(is_best) {
            *found = Some((values[index].saturate(), first + index));
        }
    }
}
