//! Tiles against a formula, on the host executor.

use umat_hal_api::{DType, KernelFormat, Layout, TensorDesc};

use super::{Accessor, Border, Bordered, Extent, Format, Image, Run, Sink, Span, Tile, sizes_of};
use crate::argument::Buffer;
use crate::ir::Atomic;
use crate::language::trace;
use crate::{Argument, Grid, I32, Launch, Operand, emit, executor, global_id, kernel};

const SIZE: [usize; 3] = [2, 11, 22];

/// Counts the pixels that are read from it.
#[derive(Argument)]
struct Counted {
    inner: Bordered<Image>,
    count: Buffer,
}

impl Extent for Counted {
    fn format(&self) -> Format {
        self.inner.format()
    }

    sizes_of!(self => self.inner);
}

impl Accessor for Counted {
    fn read(&self, span: Span) -> Run {
        let (count, pixels) = (self.count.memory.at(0u32), span.pixels as u32);
        trace::with(|tracer| tracer.builder.atomic(Atomic::Add, count, &[pixels.into()]));
        self.inner.read(span)
    }
}

#[derive(Argument)]
struct Shift {
    source: Counted,
    sink: Image,
    halo: [usize; 2],
    by: [I32; 2],
}

/// Copies each pixel from `by` away, as the last of a span that starts at the halo's left end.
#[kernel]
fn shift(Shift { source, sink, halo, by }: &Shift) {
    let tile = Tile::of_workgroup(source, *halo);
    let [x, y, n] = global_id().map(|id| id.cast::<i32>());
    let mut pixel = tile.read(Span::new(n, y + by[0], x + by[1], 1));
    if by[1] == 0 {
        pixel = tile.read(Span::new(n, y + by[0], x - halo[1] as i32, halo[1] + 1)).slice(halo[1]..halo[1] + 1);
    }
    sink.write_clipped(Span::new(n, y, x, 1), pixel);
}

fn check(format: Format, [columns, rows]: [usize; 2], halo: [usize; 2]) {
    let [images, height, width] = SIZE;
    let shape = [images, height, width, format.channels].map(|size| size as u64);
    let desc = TensorDesc::dense(format.dtype, Layout::NHWC, &shape).unwrap();
    // No byte is large enough to make a NaN.
    let input: Vec<u8> = (0..desc.dense_bytes()).map(|index| (index * index / 7 % 113) as u8).collect();
    let grid = Grid::covering([width, height, images].map(|size| size as u64), [columns as u32, rows as u32, 1]);
    let cells =
        images * height.div_ceil(rows) * width.div_ceil(columns) * (rows + 2 * halo[0]) * (columns + 2 * halo[1]);

    for signs in [[-1, -1], [-1, 1], [0, 0], [1, -1], [1, 1]] {
        let by = [0, 1].map(|axis| signs[axis] * halo[axis] as i32);
        let inner = Bordered::new(Image::of(Operand::Input(0), &desc).unwrap(), Border::Wrap);
        let source = Counted { inner, count: Buffer::new(Operand::Output(1)) };
        let arguments =
            Shift { source, sink: Image::of(Operand::Output(0), &desc).unwrap(), halo, by: by.map(I32::new) };
        let launch = Launch::new(shift, arguments, grid, &emit::check::bare(KernelFormat::Ptx)).unwrap();
        if signs == [0, 0] && halo == [1, 1] {
            emit::check::assemble_everywhere(&launch.recipe.trace().unwrap()).unwrap();
        }
        let (mut output, mut count) = (vec![0; input.len()], 0u32);
        executor::run_plan(&launch.into(), &[&input], &mut [&mut output, bytemuck::bytes_of_mut(&mut count)]).unwrap();

        let case = format!("{format:?}, block {columns}x{rows}, halo {halo:?}, shift {by:?}");
        assert_eq!(count as usize, cells, "{case}");
        for (index, pixel) in output.chunks(format.bytes()).enumerate() {
            let wrap = |at: usize, by: i32, size: usize| (at as i32 + by).rem_euclid(size as i32) as usize;
            let (y, x) = (wrap(index / width % height, by[0], height), wrap(index % width, by[1], width));
            let from = (index / width / height * height + y) * width + x;
            assert_eq!(pixel, &input[from * format.bytes()..][..format.bytes()], "{case}, pixel {index}");
        }
    }
}

#[test]
fn any_block_and_halo() {
    for block in [[8, 4], [3, 5], [1, 1], [32, 2], [2, 11]] {
        for halo in [[0, 0], [1, 1], [0, 4], [2, 0], [6, 9]] {
            check(Format { dtype: DType::U8, channels: 3 }, block, halo);
        }
    }
}

#[test]
fn any_format() {
    for (&dtype, channels) in DType::ALL.iter().zip([1, 2, 3, 1, 4, 3, 3, 2]) {
        for (block, halo) in [([8, 4], [1, 1]), ([5, 2], [3, 6])] {
            check(Format { dtype, channels }, block, halo);
        }
    }
}
