use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use umat_hal_api::Result;
use umat_hal_api::ops::Border;
use umat_hal_api::ops::clahe::Params;
use umat_hal_api::spec::Request;

use crate::cast::Saturate;
use crate::families::passes::Rows;
use crate::families::reduction::histogram::Counter;
use crate::families::{Kernel, Origins};
use crate::simd::{Level, vectorised};
use crate::tasks;

const COST_PER_BYTE: usize = 8;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (params, [source, target]) = (Params::new(request)?, Rows::of(request)?);
    let (pairs, fractions): (Vec<_>, _) = (0..source.width()).map(|x| between(&params, 0, x)).unzip();
    let mut start = 0;
    let stretches = pairs.chunk_by(PartialEq::eq).map(|alike| {
        start += alike.len();
        (start - alike.len()..start, alike[0])
    });
    let clahe = Clahe { level, params, source, target, stretches: stretches.collect(), fractions };
    Ok(match params.levels {
        256 => Box::new(move |origins| clahe.run::<u8, 256>(origins)),
        _ => Box::new(move |origins| clahe.run::<u16, 65536>(origins)),
    })
}

/// The two tiles around a position on an axis, and the second's weight.
fn between(params: &Params, axis: usize, position: usize) -> ([usize; 2], f32) {
    let coordinate = position as f32 * (1.0 / params.tile[axis] as f32) - 0.5;
    let tiles =
        [0, 1].map(|next| (coordinate.floor() as i64 + next).clamp(0, i64::from(params.tiles[axis]) - 1) as usize);
    (tiles, coordinate - coordinate.floor())
}

struct Clahe {
    level: Level,
    params: Params,
    source: Rows,
    target: Rows,
    /// Columns that lie between the same two tiles.
    stretches: Vec<(Range<usize>, [usize; 2])>,
    fractions: Vec<f32>,
}

impl Clahe {
    fn run<T: Pod + Send + Sync + Into<usize> + Into<f32>, const LEVELS: usize>(&self, origins: &Origins)
    where
        f32: Saturate<T>,
    {
        let (Params { tiles: [across, down], tile: [width, height], .. }, bands) =
            (self.params, self.target.bands(COST_PER_BYTE, 0));
        self.target.write_images(origins, COST_PER_BYTE, |canvas| {
            let (image, cost) = (canvas.image, 2 * width as usize * height as usize + 8 * LEVELS);
            let tables: Vec<Vec<T>> = tasks::map((across * down) as usize, cost, |tile| {
                self.table(self.count::<T>(origins, image, [tile % across as usize, tile / across as usize]))
            });
            let tables = &tables;
            canvas.fill(&bands, |_| {
                let mut reader = self.source.reader(origins, 0, image);
                let mut corners = vec![[T::zeroed(); 4]; self.source.width()];
                move |y, row: &mut [u8]| {
                    let (levels, (rows, fraction)): (&[T], _) =
                        (cast_slice(reader.seek(y)), between(&self.params, 1, y));
                    for (columns, pair) in &self.stretches {
                        let table =
                            |corner: usize| &tables[rows[corner / 2] * across as usize + pair[corner % 2]][..LEVELS];
                        let [a, b, c, d] = [table(0), table(1), table(2), table(3)];
                        for (corners, &level) in corners[columns.clone()].iter_mut().zip(&levels[columns.clone()]) {
                            let level: usize = level.into();
                            *corners = [a[level], b[level], c[level], d[level]];
                        }
                    }
                    blend(self.level, &corners, &self.fractions, fraction, cast_slice_mut(row));
                }
            });
        });
    }

    /// The histogram of one tile, padding included.
    fn count<T: Pod>(&self, origins: &Origins, image: usize, tile: [usize; 2]) -> Vec<u32> {
        let [columns, rows] = [0, 1].map(|axis| {
            let side = self.params.tile[axis] as usize;
            tile[axis] * side..(tile[axis] + 1) * side
        });
        let reflect =
            |position: usize, len: usize| Border::Reflect101.locate(position as i64, len as u64).unwrap_or(0) as usize;
        let (width, mut reader) = (self.source.width(), self.source.reader(origins, 0, image));
        let (mut counter, mut padding) = (Counter::new(self.params.levels as usize), Vec::new());
        for y in rows {
            let row: &[T] = cast_slice(reader.seek(reflect(y, self.source.height())));
            counter.count_levels(cast_slice(&row[columns.start.min(width)..columns.end.min(width)]));
            padding.extend((columns.start.max(width)..columns.end).map(|x| row[reflect(x, width)]));
        }
        counter.count_levels(cast_slice(&padding));
        counter.finish()
    }

    fn table<T>(&self, mut counts: Vec<u32>) -> Vec<T>
    where
        f32: Saturate<T>,
    {
        let (Params { levels, cap, .. }, scale) = (self.params, self.params.table_scale());
        let excess: u32 = counts.iter().map(|count| count.saturating_sub(cap)).sum();
        counts.iter_mut().for_each(|count| *count = cap.min(*count) + excess / levels);
        let rest = excess % levels;
        counts.iter_mut().step_by((levels / rest.max(1)) as usize).take(rest as usize).for_each(|count| *count += 1);
        let mut through = 0;
        let level = |count: u32| {
            through += count;
            (through as f32 * scale).saturate()
        };
        counts.into_iter().map(level).collect()
    }
}

fn blend<T: Copy + Into<f32>>(level: Level, corners: &[[T; 4]], fractions: &[f32], down: f32, row: &mut [T])
where
    f32: Saturate<T>,
{
    vectorised!(level, _ => for (pixel, (&[a, b, c, d], &across)) in row.iter_mut().zip(corners.iter().zip(fractions)) {
        let upper = a.into() * (1.0 - across) + b.into() * across;
        let lower = c.into() * (1.0 - across) + d.into() * across;
        *pixel = (upper * (1.0 - down) + lower * down).saturate();
    })
}
