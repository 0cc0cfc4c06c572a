use bytemuck::cast_slice;
use umat_hal_api::ops::component_stats::UNUSED;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::read_as;
use crate::families::Kernel;
use crate::families::passes::Rows;
use crate::families::reduction::Results;
use crate::scratch::Scratch;
use crate::simd::Level;
use crate::tasks;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (source, dtype) = (Rows::new(request.input(0)?)?, request.input(0)?.dtype());
    let (capacity, [stats, centroids]) =
        (request.attributes.int("capacity")? as usize, [0, 1].map(|index| Results::new(request, index)));
    let bands = tasks::shares(source.height(), 4 * source.width(), capacity * size_of::<Region>() / 4);
    Ok(Box::new(move |origins| {
        let images = source.map_images(1, |image| {
            let measured = tasks::map_shares(&bands, |rows| {
                let (mut reader, mut scratch) = (source.reader(origins, 0, image), Scratch::default());
                let mut regions = Vec::new();
                rows.for_each(|y| {
                    measure(
                        cast_slice(read_as(level, dtype, reader.seek(y), DType::I32, &mut scratch)),
                        y as u32,
                        capacity,
                        &mut regions,
                    )
                });
                regions
            });
            let merged = measured.into_iter().reduce(|mut regions, later| {
                regions.resize(regions.len().max(later.len()), Region::EMPTY);
                regions.iter_mut().zip(later).for_each(|(region, more)| region.merge(more));
                regions
            });
            merged.unwrap_or_default()
        });
        let regions =
            || images.iter().flat_map(|regions| regions.iter().chain(std::iter::repeat(&Region::EMPTY)).take(capacity));
        stats.write(origins, regions().flat_map(Region::stats));
        centroids
            .write(origins, regions().flat_map(|region| region.sums.map(|sum| sum as f64 / f64::from(region.area))));
    }))
}

/// Adds each run of equal labels in a row to its region. The regions grow to hold the labels that occur.
fn measure(labels: &[u32], y: u32, capacity: usize, regions: &mut Vec<Region>) {
    let mut start = 0;
    while let Some(&label) = labels.get(start) {
        let mut end = start + 1;
        if labels.get(end) == Some(&label) {
            while labels[end..].first_chunk() == Some(&[label; 8]) {
                end += 8;
            }
            end += labels[end..].iter().take_while(|&&next| next == label).count();
        }
        if (regions.len()..capacity).contains(&(label as usize)) {
            regions.resize(label as usize + 1, Region::EMPTY);
        }
        if let Some(region) = regions.get_mut(label as usize) {
            let (first, last, len) = (start as u64, end as u64 - 1, (end - start) as u64);
            let sums = [(first + last) * len / 2, u64::from(y) * len];
            region.merge(Region { least: [first as u32, y], greatest: [last as u32, y], area: len as u32, sums });
        }
        start = end;
    }
}

/// Some pixels. Each pair is of their `x` and their `y`.
#[derive(Clone, Copy)]
struct Region {
    least: [u32; 2],
    greatest: [u32; 2],
    area: u32,
    sums: [u64; 2],
}

impl Region {
    const EMPTY: Self = Self { least: [u32::MAX; 2], greatest: [0; 2], area: 0, sums: [0; 2] };

    #[inline]
    fn merge(&mut self, other: Self) {
        self.area += other.area;
        for axis in 0..2 {
            self.least[axis] = self.least[axis].min(other.least[axis]);
            self.greatest[axis] = self.greatest[axis].max(other.greatest[axis]);
            self.sums[axis] += other.sums[axis];
        }
    }

    fn stats(&self) -> [i32; 5] {
        let Self { least: [left, top], greatest: [right, bottom], area, .. } = *self;
        if area == 0 { UNUSED } else { [left, top, right - left + 1, bottom - top + 1, area].map(u32::cast_signed) }
    }
}
