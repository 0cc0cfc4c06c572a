use bytemuck::cast_slice_mut;
use umat_hal_api::ops::connected_components::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::families::Kernel;
use crate::families::components::Components;
use crate::families::passes::Rows;
use crate::families::reduction::Results;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { diagonals, by_blocks, .. }, [source, target]) = (Params::new(request)?, Rows::of(request)?);
    let (dtype, counts, bands) = (request.outputs[0].dtype(), Results::new(request, 1), source.bands(4, 1));
    Ok(Box::new(move |origins| {
        let found = target.write_images(origins, 1, |canvas| {
            let (components, _) = Components::find(level, &bands, diagonals, |rows, band| {
                let mut reader = source.reader(origins, 0, canvas.image);
                rows.for_each(|y| _ = band.push(reader.seek(y)));
            });
            let (labels, count) = number(&components, source.height(), 1 + usize::from(by_blocks));
            canvas.fill(&bands, |_| {
                |y, row: &mut [u8]| match dtype {
                    DType::U16 => components.paint(y, cast_slice_mut(row), |root| labels[root].min(0xffff) as u16),
                    _ => components.paint(y, cast_slice_mut(row), |root| labels[root]),
                }
            });
            count
        });
        counts.write(origins, found);
    }))
}

/// Each root's label, and the number of labels. Components that start within the same `rows` rows go from left to right.
fn number(components: &Components, height: usize, rows: usize) -> (Vec<u32>, u32) {
    let (mut labels, mut count, mut fresh) = (vec![0; components.roots.len()], 1, Vec::new());
    for top in (0..height).step_by(rows) {
        let earliest = components.row(top).0;
        for (first, spans) in (top..height.min(top + rows)).map(|y| components.row(y)) {
            let runs = spans.iter().zip(&components.roots[first as usize..]);
            fresh.extend(runs.filter(|(_, root)| **root >= earliest).map(|(span, &root)| (span[0], root)));
        }
        // This merges two sorted lists.
        fresh.sort_by_key(|&(column, _)| column);
        for (_, root) in fresh.drain(..) {
            if labels[root as usize] == 0 {
                (labels[root as usize], count) = (count, count + 1);
            }
        }
    }
    (labels, count)
}
