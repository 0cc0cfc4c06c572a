//! Copying and filling views of any rank and strides.

use fastrand::Rng;
use umat_hal_api::{DType, ErrorKind, Layout, TensorDesc};
use umat_hal_kernel::{executor, strided};

use crate::host::{assemble, device, noise};

fn random_shape(rng: &mut Rng) -> Vec<u64> {
    let rank = rng.usize(..6);
    let long = rng.usize(..=rank);
    (0..rank).map(|axis| if axis == long { rng.u64(0..70) } else { rng.u64(1..5) }).collect()
}

fn random_view(rng: &mut Rng, dtype: DType, shape: &[u64]) -> TensorDesc {
    let size = dtype.size() as i64;
    let mut axes: Vec<_> = (0..shape.len()).collect();
    if rng.u8(..4) == 0 {
        rng.shuffle(&mut axes);
    }
    let (mut strides, mut extent, mut offset) = (vec![0; shape.len()], size, size * rng.i64(-5..5).max(0));
    for &axis in axes.iter().rev() {
        let (stride, last) = (extent + size * rng.i64(-8..3).max(0), (shape[axis] as i64 - 1).max(0));
        let backward = rng.u8(..8) == 0;
        strides[axis] = if backward { -stride } else { stride };
        offset += if backward { stride * last } else { 0 };
        extent = stride * (last + 1);
    }
    TensorDesc::strided(dtype, Layout::Plain, shape, &strides, offset as u64).unwrap()
}

/// The offset of each byte of each element, in row-major order.
fn bytes(desc: &TensorDesc) -> Vec<usize> {
    let steps = desc.axes().map(|axis| (axis.size as i64, axis.stride)).chain([(desc.dtype().size() as i64, 1)]);
    steps.fold(vec![desc.offset() as usize], |starts, (size, stride)| {
        starts
            .iter()
            .flat_map(|start| (0..size).map(move |at| start.wrapping_add_signed((at * stride) as isize)))
            .collect()
    })
}

#[test]
fn copies_move_every_bit_and_no_other() {
    let rng = &mut Rng::with_seed(5);
    for (case, &dtype) in DType::ALL.iter().cycle().take(400).enumerate() {
        let shape = random_shape(rng);
        let (from, to) = (random_view(rng, dtype, &shape), random_view(rng, dtype, &shape));
        let (input, mut output) = (noise(rng, from.span().end), noise(rng, to.span().end));
        let mut expected = output.clone();
        bytes(&to).into_iter().zip(bytes(&from)).for_each(|(to, from)| expected[to] = input[from]);

        let plan = strided::copy(&from, &to, &device()).unwrap();
        executor::run_plan(&plan, &[&input], &mut [&mut output]).unwrap_or_else(|e| panic!("{from:?} to {to:?}: {e}"));
        assert!(output == expected, "{from:?} to {to:?}");
        plan.launches.iter().filter(|_| case < 8).for_each(assemble);
    }
}

#[test]
fn fills_repeat_an_element_or_a_pixel() {
    let rng = &mut Rng::with_seed(6);
    for (case, &dtype) in DType::ALL.iter().cycle().take(400).enumerate() {
        let shape = random_shape(rng);
        let to = random_view(rng, dtype, &shape);
        let elements = shape.last().copied().filter(|last| (1..=4).contains(last) && rng.bool()).unwrap_or(1);
        let (pattern, mut output) = (noise(rng, elements * dtype.size() as u64), noise(rng, to.span().end));
        let mut expected = output.clone();
        bytes(&to).into_iter().zip(pattern.iter().cycle()).for_each(|(to, &byte)| expected[to] = byte);

        let plan = strided::fill(&pattern, &to, &device()).unwrap();
        executor::run_plan(&plan, &[], &mut [&mut output]).unwrap_or_else(|e| panic!("{to:?}: {e}"));
        assert!(output == expected, "{elements} elements into {to:?}");
        plan.launches.iter().filter(|_| case < 8).for_each(assemble);
    }
}

#[test]
fn mismatches_are_invalid() {
    let [three, five] = [3, 5].map(|len| TensorDesc::dense(DType::U8, Layout::Plain, &[len]).unwrap());
    assert_eq!(strided::copy(&three, &five, &device()).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(strided::fill(&[1, 2], &three, &device()).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn tensors_past_32_bits_are_planned_in_pieces() {
    let huge = TensorDesc::dense(DType::U8, Layout::HWC, &[40_000, 40_000, 3]).unwrap();
    let plan = strided::copy(&huge, &huge, &device()).unwrap();
    assert!(plan.launches.len() > 1);
    assemble(plan.launches.last().unwrap());
}
