use umat_hal_api::Result;
use umat_hal_api::ops::reorient::Params;
use umat_hal_api::spec::Request;

use crate::families::rows::{Row, Rows};
use crate::families::{Kernel, transposed};
use crate::shuffle::Mirror;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (Params { reverses_rows, reverses_columns, transposes, .. }, rows) =
        (Params::new(request)?, Rows::by_plane(request)?);
    if transposes {
        return Ok(transposed::kernel(level, rows, [reverses_rows, reverses_columns]));
    }
    let last = request.input(0)?.image()?.rows.size as usize - 1;
    let mirror = reverses_columns.then(|| Mirror::new(level, rows.pixel_bytes()));
    Ok(rows.kernel(move |Row { y, mut sources, output, .. }| {
        let [source] = sources.read([(0, if reverses_rows { last - y } else { y })]);
        match &mirror {
            Some(mirror) => mirror.apply(source, output),
            None => output.copy_from_slice(source),
        }
    }))
}
