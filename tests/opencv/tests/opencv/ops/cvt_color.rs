use umat::{ColorCode, DType};

use crate::array::Array;
use crate::call::Call;
use crate::devices;
use crate::oracle::Oracle;

/// The codes that take this image.
fn codes(src: &Array) -> Vec<ColorCode> {
    let takes = |code: &ColorCode| match code {
        ColorCode::GrayToBgr | ColorCode::GrayToBgra => src.channels() == 1,
        _ => src.channels() >= 3,
    };
    ColorCode::ALL.iter().copied().filter(takes).collect()
}

fn makes_gray(code: &ColorCode) -> bool {
    code.to_string().ends_with("gray")
}

#[test]
fn images_match_cv2() {
    let mut oracle = Oracle::start();
    for src in oracle.images() {
        for code in codes(&src) {
            let name = code.to_string();
            let tolerance = if src.dtype == DType::F32 && makes_gray(&code) { 1e-6 } else { 0.0 };
            let expression = format!("cv2.cvtColor(a, cv2.COLOR_{})", name.to_uppercase());
            oracle.check(&Call::new(&format!("cvt_color:code={name}"), &src), &expression, tolerance);
        }
    }
}

#[test]
fn images_match_on_devices() {
    for (index, (src, place)) in devices::images().into_iter().chain(devices::arrangements()).enumerate() {
        let (gray, reordering): (Vec<_>, _) = codes(&src).into_iter().partition(makes_gray);
        for kind in [gray, reordering].iter().filter(|kind| !kind.is_empty()) {
            devices::check(&Call::new(&format!("cvt_color:code={}", kind[index % kind.len()]), &src), place);
        }
    }
}
