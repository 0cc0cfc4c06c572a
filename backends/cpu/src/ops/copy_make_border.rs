use bytemuck::{cast_slice, cast_slice_mut};
use umat_hal_api::ops::Border;
use umat_hal_api::ops::copy_make_border::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::cast::cast;
use crate::families::Kernel;
use crate::families::rows::{Row, Rows};
use crate::planes::repeat_start;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { widths: [top, _, left, _], border, value, .. }, src) = (Params::new(request)?, request.input(0)?);
    let (rows, image, size) = (Rows::by_plane(request)?, src.image()?, src.dtype().size());
    let (pixel, mut constant) = (rows.pixel_bytes(), [0u64; 4]);
    cast(level, DType::F64, cast_slice(&value.values), src.dtype(), &mut cast_slice_mut(&mut constant)[..4 * size]);
    Ok(rows.kernel(move |Row { y, channel, mut sources, output, .. }| {
        let fill = |target: &mut [u8]| {
            let (first, len) = if value.axis.is_some() { (channel * size, pixel) } else { (0, size) };
            if let Some(start) = target.get_mut(..len) {
                start.copy_from_slice(&cast_slice(&constant)[first..][..len]);
                repeat_start(target, len);
            }
        };
        let Some(y) = border.locate(y as i64 - top as i64, image.rows.size) else { return fill(output) };
        let [source] = sources.read([(0, y as usize)]);
        let (before, rest) = output.split_at_mut(left as usize * pixel);
        let (inside, after) = rest.split_at_mut(source.len());
        inside.copy_from_slice(source);
        for (first, margin) in [(-(left as i64), before), (image.columns.size as i64, after)] {
            if border == Border::Constant {
                fill(margin);
                continue;
            }
            for (x, target) in (first..).zip(margin.chunks_exact_mut(pixel)) {
                let x = border.locate(x, image.columns.size).unwrap_or_default() as usize;
                target.copy_from_slice(&source[x * pixel..][..pixel]);
            }
        }
    }))
}
