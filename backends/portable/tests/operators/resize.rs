use fastrand::Rng;
use umat_hal_api::DType;
use umat_hal_api::ops::resize::{Method, Params, SPEC};

use crate::call::{Operands, check, image};

fn formula(operands: &Operands, index: &[u64]) -> f64 {
    let (params, source) = (Params::new(operands.request).unwrap(), operands.inputs[0].as_ref().unwrap());
    let [n, y, x, channel] = operands.place(index);
    let at = |y: u32, x: u32| source.pixel([n, y.into(), x.into(), channel]);
    let (down, across) = (params.y.linear_at(y as u32), params.x.linear_at(x as u32));
    let rows = down.indices.map(|y| across.indices.map(|x| at(y, x)));
    match params.method {
        Method::Nearest => at(params.y.nearest().nth(y as usize).unwrap(), params.x.nearest().nth(x as usize).unwrap()),
        Method::Halve { always_to_even } => {
            let mean = rows.as_flattened().iter().sum::<f64>() / 4.0;
            let at_edge = [down, across].iter().any(|taps| taps.indices[0] == taps.indices[1]);
            if always_to_even || at_edge { mean } else { mean.round() }
        }
        _ if source.desc.dtype() == DType::U8 => {
            let [a, b] = [across, down].map(|taps| taps.fixed_weights().map(i32::from));
            let r = rows.map(|p| a[0] * p[0] as i32 + a[1] * p[1] as i32);
            ((((b[0] * (r[0] >> 4)) >> 16) + ((b[1] * (r[1] >> 4)) >> 16) + 2) >> 2).into()
        }
        _ => {
            let (a, b) = (across.weights(), down.weights());
            let r = rows.map(|p| p[0] as f32 * a[0] + p[1] as f32 * a[1]);
            (r[0] * b[0] + r[1] * b[1]).into()
        }
    }
}

fn check_sizes(seed: u64, interpolation: &str, dtypes: &[DType]) {
    let rng = &mut Rng::with_seed(seed);
    for &dtype in dtypes.iter().cycle().take(240) {
        let channels = rng.choice([1, 2, 3, 3, 3, 4, 5]).unwrap();
        let source = image(rng, dtype, channels);
        let [rows, columns] = source.image().map(|axes| [axes.rows.size, axes.columns.size]).unwrap();
        let size = match rng.u8(..12) {
            0..4 if rows > 1 && columns > 1 => ("fx", "0.5".into()),
            4 => ("size", format!("{columns}x{rows}")),
            5 => ("size", format!("{}x{}", columns.div_ceil(3), rows.div_ceil(3))),
            _ => ("size", format!("{}x{}", rng.u32(1..70), rng.u32(1..12))),
        };
        check(rng, &SPEC, &[size, ("interpolation", interpolation.into())], &[Some(source)], formula);
    }
}

#[test]
fn nearest() {
    check_sizes(4, "nearest", DType::ALL);
}

#[test]
fn linear() {
    check_sizes(5, "linear", &[DType::U8, DType::U8, DType::U16, DType::F32]);
}
