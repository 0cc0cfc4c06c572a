//! Arithmetic on two operands of any types, with a scalar and a mask.
//!
//! Operands are converted a block at a time, so a member is compiled once for each type and not for each combination.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use umat_hal_api::ops::arithmetic::{MASK, Params, Scalar};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, MAX_RANK, Result, TensorDesc};

use super::per_pixel::{Block, PerPixel};
use super::{Kernel, Origins};
use crate::cast::{cast, read_as, with_type, write_as};
use crate::simd::{Level, vectorised};

/// A type to compute in. Integers saturate.
pub(crate) trait Number: Pod {
    fn plus(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($type:ty),* => $add:ident) => {$(
        impl Number for $type {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                #[allow(unused_imports)]
                use std::ops::Add;
                self.$add(other)
            }
        }
    )*};
}
numbers!(u8, i8, u16, i16, i32 => saturating_add);
numbers!(f32, f64 => add);

/// An operation that, on integers, gives the true result clamped to the type.
pub(crate) trait Operation: 'static {
    fn apply<T: Number>(first: T, second: T) -> T;
}

/// The operator that applies `O`.
pub(crate) fn kernel<O: Operation>(level: Level, request: &Request<'_>) -> Result<Kernel> {
    build(
        level,
        request,
        |level, work, first, second, result| with_type!(work, T => combine::<O, T>(level, cast_slice(first), cast_slice(second), cast_slice_mut(result))),
    )
}

fn combine<O: Operation, T: Number>(level: Level, first: &[T], second: &[T], result: &mut [T]) {
    vectorised!(level, _ => for ((result, &first), &second) in result.iter_mut().zip(first).zip(second) {
        *result = O::apply(first, second);
    })
}

type Combine = fn(Level, DType, &[u8], &[u8], &mut [u8]);

fn build(level: Level, request: &Request<'_>, combine: Combine) -> Result<Kernel> {
    let (params, output) = (Params::new(request)?, &request.outputs[0]);
    let (work, output_type) = (narrowest_work_type(&params, request), output.dtype());

    // A scalar becomes a tensor that repeats a few values.
    let (mut constant, mut sources) = ([0u64; 4], [*output; 2]);
    if let Some(scalar) = &params.scalar {
        cast(
            level,
            DType::F64,
            cast_slice(&scalar.values),
            work,
            &mut cast_slice_mut(&mut constant)[..4 * work.size()],
        );
    }
    for (source, input) in sources.iter_mut().zip(request.inputs) {
        *source = input.map_or_else(|| repeated(params.scalar, work, output), Ok)?;
    }
    let absent = request.inputs[..MASK].iter().position(Option::is_none);
    let types = sources.map(|source| source.dtype());
    let walk = PerPixel::elements(&[Some(sources[0]), Some(sources[1]), params.mask], output)
        .keep_output(params.mask.is_some());

    let body = move |Block { inputs: [first, second, mask], output, scratch }: Block<'_>| {
        let [first_scratch, second_scratch, result_scratch, unmasked] = scratch;
        let first = read_as(level, types[0], first, work, first_scratch);
        let second = read_as(level, types[1], second, work, second_scratch);
        let mut compute = |target: &mut [u8]| {
            write_as(level, work, output_type, target, result_scratch, |result| {
                combine(level, work, first, second, result)
            });
        };
        if mask.is_empty() {
            return compute(output);
        }
        let unmasked = unmasked.take(output.len());
        compute(unmasked);
        match output_type.size() {
            1 => copy_masked::<u8>(level, unmasked, mask, output),
            2 => copy_masked::<u16>(level, unmasked, mask, output),
            4 => copy_masked::<u32>(level, unmasked, mask, output),
            _ => copy_masked::<u64>(level, unmasked, mask, output),
        }
    };
    Ok(Box::new(move |origins| {
        let mut inputs = origins.inputs;
        if let Some(index) = absent {
            inputs[index] = constant.as_ptr().cast_mut().cast();
        }
        walk.run(&Origins { inputs, output: origins.output }, &body);
    }))
}

fn repeated(scalar: Option<Scalar>, dtype: DType, like: &TensorDesc) -> Result<TensorDesc> {
    let mut strides = [0; MAX_RANK];
    if let Some(axis) = scalar.and_then(|scalar| scalar.axis) {
        assert!(like.shape()[axis] <= 4);
        strides[axis] = dtype.size() as i64;
    }
    TensorDesc::strided(dtype, like.layout(), like.shape(), &strides[..like.rank()], 0)
}

/// An integer type that holds both operands and the output's range gives the results of i32, in narrower lanes.
fn narrowest_work_type(params: &Params, request: &Request<'_>) -> DType {
    let range = |dtype| match dtype {
        DType::U8 => [0.0, 255.0],
        DType::I8 => [-128.0, 127.0],
        DType::U16 => [0.0, 65535.0],
        DType::I16 => [-32768.0, 32767.0],
        _ => [f64::NEG_INFINITY, f64::INFINITY],
    };
    let tensors = request.inputs[..MASK].iter().flatten().chain(request.outputs);
    let extremes =
        tensors.flat_map(|tensor| range(tensor.dtype())).chain(params.scalar.iter().flat_map(|scalar| scalar.values));
    let holds_all = |&dtype: &DType| {
        let [low, high] = range(dtype);
        params.work == DType::I32 && extremes.clone().all(|value| (low..=high).contains(&value))
    };
    [DType::U8, DType::I8, DType::U16, DType::I16].into_iter().find(holds_all).unwrap_or(params.work)
}

fn copy_masked<T: Pod>(level: Level, source: &[u8], mask: &[u8], target: &mut [u8]) {
    let (source, target): (&[T], &mut [T]) = (cast_slice(source), cast_slice_mut(target));
    vectorised!(level, _ => for ((target, &source), &mask) in target.iter_mut().zip(source).zip(mask) {
        *target = std::hint::select_unpredictable(mask != 0, source, *target);
    })
}
