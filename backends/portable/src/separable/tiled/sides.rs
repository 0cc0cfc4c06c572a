//! The columns of a tile that lie beyond the image's sides.
//!
//! They are copied from the columns that they stand for, after the first pass. Reading them pixel by pixel would take
//! the whole kernel twice the registers.

use umat_hal_kernel::access::{Accessor, Extent, Run, Sink, Span};
use umat_hal_kernel::{I32, Shared, U32, barrier, kernel, thread_id};

use super::{Pass, Separable};

#[kernel]
impl<P: Pass, A: Accessor, S: Sink> Separable<P, A, S> {
    /// Completes a tile that passes a side. Each thread takes a group of pixels that is whole words, in one row at a time.
    pub(super) fn copy_sides(&self, tile: Shared<u32>, corner: Span) {
        let (shape, [column, band, _]) = (&self.shape, thread_id());
        let (radius, group, rows) = (self.across.radius(), shape.between.group(), shape.size()[1] as u32);
        let (origin, unmoved) = (self.origin(corner), self.unmoved(corner));
        let end = origin + shape.columns() as i32;

        let [before, after] = [radius, radius + shape.strip[0]].map(|pixels| pixels.div_ceil(group) as u32);
        let thread = band * shape.strips[0] as u32 + column;
        let (own, rows_at_once) = (thread % (before + after), shape.threads() / (before + after));
        let x = (own < before).select::<i32>(0, unmoved) + (own.cast::<i32>() - before as i32) * group as i32;
        let is_needed = (x >= origin) & (x < end.min(self.source.width(corner.n) + radius as i32));
        if (origin < 0) | (end > unmoved) {
            for top in (0..rows).step_by(rows_at_once as usize) {
                let (row, bottom) = (thread / (before + after) + top, (top + rows_at_once).min(rows));
                let pixel = |index: i32| self.pixel(tile, corner, row.min(bottom - 1), x + index);
                let run = Run::concat(&Vec::from_iter((0..group as i32).map(pixel)));
                // The moved strip is both read and written.
                barrier();
                if is_needed & (row < bottom) {
                    let place = (x - origin).cast::<u32>() / group as u32 * shape.words(group) as u32;
                    tile.words(row * shape.pitch() as u32 + place, 1).write(&run.words());
                }
                barrier();
            }
        }
    }

    /// The image's column at the tile's first.
    fn origin(&self, corner: Span) -> I32 {
        corner.x - self.shape.margin as i32
    }

    /// The columns that lie in whole strips.
    fn unmoved(&self, corner: Span) -> I32 {
        self.source.width(corner.n) & -(self.shape.strip[0] as i32)
    }

    /// What belongs at any of the image's columns, in a row of the tile.
    fn pixel(&self, tile: Shared<u32>, corner: Span, row: U32, x: I32) -> Run {
        let (shape, unmoved, bytes) = (&self.shape, self.unmoved(corner), self.shape.between.bytes());
        let moved_by = unmoved + shape.strip[0] as i32 - self.source.width(corner.n);
        let at = |x: I32| {
            let place = (x < unmoved).select::<i32>(x, x + moved_by) - self.origin(corner);
            let offset = place.clamp(0, shape.columns() as i32 - 1).cast::<u32>() * bytes as u32;
            let start = tile.words(row * shape.pitch() as u32, 1);
            Run::from_words(shape.between, &start.read_after(offset, bytes, shape.words(shape.between.group())))
                .slice(0..1)
        };
        let of_constant = |pixel: &Run| {
            let taps = vec![Run::concat(&vec![pixel.clone(); shape.strip[0]]); 2 * self.down.radius() + 1];
            self.down.apply_centred(&taps).slice(0..1)
        };
        self.source.extend(corner.n, x, at, of_constant)
    }
}
