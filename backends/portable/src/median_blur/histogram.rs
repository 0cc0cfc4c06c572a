//! Medians of large squares of u8, by Huang's method.
//!
//! Each thread walks down one column with a histogram of its window in shared memory. A step exchanges one line of
//! taps, and then moves the median from where it was, so its cost grows with the side and not with the area.

use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Sink};
use umat_hal_kernel::{Argument, Grid, I32, Launch, Pixel, Shared, SharedWords, U32, global_id, kernel, thread_id};

/// Their histograms fill the least shared memory that a device may have, each in a bank of its own.
const THREADS: u32 = 32;

/// Each word of a histogram counts two neighbouring values.
const PAIRS: u32 = 128;

/// The taps whose loads are in flight together.
const BATCH: usize = 4;

/// Filters a `source` of one channel, which has a border. `size` is the columns, rows and images of it and of `sink`.
pub(super) fn launch(
    side: usize,
    source: impl Accessor,
    sink: impl Sink,
    [width, height, images]: [u64; 3],
    device: &DeviceInfo,
) -> Result<Launch> {
    // A longer walk spreads the cost of its first window, and a shorter one leaves more threads.
    let walk = (4 * side).min(128);
    let grid = Grid::covering([width, height.div_ceil(walk as u64), images], [THREADS, 1, 1]);
    let [side, walk] = [side, walk].map(|count| I32::new(count as i32));
    Launch::new(median_by_histogram, Walk { source, sink, side, walk }, grid, device)
}

#[derive(Argument)]
struct Walk<A, S> {
    source: A,
    sink: S,
    side: I32,
    /// The rows that a thread makes.
    walk: I32,
}

#[kernel]
fn median_by_histogram<A: Accessor, S: Sink>(arguments: &Walk<A, S>) {
    let (&Walk { ref source, ref sink, side, walk }, [x, band, n]) = (arguments, global_id().map(U32::cast::<i32>));
    let histogram = Histogram(Shared::new((PAIRS * THREADS) as usize));
    if x >= sink.width(n) {
        return;
    }
    for pair in U32::new(0)..PAIRS {
        histogram.pair(pair).write(&[U32::new(0)]);
    }
    let (top, radius, rank) = (band * walk, side >> 1, ((side * side) >> 1).cast::<u32>());
    // The pair of values that held the last median, and the taps below it.
    let (mut pair, mut below) = (U32::new(PAIRS / 2), U32::new(0));
    for y in top - side + 1..(top + walk).min(sink.height(n)) {
        let is_full = y > top;
        for first in (-radius..radius + 1).step_by(BATCH as i32) {
            let taps =
                |y: I32| -> [U32; BATCH] { std::array::from_fn(|tap| source.at(n, y, x + first + tap as i32)[0]) };
            let (entering, leaving) = (taps(y + radius), taps(y - radius - 1));
            for tap in 0..BATCH {
                if first + tap as i32 <= radius {
                    below += histogram.count(entering[tap], 1, pair);
                    if is_full {
                        below -= histogram.count(leaving[tap], u32::MAX, pair);
                    }
                }
            }
        }
        if y >= top {
            while below > rank {
                pair -= 1;
                below -= total(histogram.read(pair));
            }
            let mut counts = histogram.read(pair);
            while below + total(counts) <= rank {
                below += total(counts);
                pair += 1;
                counts = histogram.read(pair);
            }
            let is_odd = below + (counts & 0xffff) <= rank;
            sink.put::<u32>(n, y, x, Pixel::splat(2 * pair + is_odd.cast::<u32>(), 1));
        }
    }
}

/// The histograms of a workgroup, of which each thread sees its own.
struct Histogram(Shared<u32>);

#[kernel]
impl Histogram {
    fn pair(&self, pair: U32) -> SharedWords {
        self.0.words(pair * THREADS + thread_id()[0], 1)
    }

    fn read(&self, pair: U32) -> U32 {
        self.pair(pair).read(1)[0]
    }

    /// Adds `change` to a value's count, and gives 1 if the value is below this pair.
    fn count(&self, value: U32, change: u32, pair: U32) -> U32 {
        self.pair(value >> 1).write(&[self.read(value >> 1) + (change << ((value & 1) * 16))]);
        (value >> 1 < pair).cast()
    }
}

fn total(counts: U32) -> U32 {
    (counts & 0xffff) + (counts >> 16)
}
