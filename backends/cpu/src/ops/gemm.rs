//! Shares the output among threads in blocks, each of which `matrixmultiply` computes. It cuts the depth as the spec does.

use std::ops::{Mul, Range};

use umat_hal_api::ops::gemm::{Matrices, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, Result};

use crate::families::{Kernel, Origins};
use crate::simd::Level;
use crate::tasks;

/// Blocks start at multiples of this many rows or columns, which repay the packing of the other factor.
const STRIP: usize = 64;

/// Rows, depth and columns; alpha; each factor's start and two strides; beta; and the output's.
type Multiply<T> =
    unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

pub(super) fn prepare(_: Level, request: &Request<'_>) -> Result<Kernel> {
    let params = Params::new(request)?;
    Ok(match params.dtype {
        DType::F32 => kernel(params, [params.alpha as f32, params.beta as f32], matrixmultiply::sgemm),
        _ => kernel(params, [params.alpha, params.beta], matrixmultiply::dgemm),
    })
}

fn kernel<T>(params: Params, factors: [T; 2], multiply: Multiply<T>) -> Kernel
where
    T: Copy + From<u8> + Mul<Output = T> + Send + Sync + 'static,
{
    let [count, rows, columns] = [params.dst.batch, params.dst.rows, params.dst.columns].map(|axis| axis.size as usize);
    let (longer, shorter) = (rows.max(columns), rows.min(columns));
    let strips = longer.div_ceil(STRIP);
    let cost = (longer.min(STRIP) * shorter).saturating_mul(params.src1.columns.size as usize) / 4 + 1;
    Box::new(move |origins| {
        tasks::split(count * strips, cost, &|share| {
            for matrix in share.start / strips..share.end.div_ceil(strips) {
                let [start, end] =
                    [share.start, share.end].map(|strip| (strip.saturating_sub(matrix * strips) * STRIP).min(longer));
                let block = if rows >= columns { [start..end, 0..columns] } else { [0..rows, start..end] };
                // SAFETY: the block lies in the output, and in no other task's share.
                unsafe { fill(&params, factors, multiply, origins, matrix, block) };
            }
        });
    })
}

/// # Safety
/// Nothing else uses these rows and columns of the output.
unsafe fn fill<T: Copy + From<u8> + Mul<Output = T>>(
    &Params { src1, src2, src3, dst, .. }: &Params,
    [alpha, beta]: [T; 2],
    multiply: Multiply<T>,
    origins: &Origins,
    matrix: usize,
    [rows, columns]: [Range<usize>; 2],
) {
    let at = |origin: *mut u8, of: &Matrices, row: usize, column: usize| {
        let offset = matrix as i64 * of.batch.stride + row as i64 * of.rows.stride + column as i64 * of.columns.stride;
        origin.wrapping_offset(offset as isize).cast::<T>()
    };
    if let Some(src3) = src3 {
        for (row, column) in rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column))) {
            // SAFETY: `origins` lends both elements.
            unsafe { *at(origins.output, &dst, row, column) = beta * *at(origins.inputs[2], &src3, row, column) };
        }
    }
    // The library takes no output with a stride of 0, even along an axis of one element.
    let strides = |of: &Matrices| {
        [of.rows, of.columns]
            .map(|axis| if axis.size == 1 { 1 } else { axis.stride as isize / size_of::<T>() as isize })
    };
    let [a, b, c] = [src1, src2, dst].map(|of| strides(&of));
    let (first, second) = (at(origins.inputs[0], &src1, rows.start, 0), at(origins.inputs[1], &src2, 0, columns.start));
    let (depth, output) = (src1.columns.size as usize, at(origins.output, &dst, rows.start, columns.start));
    let kept = u8::from(src3.is_some()).into();
    // SAFETY: `origins` lends the operands, and no two elements of the output coincide.
    unsafe {
        multiply(
            rows.len(),
            depth,
            columns.len(),
            alpha,
            first,
            a[0],
            a[1],
            second,
            b[0],
            b[1],
            kept,
            output,
            c[0],
            c[1],
        )
    }
}
