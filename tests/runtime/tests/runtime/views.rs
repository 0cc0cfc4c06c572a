//! Views, against a model that lists each element's index.

use fastrand::Rng;
use umat::{ErrorKind, Layout, UMat};
use umat_runtime_tests::cpu;

use crate::calls::*;

/// A view of `base`, and for each of its elements the index in `base`.
pub fn random_view(rng: &mut Rng, base: &UMat) -> (UMat, ndarray::ArrayD<usize>) {
    let mut model = ndarray::ArrayD::from_shape_vec(base.shape(), (0..base.len()).collect()).unwrap();
    let mut view = base.clone();
    for _ in 0..rng.usize(..5) {
        let axis = rng.usize(..view.shape().len());
        let (size, along) = (view.shape()[axis], ndarray::Axis(axis));
        match rng.u8(..5) {
            0 | 1 => {
                let start = rng.usize(..size.div_ceil(2));
                let range = start..rng.usize(size / 2 + 1..=size);
                view = view.slice(axis, range.clone()).unwrap();
                model.slice_axis_inplace(along, range.into());
            }
            2 => {
                let step = rng.choice([-2, -1, 2]).unwrap();
                view = view.step_by(axis, step).unwrap();
                model.slice_axis_inplace(along, ndarray::Slice::new(0, None, step));
            }
            3 if view.shape().len() > 1 => {
                let index = rng.usize(..size);
                view = view.select(axis, index).unwrap();
                model = model.index_axis_move(along, index);
            }
            _ => {
                let mut order: Vec<_> = (0..view.shape().len()).collect();
                rng.shuffle(&mut order);
                view = view.permute(&order).unwrap();
                model = model.permuted_axes(order);
            }
        }
    }
    (view, model)
}

#[test]
fn a_reshaped_view_keeps_its_elements_or_is_refused() {
    let base = cpu().allocator().upload(&(0..4 * 6 * 8).collect::<Vec<i32>>(), [4, 6, 8]).unwrap();
    let (mut rng, mut counts) = (Rng::with_seed(1), [0; 2]);
    for _ in 0..500 {
        let (view, model) = random_view(&mut rng, &base);
        let first = rng.choice((1..=view.len()).filter(|size| view.len() % size == 0).collect::<Vec<_>>()).unwrap();
        match view.reshape([first, 1, view.len() / first]) {
            Ok(reshaped) => {
                assert_eq!(
                    reshaped.to_vec::<i32>().unwrap(),
                    model.iter().map(|&index| index as i32).collect::<Vec<_>>()
                );
                counts[usize::from(view.is_contiguous())] += 1;
            }
            refused => assert_error(refused, ErrorKind::InvalidArgument, &["copy it first"]),
        }
    }
    assert!(counts.iter().all(|&count| count > 30), "{counts:?}");
    assert_eq!(base.slice(1, 1..5).unwrap().reshape([4, 32]).unwrap().strides(), [192, 4]);
}

#[test]
fn axes_keep_their_meanings() {
    let image = noise_on(cpu(), 1, &[4, 5, 3]);
    let planar = image.permute([2, 0, 1]).unwrap();
    let layouts = [
        (image.permute([1, 0, 2]), Layout::HWC),
        (image.select(2, 0), Layout::HW),
        (image.insert_axis(0), Layout::NHWC),
        (Ok(planar.clone()), Layout::CHW),
        (planar.insert_axis(0), Layout::NCHW),
        (planar.insert_axis(0).and_then(|batch| batch.select(0, 0)), Layout::CHW),
        (planar.permute([1, 2, 0]), Layout::HWC),
        (image.reshape([60]), Layout::Plain),
    ];
    for (view, layout) in layouts {
        assert_eq!(view.unwrap().layout(), layout);
    }
    assert_eq!(planar.roi(1, 2, 3, 1).unwrap().shape(), [3, 1, 3]);
}

#[test]
fn a_view_that_does_not_fit_is_an_error() {
    let image = noise_on(cpu(), 1, &[4, 5, 3]);
    let (later, earlier) = (3, 2);
    let mistakes = [
        (image.roi(3, 0, 3, 1), "reach outside 4x5x3 u8"),
        (image.roi(usize::MAX, 0, 2, 1), "reach outside"),
        (image.slice(0, 2..5), "does not have 3 elements from 2"),
        (image.slice(0, 5..), "does not have"),
        (image.slice(0, ..=usize::MAX), "does not have"),
        (image.slice(0, later..earlier), "ends before it starts"),
        (image.slice(3, ..), "no axis 3"),
        (image.select(2, 3), "no index 3"),
        (image.step_by(0, 0), "step"),
        (image.permute([0, 1, 1]), "each axis"),
        (image.reshape([7, 9]), "60 elements"),
        (image.reshape([usize::MAX, 2]), "larger than"),
        (image.with_layout(Layout::NCHW), "4 dimensions"),
        (UMat::from_slice(&[0u8; 5], [2, 3]), "6 elements, got 5"),
        (UMat::from_vec(vec![0u8; 1], [1; 9]), "at most 8"),
    ];
    for (outcome, part) in mistakes {
        assert_error(outcome, ErrorKind::InvalidArgument, &[part]);
    }
    assert_eq!(image.step_by(0, isize::MIN).unwrap().shape(), [1, 5, 3]);
}
