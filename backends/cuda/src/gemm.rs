//! `gemm` through cuBLAS. What that cannot express is refused, and so left to the portable kernel.

use std::ffi::c_int;
use std::ptr;

use umat_hal_api::ops::gemm::{BLOCK, Matrices, Params, SPEC};
use umat_hal_api::sdk::{Call, LogLevel, Operand, Operands, Prepared, log};
use umat_hal_api::{DType, Error, Result};

use crate::cublas::{Cublas, check};
use crate::memory::Buffer;
use crate::stream::Stream;

/// With a workspace from the host's pool, cuBLAS allocates nothing and streams share nothing.
const WORKSPACE_BYTES: u64 = 4 << 20;

/// An output of fewer elements does not fill the device, in the call that each block of the depth takes.
const LARGE_OUTPUT: i64 = 1 << 20;

/// A call in cuBLAS's terms, in which a column's elements follow each other.
#[derive(Debug, PartialEq)]
pub(crate) struct Gemm {
    /// The output's rows and columns, the depth, and the number of matrices.
    sizes: [c_int; 4],
    /// Each factor's index among the inputs, and its form.
    factors: [(usize, Form); 2],
    addend: Option<Form>,
    output: Form,
    alpha: f64,
    beta: f64,
    is_double: bool,
}

/// How matrices lie in memory, counted in elements.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Form {
    /// 1 if it is the rows whose elements follow each other, and otherwise 0.
    transpose: c_int,
    /// From one such line to the next.
    leading: c_int,
    batch_stride: i64,
}

impl Form {
    fn of(matrices: Matrices, dtype: DType) -> Option<Self> {
        let size = dtype.size() as i64;
        let by_columns = |Matrices { batch, rows, columns, .. }: Matrices, transpose| {
            let leading = if columns.size == 1 { rows.size as i64 } else { columns.stride / size };
            let fits = (rows.size == 1 || rows.stride == size) && leading >= rows.size as i64 && batch.stride >= 0;
            fits.then_some(Self { transpose, leading: leading.try_into().ok()?, batch_stride: batch.stride / size })
        };
        by_columns(matrices, 0).or_else(|| by_columns(matrices.transposed(), 1))
    }
}

impl Gemm {
    pub fn prepare(cublas: &Cublas, call: &Call<'_>) -> Result<Prepared<Self>> {
        if !call.is(&SPEC) {
            return Err(Error::unsupported("the CUDA backend leaves this operator to the portable kernels"));
        }
        let gemm = Self::new(&call.with_request(&SPEC, Params::new)?)
            .ok_or_else(|| Error::unsupported("cuBLAS cannot take matrices with these strides"))?;
        let [rows, columns, depth, count] = gemm.sizes.map(i64::from);
        if depth > 2 * i64::from(BLOCK) && rows * columns * count < LARGE_OUTPUT {
            return Err(Error::unsupported("the portable kernel is faster for a small product of great depth"));
        }
        cublas.start()?;
        log(LogLevel::Debug, "gemm goes to cuBLAS");
        Ok(Prepared::new(gemm).scratch(WORKSPACE_BYTES))
    }

    fn new(&Params { dtype, src1, src2, src3, dst, alpha, beta, .. }: &Params) -> Option<Self> {
        // The output cannot be transposed. One that lies by rows is its own transpose by columns, and (AB)ᵀ = BᵀAᵀ.
        let is_by_rows = Form::of(dst, dtype)?.transpose == 1;
        let turned = |matrices: Matrices| if is_by_rows { matrices.transposed() } else { matrices };
        let form = |matrices| Form::of(turned(matrices), dtype);
        let (first, second) = ((0, form(src1)?), (1, form(src2)?));
        let sizes =
            [turned(dst).rows, turned(dst).columns, src1.columns, dst.batch].map(|axis| axis.size.try_into().ok());
        let (sizes @ [_, columns, _, count], output) = ([sizes[0]?, sizes[1]?, sizes[2]?, sizes[3]?], form(dst)?);
        // Outputs must lie apart, and an addend is copied one matrix at a time.
        let is_apart = output.batch_stride >= i64::from(output.leading) * i64::from(columns);
        (count == 1 || (is_apart && src3.is_none())).then_some(Self {
            sizes,
            factors: if is_by_rows { [second, first] } else { [first, second] },
            addend: if let Some(src3) = src3 { Some(form(src3)?) } else { None },
            output,
            alpha,
            beta,
            is_double: dtype == DType::F64,
        })
    }

    pub fn enqueue(&self, cublas: &Cublas, stream: &mut Stream, operands: &Operands<'_, Buffer>) -> Result<()> {
        let lacking = || Error::failed("the call lacks an operand that it was prepared with");
        let address = |operand: Option<Operand<'_, Buffer>>| {
            operand.map(|operand| operand.buffer.address + operand.desc.offset()).ok_or_else(lacking)
        };
        let ([(first, a), (second, b)], c, [m, n, k, count]) = (self.factors, self.output, self.sizes);
        let (left, right) = (address(operands.input(first))?, address(operands.input(second))?);
        let (output, workspace) = (address(operands.output(0))?, operands.scratch().ok_or_else(lacking)?.address);
        let addend = self.addend.map(|form| address(operands.input(2)).map(|at| (at, form))).transpose()?;

        // The bytes from one product's elements to the next: along the first factor's rows, and down the second's columns.
        let size = if self.is_double { 8 } else { 4 };
        let [left_step, right_step] =
            [(a, 0), (b, 1)].map(|(form, leads)| size * if form.transpose == leads { form.leading as u64 } else { 1 });
        let doubles = [self.alpha, self.beta, 0.0, 1.0];
        let singles = doubles.map(|number| number as f32);
        let [alpha, beta, zero, one] = std::array::from_fn(|index| {
            if self.is_double { ptr::from_ref(&doubles[index]).cast() } else { ptr::from_ref(&singles[index]).cast() }
        });
        // SAFETY: the forms describe the operands, which the host keeps alive with the stream and the scratch. cuBLAS
        // reads the four numbers before it returns, and does not read an output whose factor is zero.
        unsafe {
            let workspace = (workspace, WORKSPACE_BYTES as usize);
            cublas.start()?.on_stream(stream.raw(), workspace, self.is_double, |handle, routines| {
                if let Some((addend, Form { transpose, leading, .. })) = addend {
                    check((routines.add)(
                        handle, transpose, 0, m, n, beta, addend, leading, zero, output, c.leading, output, c.leading,
                    ))?;
                }
                // cuBLAS would keep one running sum, so each block is a call of its own.
                (0..k).step_by(BLOCK as usize).try_for_each(|start| {
                    let (left, right) = (left + start as u64 * left_step, right + start as u64 * right_step);
                    let depth = (k - start).min(BLOCK as c_int);
                    let kept = if start == 0 && addend.is_none() { zero } else { one };
                    check((routines.multiply)(
                        handle,
                        a.transpose,
                        b.transpose,
                        m,
                        n,
                        depth,
                        alpha,
                        left,
                        a.leading,
                        a.batch_stride,
                        right,
                        b.leading,
                        b.batch_stride,
                        kept,
                        output,
                        c.leading,
                        c.batch_stride,
                        count,
                    ))
                })
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use umat_hal_api::spec::{Attributes, Request};
    use umat_hal_api::{Layout, TensorDesc};

    use super::*;

    fn plan(first: TensorDesc, second: TensorDesc, transposes_second: bool) -> Option<Gemm> {
        let (mut attributes, inputs) = (Attributes::new(&SPEC), [Some(first), Some(second), None]);
        attributes.set("transpose2", transposes_second).unwrap();
        let outputs = SPEC.infer(&attributes, &inputs).unwrap();
        Gemm::new(&Params::new(&Request::new(&attributes, &inputs, &outputs)).unwrap())
    }

    fn matrices(shape: &[u64], strides: &[i64]) -> TensorDesc {
        TensorDesc::strided(DType::F32, Layout::Plain, shape, strides, 0).unwrap()
    }

    #[test]
    fn rows_become_columns_and_the_factors_change_places() {
        let form = |transpose, leading, batch_stride| Form { transpose, leading, batch_stride };
        let gemm = plan(matrices(&[6, 2, 3], &[80, 40, 4]), matrices(&[5, 3], &[12, 4]), true).unwrap();
        assert_eq!(gemm.sizes, [5, 2, 3, 6]);
        assert_eq!(gemm.factors, [(1, form(1, 3, 0)), (0, form(0, 10, 20))]);
        assert_eq!(gemm.output, form(0, 5, 10));
    }

    #[test]
    fn gaps_and_repeated_lines_are_refused() {
        for strides in [[24, 8], [0, 4]] {
            assert_eq!(plan(matrices(&[2, 3], &strides), matrices(&[3, 5], &[20, 4]), false), None);
        }
    }
}
