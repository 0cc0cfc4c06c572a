//! `gemm`. A workgroup makes one square tile of the output, from slabs of both factors that pass through shared memory.
//!
//! Where the tiles are too few to fill the device, the depth is cut into parts, and a second launch adds their sums.

mod ending;

use umat_hal_api::ops::gemm::{BLOCK, Matrices, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{Axis, DType, DeviceInfo, Features, Result, TensorDesc};
use umat_hal_kernel::access::{Accessor, Border, Bordered, Extent, Image, Run, Sink, Span, View};
use umat_hal_kernel::{
    Argument, F64, Float, Grid, I32, Launch, Operand, Plan, Shared, U32, Val, barrier, kernel, per_pixel, thread_id,
    workgroup_id,
};

use self::ending::{Scaled, Total};
use crate::rounds::check_rounds;
use crate::scratch::scratch;

/// The threads along each side of a workgroup.
const SIDE: usize = 16;
/// The elements that move together. A thread's share of a tile is made of squares of this side.
const RUN: usize = 4;
/// A shorter part of the depth would spend more on its sums than on its products.
const LEAST_PART: u64 = 64;
/// From this many sums on, tiles of twice the side still fill a large device.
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
    let (depth, units) = (src1.columns.size, u64::from(device.compute_units));
    let most_parts = (depth / LEAST_PART).clamp(1, units.max(1));
    let is_large = dtype == DType::F32 && count * rows * columns * most_parts >= LARGE_OUTPUT && rows.min(columns) > 64;
    let mut tile = Tile { squares: if is_large { 2 } else { 1 }, slabs: 2 };
    if 2 * tile.slabs * tile.slab_len() * dtype.size() > device.shared_memory_bytes as usize {
        tile.slabs = 1;
    }
    let [across, down] = [columns, rows].map(|side| side.div_ceil(tile.side() as u64));
    let at_once = units * if is_large { 1 } else { 4 };
    let parts = (at_once / (across * down * count).max(1)).clamp(1, most_parts);
    let part = depth.div_ceil(parts).next_multiple_of(tile.depth() as u64);
    let parts = depth.div_ceil(part);
    check_rounds(part as usize / tile.depth(), device)?;

    let input = |index: usize, matrices: Matrices| image(Operand::Input(index), request.input(index)?, matrices);
    // Both factors are seen with the depth down their columns, unless it lies closer along their rows in memory.
    let factor = |index: usize, matrices: Matrices| {
        let is_deep = matrices.rows.stride == dtype.size() as i64;
        input(index, if is_deep { matrices.transposed() } else { matrices })
            .map(|source| Factor { source: Bordered::new(source, Border::Constant), is_deep })
    };
    let scalar = |number: f64| F64::new(number).cast::<T>();
    let sink = Scaled {
        alpha: scalar(alpha),
        addend: src3.map(|src3| input(2, src3).map(|source| (source, scalar(beta)))).transpose()?,
        sink: image(Operand::Output(0), &request.outputs[0], dst)?,
    };
    let product = Product {
        factors: [factor(0, src1.transposed())?, factor(1, src2)?],
        parts: U32::new(parts as u32),
        part: I32::new(part as i32),
        tile,
        is_fused: device.features.contains(Features::EXACT_FMA),
    };
    let grid = Grid::groups([across, down, count * parts], [(SIDE * SIDE) as u32, 1, 1]);
    if parts == 1 {
        return Ok(Launch::new(gemm::<T, _, _>, (product, sink), grid, device)?.into());
    }
    let mut plan = Plan::default();
    let sums = scratch(sink.format(), [columns, rows, count * parts], &mut plan)?;
    let total = Total { sums: sums.clone(), parts: I32::new(parts as i32) };
    plan.launches.push(Launch::new(gemm::<T, _, _>, (product, sums), grid, device)?);
    plan.launches.push(per_pixel::launch(total, sink, [columns, rows, count], RUN, device)?);
    Ok(plan)
}

fn image(operand: Operand, desc: &TensorDesc, Matrices { batch, rows, columns, .. }: Matrices) -> Result<Image> {
    let channels = Axis { size: 1, stride: desc.dtype().size() as i64 };
    Image::new(&View { axes: vec![batch, rows, columns], channels, ..View::elements(operand, desc) })
}

#[derive(Argument, Clone, Copy)]
struct Tile {
    /// A thread's squares along each side.
    squares: usize,
    /// Those of each factor in shared memory. With two, one barrier parts the writing of each from its reading.
    slabs: usize,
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

    fn slab_len(self) -> usize {
        self.depth() * self.pitch()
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
        // What lies past the side is never stored, and the last run is quicker to read than the border.
        let [y, x] = match self.is_deep {
            true => [(start + along).min(self.source.height(n) - 1), depth + deeper],
            false => [depth + deeper, (start + along).min((self.source.width(n) - 1) & -(RUN as i32))],
        };
        self.source.read(Span::aligned(n, y, x, RUN)).values()
    }

    fn stage<T: Float>(&self, tile: Tile, run: &[Val<T>], slabs: Shared<T>, slab: U32) {
        let [deeper, along] = self.share(tile);
        let at = slab + deeper * tile.pitch() as u32 + along;
        for (index, part) in run.chunks(if self.is_deep { 1 } else { RUN }).enumerate() {
            slabs.write_aligned(at + (index * tile.pitch()) as u32, part);
        }
    }
}

#[derive(Argument)]
struct Product<A: Accessor> {
    factors: [Factor<A>; 2],
    /// The parts of the depth, each of which has a matrix of its own in the sink.
    parts: U32,
    /// The depth of each, in whole slabs.
    part: I32,
    tile: Tile,
    /// Whether a fused multiply-add is one instruction.
    is_fused: bool,
}

#[kernel]
fn gemm<T: Float, A: Accessor, S: Sink>((call, sink): &(Product<A>, S)) {
    let (tile, [column, row, matrix]) = (call.tile, workgroup_id().map(U32::cast::<i32>));
    let n = (workgroup_id()[2] / call.parts).cast::<i32>();
    let first = (matrix - n * call.parts.cast::<i32>()) * call.part;
    let corner = [row * tile.side() as i32, column * tile.side() as i32];
    let starts = [tile.starts(thread_id()[0] / SIDE as u32), tile.starts(thread_id()[0] % SIDE as u32)];
    let slabs = [0usize; 2].map(|_| Shared::<T>::new(tile.slabs * tile.slab_len()));
    let load = |depth: I32| -> Vec<Val<T>> {
        call.factors.iter().zip(corner).flat_map(|(factor, start)| factor.load(tile, n, depth, start)).collect()
    };

    let zeros = vec![Val::<T>::default(); (tile.squares * RUN).pow(2)];
    let (mut sums, mut totals) = (zeros.clone(), zeros.clone());
    let (mut runs, mut slab) = (load(first), U32::new(0));
    for depth in (first..call.factors[0].depth(n).min(first + call.part)).step_by(tile.depth() as i32) {
        for ((factor, run), slabs) in call.factors.iter().zip(runs.chunks(RUN)).zip(slabs) {
            factor.stage(tile, run, slabs, slab);
        }
        barrier();
        // The next slabs are on their way while these are multiplied.
        runs = load(depth + tile.depth() as i32);
        sums = call.add_products(&sums, slabs, slab, &starts);
        if tile.slabs == 2 {
            slab ^= tile.slab_len() as u32;
        } else {
            barrier();
        }
        if (depth.cast::<u32>() + tile.depth() as u32) % BLOCK == 0 {
            totals = added(&totals, &sums);
            sums = zeros.clone();
        }
    }
    write(sink, &added(&totals, &sums), matrix, corner, &starts);
}

fn added<T: Float>(totals: &[Val<T>], sums: &[Val<T>]) -> Vec<Val<T>> {
    totals.iter().zip(sums).map(|(&total, &sum)| total + sum).collect()
}

impl<A: Accessor> Product<A> {
    /// The sums are a thread's rows in turn, and `starts` those of its squares down and across.
    fn add_products<T: Float>(
        &self,
        sums: &[Val<T>],
        slabs: [Shared<T>; 2],
        slab: U32,
        starts: &[Vec<U32>; 2],
    ) -> Vec<Val<T>> {
        (0..self.tile.depth()).fold(sums.to_vec(), |sums, depth| {
            let [down, across]: [Vec<_>; 2] = [0, 1].map(|side| {
                let at = (depth * self.tile.pitch()) as u32;
                starts[side].iter().flat_map(|&start| slabs[side].read_aligned(slab + start + at, RUN)).collect()
            });
            let pairs = down.iter().flat_map(|&a| across.iter().map(move |&b| (a, b)));
            pairs.zip(sums).map(|((a, b), sum)| if self.is_fused { a.mul_add(b, sum) } else { sum + a * b }).collect()
        })
    }
}

fn write<T: Float>(sink: &impl Sink, sums: &[Val<T>], n: I32, [top, left]: [I32; 2], [down, across]: &[Vec<U32>; 2]) {
    let rows = down.iter().flat_map(|&start| (0..RUN as i32).map(move |row| top + start.cast::<i32>() + row));
    let spans = rows.flat_map(|y| across.iter().map(move |&start| Span::aligned(n, y, left + start.cast(), RUN)));
    for (span, sums) in spans.zip(sums.chunks(RUN)) {
        sink.write_clipped(span, Run::from_values(sink.format(), sums));
    }
}
