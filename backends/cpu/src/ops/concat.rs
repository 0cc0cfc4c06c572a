use smallvec::SmallVec;
use umat_hal_api::Result;
use umat_hal_api::ops::concat::{Along, Params};
use umat_hal_api::spec::Request;

use crate::families::Kernel;
use crate::families::per_pixel::{Block, PerPixel};
use crate::families::rows::{Row, Rows};
use crate::planes::interleave;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let Params { along, parts, .. } = Params::new(request)?;
    let parts: Vec<_> =
        parts.into_iter().map(|(input, range)| (input, range.start as usize..range.end as usize)).collect();
    let (rows, size) = (Rows::by_plane(request)?, request.outputs[0].dtype().size());
    let (pixel, total) = (rows.pixel_bytes(), parts.last().map_or(0, |(_, range)| range.end));
    Ok(match along {
        Along::Rows => rows.kernel(move |Row { y, mut sources, output, .. }| {
            for (input, range) in parts.iter().filter(|(_, range)| range.contains(&y)) {
                output.copy_from_slice(sources.read([(*input, y - range.start)])[0]);
            }
        }),
        Along::Columns => rows.kernel(move |Row { y, mut sources, output, .. }| {
            for (input, range) in &parts {
                output[range.start * pixel..range.end * pixel].copy_from_slice(sources.read([(*input, y)])[0]);
            }
        }),
        Along::Channels => {
            let walk = PerPixel::pixels_of_each(request.inputs, &request.outputs[0])?;
            walk.kernel(move |Block { inputs, output, .. }| {
                if total > 1 && total == parts.len() {
                    let planes: SmallVec<[_; 4]> = parts.iter().map(|(input, _)| inputs[*input]).collect();
                    return interleave(level, size, &planes, output);
                }
                for (input, range) in &parts {
                    scatter(inputs[*input], range.len() * size, &mut output[range.start * size..], total * size);
                }
            })
        }
    })
}

/// Copies pieces of `bytes` to places that are `stride` apart.
fn scatter(source: &[u8], bytes: usize, target: &mut [u8], stride: usize) {
    #[inline(always)]
    fn pieces(source: &[u8], bytes: usize, target: &mut [u8], stride: usize) {
        for (piece, place) in source.chunks_exact(bytes).zip(target.chunks_mut(stride)) {
            place[..bytes].copy_from_slice(piece);
        }
    }
    // A constant size turns the copy into moves. These two add alpha to colour.
    match bytes {
        1 => pieces(source, 1, target, stride),
        3 => pieces(source, 3, target, stride),
        _ => pieces(source, bytes, target, stride),
    }
}
