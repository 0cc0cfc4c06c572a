//! `integral`, in three launches over bands of rows, of which only the last touches the output.
//!
//! The first sums each band's columns, and the second turns those into the sums above each band. In the third a workgroup
//! goes along its band, adding the band's own rows and scanning across.

use std::marker::PhantomData;

use umat_hal_api::ops::integral::Params;
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Extent, Image, Sink, View};
use umat_hal_kernel::workgroup::{self, Records, lane};
use umat_hal_kernel::{
    Argument, Grid, I32, Launch, Number, Operand, Pixel, Plan, Shared, U32, Val, barrier, global_id, kernel, thread_id,
    workgroup_id,
};

use crate::reduction::THREADS;
use crate::rounds::check_rounds;

/// The rows of a band.
const ROWS: u32 = 8;

/// The columns that a workgroup of the second launch takes, and the threads that share each one's bands.
const STRIP: [u32; 2] = [16, 16];

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    match Params::new(request)?.dtype {
        DType::I32 => plan_in::<i32>(request, device),
        _ if request.input(0)?.dtype().is_float() => plan_in::<f64>(request, device),
        _ => plan_in::<i64>(request, device),
    }
}

fn plan_in<T: Number>(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let source = View::pixels(Operand::Input(0), request.input(0)?)?.planes();
    let sink = View::pixels(Operand::Output(0), &request.outputs[0])?.planes();
    let ([width, height, planes], mut plan) = (sink.size(), Plan::default());
    let bands = height.div_ceil(ROWS.into());
    check_rounds(width.div_ceil(THREADS.into()).max(2 * bands.div_ceil(STRIP[1].into())) as usize, device)?;
    let columns = Columns {
        sums: Records::new(&mut plan, planes * bands * width, Val::<T>::default())?,
        width: U32::new(width as u32),
        bands: U32::new(bands as u32),
    };
    let terms = Terms { source: Image::new(&source)?, squares: Params::new(request)?.squares, summed_in: PhantomData };
    let along = [THREADS, 1, 1];
    plan.launches = vec![
        Launch::new(
            sum_bands,
            (terms.clone(), columns.clone()),
            Grid::covering([width, bands, planes], along),
            device,
        )?,
        Launch::new(sum_above, columns.clone(), Grid::covering([width, 1, planes], [STRIP[0], STRIP[1], 1]), device)?,
        Launch::new(
            scan_bands,
            ((terms, columns), Image::new(&sink)?),
            Grid::groups([bands, 1, planes], along),
            device,
        )?,
    ];
    Ok(plan)
}

/// What each place of the output adds: the pixel above and to its left.
#[derive(Argument, Clone)]
struct Terms<T: Number> {
    source: Image,
    squares: bool,
    summed_in: PhantomData<T>,
}

#[kernel]
impl<T: Number> Terms<T> {
    /// Those of one column of a band. Their loads are unconditional, and so in flight together.
    fn of_band(&self, plane: U32, band: U32, column: U32) -> Vec<Val<T>> {
        let (n, x) = (plane.cast::<i32>(), column.cast::<i32>() - 1);
        let term = |row: u32| {
            let y: I32 = (band * ROWS + row).cast::<i32>() - 1;
            let (inside_y, inside_x) = (y.clamp(0, self.source.height(n) - 1), x.clamp(0, self.source.width(n) - 1));
            let value = self.source.at::<T>(n, inside_y, inside_x)[0];
            ((inside_y == y) & (inside_x == x)).select(if self.squares { value * value } else { value }, T::default())
        };
        (0..ROWS).map(term).collect()
    }
}

/// A sum for each column of each band.
#[derive(Argument, Clone)]
struct Columns<T: Number> {
    sums: Records<Val<T>>,
    width: U32,
    bands: U32,
}

#[kernel]
impl<T: Number> Columns<T> {
    /// It lies outside the sums if the column does.
    fn index(&self, plane: U32, band: U32, column: U32) -> U32 {
        (column < self.width).select((plane * self.bands + band) * self.width + column, u32::MAX)
    }
}

fn sum_bands<T: Number>((terms, columns): &(Terms<T>, Columns<T>)) {
    let [column, band, plane] = global_id();
    columns.sums.store(columns.index(plane, band, column), &terms.of_band(plane, band, column).into_iter().sum());
}

#[kernel]
fn sum_above<T: Number>(columns: &Columns<T>) {
    let ([column, share, plane], bands) = (global_id(), (columns.bands + (STRIP[1] - 1)) / STRIP[1]);
    let (first, end) = (share * bands, columns.bands.min((share + 1) * bands));
    let (shares, mut own) = (Shared::<T>::new((STRIP[0] * STRIP[1]) as usize), Val::<T>::default());
    for band in first..end {
        own += columns.sums.load(columns.index(plane, band, column));
    }
    shares[lane()] = own;
    barrier();
    let mut above = Val::<T>::default();
    for earlier in 0u32..share {
        above += shares[earlier * STRIP[0] + thread_id()[0]];
    }
    for band in first..end {
        let index = columns.index(plane, band, column);
        let sum = columns.sums.load(index);
        columns.sums.store(index, &above);
        above += sum;
    }
}

#[kernel]
fn scan_bands<T: Number>(((terms, columns), sink): &((Terms<T>, Columns<T>), Image)) {
    let ([band, _, plane], zeros) = (workgroup_id(), vec![Val::<T>::default(); ROWS as usize]);
    let add = |one: &Vec<Val<T>>, other: &Vec<Val<T>>| -> Vec<Val<T>> {
        one.iter().zip(other).map(|(&one, &other)| one + other).collect()
    };
    let (n, mut left) = (plane.cast::<i32>(), zeros.clone());
    for first in (0u32..columns.width).step_by(THREADS) {
        let column = first + lane();
        let own =
            running_sums(columns.sums.load(columns.index(plane, band, column)), terms.of_band(plane, band, column));
        let scan = workgroup::scan(own.clone(), zeros.clone(), add);
        for (row, sum) in (0u32..).zip(add(&left, &add(&scan.before, &own))) {
            let y = (band * ROWS + row).cast::<i32>();
            if (column < columns.width) & (y < sink.height(n)) {
                sink.put(n, y, column.cast(), Pixel::<T>::splat(sum, 1));
            }
        }
        left = add(&left, &scan.total);
    }
}

fn running_sums<T: Number>(start: Val<T>, terms: Vec<Val<T>>) -> Vec<Val<T>> {
    let step = |sum: &mut Val<T>, term| {
        *sum += term;
        Some(*sum)
    };
    terms.into_iter().scan(start, step).collect()
}
