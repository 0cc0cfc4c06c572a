use umat::DType::{self, *};
use umat::Interpolation::{self, Linear, Nearest};

use crate::array::{Array, image_shape};
use crate::call::Call;
use crate::devices::{self, Place};
use crate::oracle::Oracle;

#[derive(Clone, Copy)]
enum Target {
    Size(usize, usize),
    Factors(f64, f64),
}
use Target::{Factors, Size};

fn resize(target: Target, interpolation: Interpolation, src: &Array) -> Call<'_> {
    let target = match target {
        Size(width, height) => format!("size={width}x{height}"),
        Factors(fx, fy) => format!("fx={fx},fy={fy}"),
    };
    Call::new(&format!("resize:{target},interpolation={interpolation}"), src)
}

fn check(oracle: &mut Oracle, target: Target, interpolation: Interpolation, src: &Array) {
    let arguments = match target {
        Size(width, height) => format!("({width}, {height})"),
        Factors(fx, fy) => format!("None, fx={fx}, fy={fy}"),
    };
    let expression = format!("cv2.resize(a, {arguments}, interpolation={})", interpolation as i32);
    let tolerance = match (interpolation, src.dtype) {
        (Linear, U16) => 1.0,
        (Linear, F32) => 2e-4,
        _ => 0.0,
    };
    oracle.check(&resize(target, interpolation, src), &expression, tolerance);
}

#[test]
fn images_match_cv2() {
    let mut oracle = Oracle::start();
    for src in oracle.images() {
        let (height, width) = (src.shape[0], src.shape[1]);
        let mut targets = vec![Size(1, 1), Size(224, 224), Size(701, 13), Size(width, height), Factors(1.37, 0.81)];
        if width.min(height) >= 3 {
            targets.extend([
                Factors(0.5, 0.5),
                Size(width / 2, height / 2),
                Size(width / 3, height / 3),
                Factors(0.5, 2.0),
            ]);
        }
        for target in targets {
            check(&mut oracle, target, Nearest, &src);
            check(&mut oracle, target, Linear, &src);
        }
    }
}

#[test]
fn other_types_and_many_channels_match_cv2() {
    let mut oracle = Oracle::start();
    for &dtype in DType::ALL {
        check(&mut oracle, Size(50, 11), Nearest, &Array::noise(dtype, &[17, 23, 3], 1));
    }
    for target in [Size(50, 11), Factors(0.5, 0.5)] {
        check(&mut oracle, target, Linear, &Array::noise(U8, &[18, 23, 7], 1));
    }
}

/// A factor is used as given, and is not worked out again from the rounded size.
#[test]
fn a_factor_differs_from_its_size_as_in_cv2() {
    let (mut oracle, src) = (Oracle::start(), Array::noise(U8, &[4, 55], 1));
    let [by_factor, by_size] = [Factors(0.5, 0.5), Size(28, 2)].map(|target| {
        check(&mut oracle, target, Linear, &src);
        resize(target, Linear, &src).run_on(&umat::Device::cpu())
    });
    assert_eq!(by_factor.shape, by_size.shape);
    assert_ne!(by_factor.bytes, by_size.bytes);
}

#[test]
fn images_match_on_devices() {
    let targets = [Size(96, 50), Factors(1.37, 0.81), Size(23, 100), Size(400, 7), Size(1, 1)];
    for (index, (src, place)) in devices::images().into_iter().chain(devices::arrangements()).enumerate() {
        devices::check(&resize(targets[index % targets.len()], Linear, &src), place);
        if index % 2 == 0 {
            devices::check(&resize(targets[(index + 1) % targets.len()], Nearest, &src), place);
        }
    }
    devices::check(&resize(Size(50, 11), Nearest, &Array::noise(F64, &[17, 23, 5], 1)), Place::Dense);
}

#[test]
fn whole_ratios_match_on_devices() {
    for (dtype, size, channels) in [(U8, [40, 128], 3), (U8, [7, 55], 1), (U8, [18, 22], 2), (U16, [11, 31], 4)] {
        let src = Array::noise(dtype, &image_shape(size, channels), 1);
        devices::check(&resize(Factors(0.5, 0.5), Linear, &src), Place::Dense);
    }
    devices::check(&resize(Size(64, 12), Linear, &Array::noise(U8, &[36, 192, 3], 1)), Place::Dense);
}
