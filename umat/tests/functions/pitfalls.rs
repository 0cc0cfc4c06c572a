//! Faults that other image libraries have shipped, each with its right result on every device.

use umat::{Arithmetic, ColorCode, ConvertTo, DType, Device, Element, ErrorKind, GaussianBlur, Resize, Result, UMat};

use crate::{assert_same, noise};

type Function = fn(&UMat) -> Result<UMat>;

/// The CPU, and the devices in `UMAT_TEST_DEVICES`. From here on, a fallback to the CPU is an error.
fn devices() -> Vec<Device> {
    umat::set_strict(true);
    let names = std::env::var("UMAT_TEST_DEVICES").unwrap_or("opencl,vulkan".into());
    ["cpu"].into_iter().chain(names.split(',')).map(|name| name.parse().unwrap()).collect()
}

#[track_caller]
fn assert_gives(function: Function, src: &UMat, expected: &UMat) {
    for device in devices() {
        assert_same(&function(&src.upload(&device).unwrap()).unwrap(), expected, device);
    }
}

fn row(values: &[u8]) -> UMat {
    UMat::from_slice(values, [1, values.len()]).unwrap()
}

fn flat<T: Element>(value: T, shape: [usize; 2]) -> UMat {
    Device::cpu().allocator().filled(&[value], shape).unwrap()
}

#[test]
fn linear_resizing_samples_at_pixel_centres_and_does_not_antialias() {
    assert_gives(|src| umat::resize(src, (2, 1)), &row(&[0, 100, 200, 240]), &row(&[50, 220]));
    assert_gives(|src| umat::resize(src, (2, 1)), &row(&[0, 0, 0, 255, 0, 0, 0, 0]), &row(&[0, 0]));
}

#[test]
fn white_u16_does_not_overflow() {
    let white = |side| flat(u16::MAX, [side, side]);
    assert_gives(|src| umat::resize(src, (9, 9)), &white(5), &white(9));
    assert_gives(|src| umat::gaussian_blur(src, GaussianBlur::new((5, 5)).sigma(2.0)), &white(5), &white(5));
    assert_gives(|src| umat::add(src, 65535, Arithmetic::new()), &white(5), &white(5));
}

#[test]
fn a_shift_counts_without_a_factor() {
    let shift: Function = |src| umat::convert_to(src, ConvertTo::new(DType::U8).beta(128.0));
    assert_gives(shift, &flat(0u8, [8, 8]), &flat(128u8, [8, 8]));
}

#[test]
fn a_large_ratio_has_no_hidden_limit() {
    for device in devices() {
        let shrunk = umat::resize(&flat(1f32, [941, 941]).upload(&device).unwrap(), (10, 10)).unwrap();
        assert!(shrunk.to_vec::<f32>().unwrap().iter().all(|value| (value - 1.0).abs() <= 1e-6), "{device}");
    }
}

#[test]
fn a_filter_sees_nothing_outside_an_unaligned_view() {
    for device in devices() {
        let view = device.allocator().zeros(DType::U8, [10, 32]).unwrap().roi(5, 1, 16, 8).unwrap();
        view.fill(&[200u8]).unwrap();
        assert_same(&umat::gaussian_blur(&view, (5, 5)).unwrap(), &flat(200u8, [8, 16]), device);
        assert_same(&umat::resize(&view, (37, 19)).unwrap(), &flat(200u8, [19, 37]), device);
    }
}

#[test]
fn calls_in_place_give_the_result_of_separate_ones() {
    let calls: [fn(&UMat, &UMat) -> Result<()>; 3] = [
        |src, dst| umat::gaussian_blur_into(src, dst, (5, 5)),
        |src, dst| umat::cvt_color_into(src, dst, ColorCode::BgrToRgb),
        |src, dst| umat::add_into(src, src, dst, Arithmetic::new()),
    ];
    for device in devices() {
        for call in calls {
            let [image, separate] = [(); 2].map(|()| noise(&[113, 113, 3]).upload(&device).unwrap());
            call(&image, &separate).unwrap();
            call(&image, &image).unwrap();
            assert_same(&image, &separate, device);
        }
    }
}

/// 65,535 groups of 16 rows are one row short of this.
#[test]
fn long_thin_images_pass_the_limits_of_a_grid() {
    const LONG: usize = 1_048_561;
    let check = |function: Function, src: &UMat| assert_gives(function, src, &function(src).unwrap());
    let blur: Function = |src| umat::gaussian_blur(src, (3, 3));
    for src in [noise(&[LONG, 4]), noise(&[4, LONG])] {
        check(blur, &src);
        check(|src| umat::cvt_color(src, ColorCode::GrayToBgr), &src);
        check(|src| umat::resize(src, Resize::by(1.1, 1.1)), &src);
    }
    check(|src| umat::add(&src.roi(1, 1, 4, LONG)?, 1, Arithmetic::new()), &noise(&[LONG + 2, 8]));
    check(blur, &noise(&[70_000, 2, 4, 1]));
}

#[test]
fn offsets_beyond_31_bits_work_or_are_refused() {
    const SIDE: usize = 30_000;
    // Zeros that are never written take no memory, so only the last rows are sevens.
    let sevens_below = |rows, shape: [usize; 3]| {
        let mat = UMat::from_vec(vec![0u8; shape.iter().product()], shape).unwrap();
        mat.slice(0, rows..).unwrap().fill(&[7u8]).map(|()| mat).unwrap()
    };
    let (src, expected) = (sevens_below(SIDE - 2000, [SIDE, SIDE, 3]), sevens_below(28, [30, 10, 3]));
    for device in devices() {
        match src.upload(&device).and_then(|src| umat::resize(&src, (10, 30))) {
            Ok(shrunk) => assert_same(&shrunk, &expected, device),
            Err(error) => {
                let is_refusal = matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::Unsupported);
                assert!(is_refusal && device != Device::cpu(), "{device}: {error}");
            }
        }
    }
}

#[test]
fn threads_with_different_sigmas_get_their_own_results() {
    for device in devices() {
        let image = noise(&[113, 113, 3]).upload(&device).unwrap();
        let blur = |sigma| umat::gaussian_blur(&image, GaussianBlur::new((5, 5)).sigma(sigma)).unwrap();
        std::thread::scope(|scope| {
            for (sigma, expected) in [0.6, 3.0].map(|sigma| (sigma, blur(sigma).download().unwrap())) {
                scope.spawn(move || {
                    let results: Vec<_> = (0..50).map(|_| blur(sigma)).collect();
                    results.iter().for_each(|result| assert_same(result, &expected, sigma));
                });
            }
        });
    }
}
