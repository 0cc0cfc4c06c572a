//! Faults that other image libraries have shipped, each with its right result on every device.

use umat::DType::{F32, U8, U16};
use umat::{Device, ErrorKind, GaussianBlur, UMat};

use crate::array::Array;
use crate::call::Call;
use crate::devices::{self, Place, all_devices};

#[track_caller]
fn assert_gives(text: &str, src: &Array, expected: &Array, tolerance: f64) {
    let call = Call::new(text, src);
    for device in all_devices() {
        call.run_on(&device).assert_near(expected, tolerance, format_args!("{call} on {device}"));
    }
}

fn row(values: &[u8]) -> Array {
    Array::from_bytes(U8, &[1, values.len()], values.to_vec())
}

#[test]
fn linear_resizing_samples_at_pixel_centres_and_does_not_antialias() {
    assert_gives("resize:size=2x1", &row(&[0, 100, 200, 240]), &row(&[50, 220]), 0.0);
    assert_gives("resize:size=2x1", &row(&[0, 0, 0, 255, 0, 0, 0, 0]), &row(&[0, 0]), 0.0);
}

#[test]
fn white_u16_does_not_overflow() {
    let white = |side| Array::flat(U16, &[side, side], 65535.0);
    assert_gives("resize:size=9x9", &white(5), &white(9), 0.0);
    assert_gives("gaussian_blur:ksize=5,sigma=2", &white(5), &white(5), 0.0);
    assert_gives("add:scalar=65535", &white(5), &white(5), 0.0);
}

#[test]
fn a_shift_counts_without_a_factor() {
    assert_gives("convert_to:beta=128", &Array::flat(U8, &[8, 8], 0.0), &Array::flat(U8, &[8, 8], 128.0), 0.0);
}

#[test]
fn a_large_ratio_has_no_hidden_limit() {
    assert_gives("resize:size=10x10", &Array::flat(F32, &[941, 941], 1.0), &Array::flat(F32, &[10, 10], 1.0), 1e-6);
}

#[test]
fn a_filter_sees_nothing_outside_an_unaligned_view() {
    let in_view = |index: usize| (1..9).contains(&(index / 32)) && (5..21).contains(&(index % 32));
    let parent = Array::new(U8, &[10, 32], (0..).map(|index| if in_view(index) { 200.0 } else { 0.0 }));
    for device in all_devices() {
        let view = parent.upload(&device).roi(5, 1, 16, 8).unwrap();
        let blurred = umat::gaussian_blur(&view, (5, 5)).unwrap();
        Array::download(&blurred).assert_near(&Array::flat(U8, &[8, 16], 200.0), 0.0, device);
        let enlarged = umat::resize(&view, (37, 19)).unwrap();
        Array::download(&enlarged).assert_near(&Array::flat(U8, &[19, 37], 200.0), 0.0, device);
    }
}

#[test]
fn calls_in_place_give_the_result_of_separate_ones() {
    let src = Array::noise(U8, &[113, 113, 3], 1);
    let calls = [
        Call::new("gaussian_blur:ksize=5,sigma=1.1", &src),
        Call::new("cvt_color:code=bgr2rgb", &src),
        Call::with_inputs("add", &[Some(&src), Some(&src)]),
    ];
    for device in all_devices() {
        for call in &calls {
            let image = src.upload(&device);
            let inputs: Vec<_> = call.inputs.iter().map(|input| input.and(Some(&image))).collect();
            umat::run_into(&call.attributes, &inputs, &[&image]).unwrap();
            Array::download(&image).assert_near(&call.run_on(&device), 0.0, format_args!("{call} on {device}"));
        }
    }
}

/// 65,535 groups of 16 rows are one row short of this.
#[test]
fn long_thin_images_pass_the_limits_of_a_grid() {
    for shape in [[1_048_561, 4], [4, 1_048_561]] {
        let src = Array::noise(U8, &shape, 1);
        for text in ["gaussian_blur:ksize=3", "cvt_color:code=gray2bgr", "resize:fx=1.1"] {
            devices::check(&Call::new(text, &src), Place::Dense);
        }
    }
    let src = Array::noise(U8, &[1_048_561, 4], 1);
    devices::check(&Call::new("add:scalar=1", &src), Place::Cropped);
    devices::check(&Call::new("gaussian_blur:ksize=3", &Array::noise(U8, &[70_000, 2, 4, 1], 1)), Place::Dense);
}

#[test]
fn offsets_beyond_31_bits_work_or_are_refused() {
    const SIDE: usize = 30_000;
    // Zeros that are never written take no memory, so only the last rows are sevens.
    let mut pixels = vec![0u8; SIDE * SIDE * 3];
    pixels[(SIDE - 2000) * SIDE * 3..].fill(7);
    let src = UMat::from_vec(pixels, [SIDE, SIDE, 3]).unwrap();
    let expected = Array::new(U8, &[30, 10, 3], (0..).map(|index| if index >= 28 * 30 { 7.0 } else { 0.0 }));
    for device in all_devices() {
        match src.upload(&device).and_then(|src| umat::resize(&src, (10, 30))) {
            Ok(shrunk) => Array::download(&shrunk).assert_near(&expected, 0.0, device),
            Err(error) => {
                let is_refusal = matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::Unsupported);
                assert!(is_refusal && device != Device::cpu(), "{device}: {error}");
            }
        }
    }
}

#[test]
fn threads_with_different_sigmas_get_their_own_results() {
    let src = Array::noise(U8, &[113, 113, 3], 1);
    for device in all_devices() {
        let image = src.upload(&device);
        let blur = |sigma| umat::gaussian_blur(&image, GaussianBlur::new((5, 5)).sigma(sigma)).unwrap();
        std::thread::scope(|scope| {
            for (sigma, expected) in [0.6, 3.0].map(|sigma| (sigma, Array::download(&blur(sigma)))) {
                scope.spawn(move || {
                    let results: Vec<_> = (0..50).map(|_| blur(sigma)).collect();
                    results.iter().for_each(|result| Array::download(result).assert_near(&expected, 0.0, sigma));
                });
            }
        });
    }
}
