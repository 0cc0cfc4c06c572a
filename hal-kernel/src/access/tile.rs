//! Part of an image, copied into a workgroup's shared memory.

use super::packed::{Stretch, from_memory_start};
use super::{Accessor, Extent, Format, Run, Span, alignment_of, checked};
use crate::argument::Binder;
use crate::language::checks::Declared;
use crate::language::trace::{Pointer, reject};
use crate::{Argument, Equal, I32, U32, barrier, kernel, thread_id, workgroup_id, workgroup_size};

/// More than shared memory holds of the smallest pixels in one row or column.
const MOST_SIDE: usize = 1 << 20;

/// A block of pixels and the halo around it. It is read at the image's own coordinates, and is zero elsewhere.
///
/// The whole workgroup must make a tile together. Its threads share the work, read each pixel from the source once, and
/// wait for each other. Past the image's edge the tile holds the source's border. A loop that makes
/// a tile in each round needs a [`barrier`] after the round's last read.
#[derive(Clone, Debug)]
pub struct Tile {
    memory: Declared,
    format: Format,
    /// The image that it is part of.
    n: I32,
    /// The image's row and column at the first byte.
    origin: [I32; 2],
    /// A power of two that the origin's column is a multiple of.
    multiple: usize,
    row_bytes: usize,
    rows: usize,
    /// The columns that hold pixels. Those beside them only keep the rows aligned.
    columns: std::ops::Range<usize>,
    /// The source's images, rows and columns.
    size: [I32; 3],
}

#[kernel]
impl Tile {
    /// A pixel for each thread: the one at its global id along x and y, in the image of its workgroup's index along z.
    pub fn of_workgroup(source: &impl Accessor, halo: [usize; 2]) -> Self {
        let ([columns, rows, _], [x, y, n]) = (workgroup_size(), workgroup_id());
        let top = Span::aligned(n.cast(), (y * rows).cast(), (x * columns).cast(), columns as usize);
        Self::new(source, top, rows as usize, halo)
    }

    /// The block of `rows` rows from `top` down. `halo` is the rows above and below it, and the columns on each side.
    pub fn new(source: &impl Accessor, top: Span, rows: usize, halo: [usize; 2]) -> Self {
        let format = source.format();
        // Runs are whole words, and start where the block does, so that they are as aligned as it is.
        let run = format.group();
        let is_sound = [rows, top.pixels].iter().chain(&halo).all(|&side| side <= MOST_SIDE) && rows * top.pixels > 0;
        if !is_sound {
            let columns = top.pixels;
            reject(format_args!("a tile cannot have {rows} rows of {columns} pixels and a halo of {halo:?}"));
            return Self::new(source, top.pixel(0), 1, [0, 0]);
        }
        let (margin, rows) = (halo[1].next_multiple_of(run), rows + 2 * halo[0]);
        let (start, end) = (margin - halo[1], margin + top.pixels + halo[1]);
        let row_bytes = end.next_multiple_of(run) * format.bytes();
        let tile = Self {
            memory: Declared::new(rows.saturating_mul(row_bytes)),
            format,
            n: top.n,
            origin: [top.y - halo[0] as i32, top.x - margin as i32],
            multiple: run.min(alignment_of(top.multiple as u64)),
            row_bytes,
            rows,
            columns: start..end,
            size: [source.batches(), source.height(top.n), source.width(top.n)],
        };
        let (first, last) = (start.next_multiple_of(run), end - end % run);
        tile.fill(source, top.n, rows, start..first, first - start);
        tile.fill(source, top.n, rows, first..last, run);
        tile.fill(source, top.n, rows, last..end, end - last);
        barrier();
        tile
    }

    /// Copies some of the tile's columns, in runs of `pixels` that the threads take in turn.
    fn fill(&self, source: &impl Accessor, n: I32, rows: usize, columns: std::ops::Range<usize>, pixels: usize) {
        if columns.is_empty() {
            return;
        }
        let ([x, y, z], [width, height, depth]) = (thread_id(), workgroup_size());
        let (thread, runs_in_row) = ((z * height + y) * width + x, (columns.len() / pixels) as u32);
        // A lone run is aligned as its start is, and a series as its step is too.
        let step = if runs_in_row > 1 { pixels } else { 0 };
        let multiple = alignment_of((columns.start | step) as u64);
        for index in (thread..rows as u32 * runs_in_row).step_by(width * height * depth) {
            let (row, column) = (index / runs_in_row, index % runs_in_row * pixels as u32 + columns.start as u32);
            let (y, x) = (self.origin[0] + row.cast::<i32>(), self.origin[1] + column.cast::<i32>());
            let run = source.read(Span { multiple: multiple.min(self.multiple), ..Span::new(n, y, x, pixels) });
            if checked::fits(&run, self.format, pixels) {
                self.stretch(row, column, pixels, multiple).write(&run);
            }
        }
    }

    /// Pixels from a column of the tile that is a multiple of `multiple`.
    fn stretch(&self, row: U32, column: U32, pixels: usize, multiple: usize) -> Stretch {
        let offset = row * self.row_bytes as u32 + column * self.format.bytes() as u32;
        let start = Pointer { memory: self.memory.memory(), offset: offset.handle, displacement: 0 };
        Stretch {
            start,
            alignment: alignment_of((self.row_bytes | (multiple * self.format.bytes())) as u64),
            in_whole_words: Some(from_memory_start(start)),
            format: self.format,
            pixels,
        }
    }
}

// SAFETY: whatever decides the order of the fields is bound as structure before them.
unsafe impl Argument for Tile {
    fn bind(&mut self, binder: &mut Binder) {
        binder.is_foreign = true;
    }
}

impl Extent for Tile {
    fn format(&self) -> Format {
        self.format
    }

    fn batches(&self) -> I32 {
        self.size[0]
    }

    fn height(&self, _: I32) -> I32 {
        self.size[1]
    }

    fn width(&self, _: I32) -> I32 {
        self.size[2]
    }
}

impl Accessor for Tile {
    fn read(&self, span: Span) -> Run {
        let multiple = self.multiple.min(alignment_of(span.multiple as u64));
        // In the tile's own coordinates, the promise of alignment is tested on what the address is made of.
        let span = Span { y: span.y - self.origin[0], x: span.x - self.origin[1], multiple, ..span };
        let contains = |span: Span, _| {
            let (first, columns) = (self.columns.start as i32, self.columns.len() as i32);
            span.n.equal(&self.n)
                & checked::all_within(span.y, 1, I32::new(self.rows as i32))
                & checked::all_within(span.x - first, span.pixels, columns.into())
        };
        let load = |span: Span, _| vec![self.stretch(span.y.cast(), span.x.cast(), span.pixels, span.multiple).read()];
        checked::read_where(contains, self.format, span, 1, load).remove(0)
    }
}
