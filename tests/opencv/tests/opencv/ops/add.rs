use umat::DType::{self, *};

use crate::array::Array;
use crate::call::Call;
use crate::devices::{self, Place};
use crate::oracle::Oracle;

fn noise_like(src: &Array) -> Array {
    Array::noise(src.dtype, &src.shape, 99).with_layout(src.layout)
}

#[test]
fn images_match_cv2() {
    let mut oracle = Oracle::start();
    for src in oracle.images() {
        let (other, mask) = (noise_like(&src), src.mask());
        oracle.check(&Call::with_inputs("add", &[Some(&src), Some(&other)]), "cv2.add(a, b)", 0.0);
        let masked = Call::with_inputs("add", &[Some(&src), Some(&other), Some(&mask)]);
        oracle.check(&masked, "cv2.add(a, b, np.zeros_like(a), c)", 0.0);
        // OpenCV takes an array of four elements or fewer for another scalar.
        if src.values().len() > 4 {
            for scalar in ["7/-200/30/70000", "0.5/-1.5/2.25/100.5"] {
                let expression = format!("cv2.add(a, ({}))", scalar.replace('/', ", "));
                oracle.check(&Call::new(&format!("add:scalar={scalar}"), &src), &expression, 0.0);
            }
        }
    }
}

#[test]
fn mixed_types_match_cv2() {
    let mut oracle = Oracle::start();
    for &first in DType::ALL {
        for &second in DType::ALL {
            let inputs = [Array::wide_noise(first, &[9, 71], 1), Array::wide_noise(second, &[9, 71], 2)];
            for dtype in DType::ALL {
                let call = Call::with_inputs(&format!("add:dtype={dtype}"), &inputs.each_ref().map(Some));
                oracle.check(&call, &format!("cv2.add(a, b, dtype={})", dtype.depth()), 0.0);
            }
        }
    }
}

#[test]
fn images_match_on_devices() {
    for (index, (src, place)) in devices::images().into_iter().chain(devices::arrangements()).enumerate() {
        let (other, mask) = (noise_like(&src), src.mask());
        let (text, inputs) = match index % 5 {
            1 => ("add", [Some(&src), Some(&other), Some(&mask)]),
            3 => ("add:scalar=7/-200/30/70000", [Some(&src), None, None]),
            4 => ("add:scalar=0.5", [None, Some(&src), Some(&mask)]),
            _ => ("add", [Some(&src), Some(&other), None]),
        };
        devices::check(&Call::with_inputs(text, &inputs), place);
    }
}

#[test]
fn mixed_types_match_on_devices() {
    let types = [[I8; 3], [I16; 3], [I32; 3], [F16; 3], [F64; 3], [U8, I8, I16], [U16, F32, U8], [I32, U8, F32]];
    for [first, second, dtype] in types {
        let inputs = [Array::wide_noise(first, &[999], 1), Array::wide_noise(second, &[999], 2)];
        devices::check(&Call::with_inputs(&format!("add:dtype={dtype}"), &inputs.each_ref().map(Some)), Place::Dense);
    }
}
