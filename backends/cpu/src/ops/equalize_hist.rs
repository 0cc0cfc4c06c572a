use umat_hal_api::Result;
use umat_hal_api::ops::reduction::Grouping;
use umat_hal_api::spec::Request;

use crate::cast::Saturate;
use crate::families::Kernel;
use crate::families::passes::Rows;
use crate::families::reduction::Sweep;
use crate::families::reduction::histogram::levels;
use crate::shuffle::look_up;
use crate::simd::Level;

pub(super) fn prepare(level: Level, request: &Request<'_>) -> Result<Kernel> {
    let (sweep, [source, target]) = (Sweep::new(request, 1, Grouping::Pooled)?, Rows::of(request)?);
    let bands = target.bands(2, 0);
    Ok(Box::new(move |origins| {
        let tables: Vec<_> = levels(&sweep, origins).map(|counts| table(&counts, sweep.pixels() as u32)).collect();
        target.write_images(origins, 2, |canvas| {
            let (image, table) = (canvas.image, &tables[canvas.image]);
            canvas.fill(&bands, |_| {
                let mut reader = source.reader(origins, 0, image);
                move |y, row: &mut [u8]| look_up(level, table, reader.seek(y), row)
            });
        });
    }))
}

fn table(counts: &[u32], pixels: u32) -> [u8; 256] {
    let lowest = counts.iter().copied().find(|&count| count != 0).unwrap_or(0);
    let (scale, mut through) = (255.0 / (pixels - lowest) as f32, 0);
    std::array::from_fn(|level| {
        through += counts[level];
        if lowest == pixels { level as u8 } else { (through.saturating_sub(lowest) as f32 * scale).saturate() }
    })
}
