//! `gemm`. A workgroup makes one square tile of the output, from slabs of both factors that pass through shared memory.

use umat_hal_api::ops::gemm::{BLOCK, Matrices, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{Axis, DType, DeviceInfo, Features, Result, TensorDesc};
use umat_hal_kernel::access::{Accessor, Border, Bordered, Extent, Image, Run, Sink, Span, View};
use umat_hal_kernel::{
    Argument, F64, Float, Grid, I32, Launch, Operand, Plan, Shared, U32, Val, barrier, kernel, thread_id, workgroup_id,
};

use crate::rounds::check_rounds;

/// The threads along each side of a workgroup.
const SIDE: usize = 16;
/// The elements that move together. A thread's share of a tile is made of squares of this side.
const RUN: usize = 4;
/// From this many output elements on, tiles of twice the side still fill a large device.
const LARGE_OUTPUT: u64 = 1 << 20;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    match request.input(0)?.dtype() {
        DType::F32 => plan_in::<f32>(request, device),
        _ => plan_in::<f64>(request, device),
    }
}

fn plan_in<T: Float>(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let Params { dtype, src1, src2, src3, dst, alpha, beta, .. } = Params::new(request)?;
    let [count, rows, columns] = [dst.batch, dst.rows, dst.columns].map(|axis| axis.size);
    let is_large = dtype == DType::F32 && count * rows * columns >= LARGE_OUTPUT && rows.min(columns) > 64;
    let tile = Tile { squares: if is_large { 2 } else { 1 } };
    check_rounds(src1.columns.size.div_ceil(tile.depth() as u64) as usize, device)?;

    let input = |index: usize, matrices: Matrices| {
        Ok(Bordered::new(image(Operand::Input(index), request.input(index)?, matrices)?, Border::Constant))
    };
    // Both factors are seen with the depth down their columns, unless it lies closer along their rows in memory.
    let factor = |index: usize, matrices: Matrices| {
        let is_deep = matrices.rows.stride == dtype.size() as i64;
        input(index, if is_deep { matrices.transposed() } else { matrices }).map(|source| Factor { source, is_deep })
    };
    let scalar = |number: f64| F64::new(number).cast::<T>();
    let arguments = Gemm {
        factors: [factor(0, src1.transposed())?, factor(1, src2)?],
        alpha: scalar(alpha),
        addend: src3.map(|src3| input(2, src3).map(|source| (source, scalar(beta)))).transpose()?,
        sink: image(Operand::Output(0), &request.outputs[0], dst)?,
        tile,
        is_fused: device.features.contains(Features::EXACT_FMA),
    };
    let tiles = [columns.div_ceil(tile.side() as u64), rows.div_ceil(tile.side() as u64), count];
    Ok(Launch::new(gemm, arguments, Grid::groups(tiles, [(SIDE * SIDE) as u32, 1, 1]), device)?.into())
}

fn image(operand: Operand, desc: &TensorDesc, Matrices { batch, rows, columns, .. }: Matrices) -> Result<Image> {
    let channels = Axis { size: 1, stride: desc.dtype().size() as i64 };
    Image::new(&View { axes: vec![batch, rows, columns], channels, ..View::elements(operand, desc) })
}

#[derive(Argument, Clone, Copy)]
struct Tile {
    /// A thread's squares along each side.
    squares: usize,
}

impl Tile {
    fn side(self) -> usize {
        SIDE * RUN * self.squares
    }

    /// A slab's depth, such that each thread loads one run of it.
    fn depth(self) -> usize {
        SIDE / self.squares
    }

    /// The elements from one depth of a slab to the next. The spare run spreads a column over the banks.
    fn pitch(self) -> usize {
        self.side() + RUN
    }

    /// Where a thread's squares start along one side. They are spread out, so that neighbours read neighbouring runs.
    fn starts(self, thread: U32) -> Vec<U32> {
        (0..self.squares).map(|square| (thread + (square * SIDE) as u32) * RUN as u32).collect()
    }
}

/// One of the two matrices, with zeros around it.
#[derive(Argument)]
struct Factor<A: Accessor> {
    source: Bordered<A>,
    /// Whether its rows run along the depth.
    is_deep: bool,
}

impl<A: Accessor> Factor<A> {
    fn depth(&self, n: I32) -> I32 {
        if self.is_deep { self.source.width(n) } else { self.source.height(n) }
    }

    /// The depth and the place along the tile's side at which this thread's run of a slab starts.
    fn share(&self, tile: Tile) -> [U32; 2] {
        let runs = (if self.is_deep { tile.depth() } else { tile.side() } / RUN) as u32;
        let (line, along) = (thread_id()[0] / runs, thread_id()[0] % runs * RUN as u32);
        if self.is_deep { [along, line] } else { [line, along] }
    }

    /// This thread's run of the slab that starts at `depth`, and at `start` along the side.
    fn load<T: Float>(&self, tile: Tile, n: I32, depth: I32, start: I32) -> Vec<Val<T>> {
        let [deeper, along] = self.share(tile).map(U32::cast::<i32>);
        let [y, x] = if self.is_deep { [start + along, depth + deeper] } else { [depth + deeper, start + along] };
        self.source.read(Span::aligned(n, y, x, RUN)).values()
    }

    fn stage<T: Float>(&self, tile: Tile, run: &[Val<T>], slab: Shared<T>) {
        let [deeper, along] = self.share(tile);
        let at = deeper * tile.pitch() as u32 + along;
        for (index, part) in run.chunks(if self.is_deep { 1 } else { RUN }).enumerate() {
            slab.write_aligned(at + (index * tile.pitch()) as u32, part);
        }
    }
}

#[derive(Argument)]
struct Gemm<T: Float, A: Accessor, S> {
    factors: [Factor<A>; 2],
    alpha: Val<T>,
    addend: Option<(Bordered<A>, Val<T>)>,
    sink: S,
    tile: Tile,
    /// Whether a fused multiply-add is one instruction.
    is_fused: bool,
}

#[kernel]
fn gemm<T: Float, A: Accessor, S: Sink>(call: &Gemm<T, A, S>) {
    let (tile, [column, row, n]) = (call.tile, workgroup_id().map(U32::cast::<i32>));
    let corner = [row * tile.side() as i32, column * tile.side() as i32];
    let starts = [tile.starts(thread_id()[0] / SIDE as u32), tile.starts(thread_id()[0] % SIDE as u32)];
    let slabs = [0usize; 2].map(|_| Shared::<T>::new(tile.depth() * tile.pitch()));
    let load = |depth: I32| -> Vec<Val<T>> {
        call.factors.iter().zip(corner).flat_map(|(factor, start)| factor.load(tile, n, depth, start)).collect()
    };

    let zeros = vec![Val::<T>::default(); (tile.squares * RUN).pow(2)];
    let (mut sums, mut totals) = (zeros.clone(), zeros.clone());
    let mut runs = load(I32::new(0));
    for depth in (0..call.factors[0].depth(n)).step_by(tile.depth() as i32) {
        for ((factor, run), slab) in call.factors.iter().zip(runs.chunks(RUN)).zip(slabs) {
            factor.stage(tile, run, slab);
        }
        barrier();
        // The next slabs are on their way while these are multiplied.
        runs = load(depth + tile.depth() as i32);
        sums = call.add_products(&sums, slabs, &starts);
        barrier();
        if (depth.cast::<u32>() + tile.depth() as u32) % BLOCK == 0 {
            totals = added(&totals, &sums);
            sums = zeros.clone();
        }
    }
    call.write(&added(&totals, &sums), n, corner, &starts);
}

fn added<T: Float>(totals: &[Val<T>], sums: &[Val<T>]) -> Vec<Val<T>> {
    totals.iter().zip(sums).map(|(&total, &sum)| total + sum).collect()
}

impl<T: Float, A: Accessor, S: Sink> Gemm<T, A, S> {
    /// The sums are a thread's rows in turn, and `starts` those of its squares down and across.
    fn add_products(&self, sums: &[Val<T>], slabs: [Shared<T>; 2], starts: &[Vec<U32>; 2]) -> Vec<Val<T>> {
        (0..self.tile.depth()).fold(sums.to_vec(), |sums, depth| {
            let [down, across]: [Vec<_>; 2] = [0, 1].map(|side| {
                let at = (depth * self.tile.pitch()) as u32;
                starts[side].iter().flat_map(|&start| slabs[side].read_aligned(start + at, RUN)).collect()
            });
            let pairs = down.iter().flat_map(|&a| across.iter().map(move |&b| (a, b)));
            pairs.zip(sums).map(|((a, b), sum)| if self.is_fused { a.mul_add(b, sum) } else { sum + a * b }).collect()
        })
    }

    fn write(&self, sums: &[Val<T>], n: I32, [top, left]: [I32; 2], [down, across]: &[Vec<U32>; 2]) {
        let rows = down.iter().flat_map(|&start| (0..RUN as i32).map(move |row| top + start.cast::<i32>() + row));
        let spans = rows.flat_map(|y| across.iter().map(move |&start| Span::aligned(n, y, left + start.cast(), RUN)));
        for (span, sums) in spans.zip(sums.chunks(RUN)) {
            let mut results: Vec<_> = sums.iter().map(|&sum| sum * self.alpha).collect();
            if let Some((addend, beta)) = &self.addend {
                let terms = addend.read(span).values::<T>();
                results.iter_mut().zip(terms).for_each(|(result, term)| *result += term * *beta);
            }
            self.sink.write_clipped(span, Run::from_values(self.sink.format(), &results));
        }
    }
}
