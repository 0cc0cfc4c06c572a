//! Sharing out a sink in small blocks, one for each thread.
//!
//! A block that would pass the right or the bottom edge is moved back inside, so that all blocks are made alike, and its
//! thread stores only the part that is its own.

use umat_hal_api::DeviceInfo;
use umat_hal_kernel::access::{Format, Run, Sink, Span};
use umat_hal_kernel::{Argument, Grid, I32, Shared, U32, barrier, global_id, kernel, thread_id, workgroup_size};

/// The shared memory that leaves room for many workgroups at once.
const MOST_SHELF_BYTES: usize = 16 << 10;

/// What a read may touch past the end of the shelf, in words.
const SLACK: usize = 4;

/// The blocks of one launch.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Blocks {
    pixels: usize,
    rows: usize,
    /// Whether the width is no multiple of a block's.
    is_ragged: bool,
    /// Whether blocks pass through a [`Shelf`].
    is_shelved: bool,
}

/// The top row of this thread's block of `pixels` by `rows`, before any move.
pub fn own_span(pixels: usize, rows: usize) -> Span {
    let [column, row, n] = global_id().map(U32::cast::<i32>);
    Span::aligned(n, row * rows as i32, column * pixels as i32, pixels)
}

impl Blocks {
    /// For a sink of these columns, rows and images. A block's `pixels` are a power of two.
    pub fn new(
        [pixels, rows]: [usize; 2],
        threads: [u32; 3],
        sink: &impl Sink,
        [width, height, images]: [u64; 3],
        device: &DeviceInfo,
    ) -> (Self, Grid) {
        let bytes = (threads[0] * threads[1]) as usize * rows * pixels * sink.format().bytes() + 4 * SLACK;
        // A run that takes only two stores is not worth the barrier.
        let is_unaligned = pixels > 1 && sink.lead(I32::new(0), I32::new(0), pixels / 2).is_some();
        let fits = sink.format().packs(pixels) && bytes <= MOST_SHELF_BYTES.min(device.shared_memory_bytes as usize);
        let blocks =
            Self { pixels, rows, is_ragged: !width.is_multiple_of(pixels as u64), is_shelved: is_unaligned && fits };
        (blocks, Grid::covering([width.div_ceil(pixels as u64), height.div_ceil(rows as u64), images], threads))
    }
}

#[kernel]
impl Blocks {
    /// Stores the rows that `make` gives for the top row of this thread's block. All threads must call it.
    ///
    /// In a sink that is smaller than a block, that starts before the first row or column.
    pub fn fill(&self, sink: &impl Sink, make: impl Fn(Span) -> Vec<Run>) {
        let own = own_span(self.pixels, self.rows);
        let (width, height) = (sink.width(own.n), sink.height(own.n));
        let mut span = Span { y: own.y.min(height - self.rows as i32), ..own };
        if self.is_ragged {
            span = Span::new(own.n, span.y, own.x.min(width - self.pixels as i32), self.pixels);
        }
        let shelf = self.is_shelved.then(|| Shelf::new(*self, sink.format()));
        if (own.x < width) & (own.y < height) {
            match &shelf {
                Some(shelf) => shelf.put(&make(span)),
                None => self.store(sink, own, span, &make(span)),
            }
        }
        if let Some(shelf) = shelf {
            barrier();
            shelf.store(sink, own, span.y);
        }
    }

    /// Stores what the block at `own` has of the one that was made at `span`.
    fn store(&self, sink: &impl Sink, own: Span, span: Span, rows: &[Run]) {
        for (row, run) in rows.iter().enumerate() {
            let span = span.below(row);
            if span.y >= own.y {
                if !self.is_ragged || span.x == own.x {
                    sink.write(Span { y: span.y, ..own }, run.clone());
                } else {
                    for index in 1..self.pixels {
                        if span.pixel(index).x >= own.x {
                            sink.write(span.pixel(index), run.slice(index..index + 1));
                        }
                    }
                }
            }
        }
    }
}

/// The blocks of a workgroup's row of threads, side by side in shared memory.
///
/// Where a sink's rows start unaligned, the threads cut them anew into runs that each take one wide store.
struct Shelf {
    blocks: Blocks,
    format: Format,
    memory: Shared<u32>,
    /// The first word of this thread's row of blocks.
    start: U32,
}

/// How a row of the shelf is cut.
#[derive(Clone, Copy)]
struct Cut {
    /// The pixels before its first run.
    head: I32,
    runs: I32,
}

#[kernel]
impl Shelf {
    fn new(blocks: Blocks, format: Format) -> Self {
        let [lanes, bands, _] = workgroup_size();
        let band_words = lanes * (blocks.rows * blocks.pixels * format.bytes() / 4) as u32;
        let memory = Shared::new((bands * band_words) as usize + SLACK);
        Self { blocks, format, memory, start: thread_id()[1] * band_words }
    }

    fn run_words(&self) -> usize {
        self.blocks.pixels * self.format.bytes() / 4
    }

    fn pitch(&self) -> usize {
        workgroup_size()[0] as usize * self.run_words()
    }

    fn put(&self, rows: &[Run]) {
        let place = self.memory.words(self.start + thread_id()[0] * self.run_words() as u32, self.run_words());
        rows.iter().enumerate().for_each(|(row, run)| place.skip(row * self.pitch()).write(&run.words()));
    }

    fn take(&self, row: I32, column: I32, pixels: usize) -> Run {
        let (bytes, whole) = (self.format.bytes(), pixels.next_multiple_of(self.format.group()));
        let start = self.memory.words(self.start + row.cast::<u32>() * self.pitch() as u32, 1);
        let words = start.read_after(column.cast::<u32>() * bytes as u32, bytes, whole * bytes / 4);
        let run = Run::from_words(self.format, &words);
        if whole == pixels { run.clone() } else { run.slice(0..pixels) }
    }

    /// Stores this thread's share: a run of each row, and some loose pixels. The blocks begin at row `top`.
    fn store(&self, sink: &impl Sink, own: Span, top: I32) {
        let (Blocks { pixels, rows, .. }, n) = (self.blocks, own.n);
        let (lane, lanes, run) = (thread_id()[0].cast::<i32>(), workgroup_size()[0] as i32, pixels as i32);
        let left = own.x - lane * run;
        let columns = (sink.width(n) - left).min(lanes * run);
        // The block that was moved left lies in its own place on the shelf, and so is never part of a run.
        let unmoved = columns & -run;
        let cut = |y: I32| {
            let head = (-sink.lead(n, y, pixels).unwrap_or_default() & (run - 1)).min(unmoved);
            Cut { head, runs: (unmoved - head) >> pixels.ilog2() }
        };
        for row in 0..rows {
            let y = top + row as i32;
            let Cut { head, runs } = cut(y);
            if (y >= own.y) & (lane < runs) {
                let column = head + lane * run;
                let span = Span { led: true, ..Span::new(n, y, left + column, pixels) };
                sink.write(span, self.take(I32::new(row as i32), column, pixels));
            }
        }
        // Neighbouring threads take neighbouring pixels, whose stores then merge.
        for slot in (lane..(rows * pixels) as i32).step_by(lanes) {
            let row = slot >> pixels.ilog2();
            let Cut { head, runs } = cut(top + row);
            let loose = (top + row >= own.y).select::<i32>(columns - runs * run, 0);
            for index in (slot & (run - 1)..loose).step_by(run) {
                let column = (index < head).select::<i32>(index, index + runs * run);
                let place = (column < unmoved).select::<i32>(column, column + run - (columns - unmoved));
                sink.write(Span::new(n, top + row, left + column, 1), self.take(row, place, 1));
            }
        }
    }
}
