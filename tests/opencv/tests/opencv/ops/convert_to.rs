use umat::DType::{self, *};

use crate::array::{Array, PIXEL_TYPES};
use crate::call::Call;
use crate::devices::{self, Place, all_devices};
use crate::oracle::Oracle;

/// cv2 has no `convertTo`, but `normalize` calls it, with a factor and a shift that follow from the image's range.
fn check_through_normalize(oracle: &mut Oracle, src: &Array, dtype: DType, [low, high]: [f64; 2]) {
    let (min, max) =
        src.values().iter().fold((f64::MAX, f64::MIN), |(min, max), &value| (min.min(value), max.max(value)));
    let alpha = if max > min { (high - low) * (1.0 / (max - min)) } else { 0.0 };
    let narrow = |number: f64| if dtype == F32 { f64::from(number as f32) } else { number };
    let (alpha, beta) = (narrow(alpha), narrow(narrow(low) - narrow(min * narrow(alpha))));
    let call = Call::new(&format!("convert_to:dtype={dtype},alpha={alpha},beta={beta}"), src);
    oracle.check(&call, &format!("cv2.normalize(a, None, {low}, {high}, cv2.NORM_MINMAX, {})", dtype.depth()), 0.0);
}

#[test]
fn images_match_cv2() {
    let mut oracle = Oracle::start();
    for src in oracle.images() {
        for (dtype, range) in PIXEL_TYPES.into_iter().zip([[-20.0, 300.0], [-500.0, 70000.0], [-1.0, 1.0]]) {
            check_through_normalize(&mut oracle, &src, dtype, range);
        }
    }
}

#[test]
fn every_pair_of_types_matches_cv2() {
    let mut oracle = Oracle::start();
    for &from in DType::ALL {
        let src = Array::wide_noise(from, &[8, 128], 1);
        for &dtype in DType::ALL {
            check_through_normalize(&mut oracle, &src, dtype, [-300.0, 40000.0]);
            let unscaled = format!("cv2.add(a, np.zeros_like(a), dtype={})", dtype.depth());
            oracle.check(&Call::new(&format!("convert_to:dtype={dtype}"), &src), &unscaled, 0.0);
        }
    }
}

#[test]
fn images_match_on_devices() {
    for (index, (src, place)) in devices::images().into_iter().chain(devices::arrangements()).enumerate() {
        let dtype = PIXEL_TYPES[index / 2 % 3];
        let alpha = if src.dtype == F32 { 300.7 } else { 0.37 };
        devices::check(&Call::new(&format!("convert_to:dtype={dtype},alpha={alpha},beta=-2.5"), &src), place);
    }
}

#[test]
fn other_types_match_on_devices() {
    let scaled = [(I8, F16), (F16, I16), (I32, I32), (F64, F32), (I16, F64)].map(|types| (types, -1.7));
    let unscaled = [(F32, F16), (F64, I8), (I32, U16), (I32, F32)].map(|types| (types, 1.0));
    for ((from, dtype), alpha) in scaled.into_iter().chain(unscaled) {
        let src = Array::wide_noise(from, &[999], 1);
        devices::check(&Call::new(&format!("convert_to:dtype={dtype},alpha={alpha}"), &src), Place::Dense);
    }
}

/// Here umat differs from OpenCV on purpose.
#[test]
fn nan_becomes_zero_and_infinities_saturate() {
    let values = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 3e9, -3e9, 0.5, 1.5, -2.5];
    let src = Array::new(F32, &[136], values.into_iter().cycle());
    for dtype in [U8, I16, I32] {
        let expected = Array::new(dtype, &src.shape, [0.0, 3e9, -3e9, 3e9, -3e9, 0.0, 2.0, -2.0].into_iter().cycle());
        let call = Call::new(&format!("convert_to:dtype={dtype}"), &src);
        for device in all_devices() {
            call.run_on(&device).assert_near(&expected, 0.0, format_args!("{call} on {device}"));
        }
    }
}
