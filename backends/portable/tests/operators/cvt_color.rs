use fastrand::Rng;
use umat_hal_api::DType;
use umat_hal_api::ops::cvt_color::{ColorCode, SPEC};

use crate::call::{check, image};

#[test]
fn reordering_and_gray() {
    let rng = &mut Rng::with_seed(3);
    for code in ColorCode::ALL[..12].iter().map(ColorCode::to_string) {
        let (from, to) = code.split_once('2').unwrap();
        for dtype in [DType::U8, DType::U8, DType::U16, DType::F32].repeat(4) {
            let channels = if from == "gray" { 1 } else { rng.u64(3..=4) };
            let source = image(rng, dtype, channels);
            check(rng, &SPEC, &[("code", code.clone())], &[Some(source)], |operands, index| {
                let [n, y, x, channel] = operands.place(index);
                let at = |channel: usize| operands.inputs[0].as_ref().unwrap().pixel([n, y, x, channel as u64]);
                let named = |name: char| at(if from == "gray" { 0 } else { from.find(name).unwrap() });
                if to == "gray" {
                    let [b, g, r] = ['b', 'g', 'r'].map(named);
                    return match dtype {
                        DType::F32 => (0.114 * b as f32 + 0.587 * g as f32 + 0.299 * r as f32).into(),
                        _ => ((3735.0 * b + 19235.0 * g + 9798.0 * r + 16384.0) / 32768.0).floor(),
                    };
                }
                match to.as_bytes()[channel as usize] {
                    b'a' if channels == 4 => at(3),
                    b'a' if dtype == DType::F32 => 1.0,
                    b'a' => f64::INFINITY,
                    name => named(name.into()),
                }
            });
        }
    }
}
