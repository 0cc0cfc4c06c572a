//! Every interpolation over every border, against the textbook's kernels in f64.

use fastrand::Rng;
use umat_hal_api::{DType, Layout, TensorDesc};
use umat_hal_kernel::access::{Border, Bordered, Image, Interpolated, Interpolation, Tensor};
use umat_hal_kernel::{Operand, Plan, global_id, kernel};

use crate::borders::{BORDERS, locate};
use crate::host::{assemble, launch, run, vector};

const HEIGHT: usize = 6;
const WIDTH: usize = 9;

#[kernel]
fn sample((image, [points, output]): &(Interpolated<Image>, [Tensor<f32>; 2])) {
    let [index, _, _] = global_id();
    output[index] = image.sample(0.into(), points[2 * index], points[2 * index + 1])[0];
}

fn samples(pixels: &[f32], border: Border, interpolation: Interpolation, points: &[[f32; 2]]) -> Vec<f32> {
    let desc = TensorDesc::dense(DType::F32, Layout::HW, &[HEIGHT as u64, WIDTH as u64]).unwrap();
    let image = Interpolated::new(Bordered::new(Image::of(Operand::Input(0), &desc).unwrap(), border), interpolation);
    let table = Tensor::table(0, DType::F32, 2 * points.len()).unwrap();
    let launch = launch(sample, (image, [table, vector(Operand::Output(0), DType::F32, points.len())]), points.len());
    if border == Border::Reflect {
        assemble(&launch);
    }
    run(Plan { tables: vec![bytemuck::cast_slice(points).into()], ..launch.into() }, pixels, points.len()).unwrap()
}

/// `weight` takes a tap's index and the coordinate.
fn check(interpolation: Interpolation, weight: impl Fn(f64, f64) -> f64) {
    let rng = &mut Rng::with_seed(2);
    let pixels: Vec<_> = (0..HEIGHT * WIDTH).map(|_| rng.f32()).collect();
    let mut coordinate = || if rng.bool() { rng.f32() * 40.0 - 14.0 } else { rng.i32(-8..24) as f32 / 2.0 };
    let points: Vec<_> = (0..400).map(|_| [coordinate(), coordinate()]).collect();
    for border in BORDERS {
        for (point, actual) in points.iter().zip(samples(&pixels, border, interpolation, &points)) {
            let taps = |coordinate: f32, len| -> Vec<_> {
                let tap = |tap| Some((locate(border, tap, len)?, weight(tap as f64, coordinate.into())));
                (coordinate as i64 - 3..coordinate as i64 + 4).filter_map(tap).collect()
            };
            let row = |y: usize| {
                taps(point[1], WIDTH).iter().map(|&(x, w)| w * f64::from(pixels[y * WIDTH + x])).sum::<f64>()
            };
            let expected: f64 = taps(point[0], HEIGHT).iter().map(|&(y, w)| w * row(y)).sum();
            assert!((f64::from(actual) - expected).abs() < 1e-6, "{border:?} at {point:?}: {actual}, not {expected}");
        }
        let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 5.36e9].map(|wild| [[wild, 2.0], [2.0, wild]]);
        let values = samples(&pixels, border, interpolation, wild.as_flattened());
        let limit = if border == Border::Constant { 0.0 } else { 1.0 };
        assert!(values.iter().all(|value| (0.0..=limit).contains(value)), "{border:?}: {values:?}");
    }
}

#[test]
fn nearest() {
    check(Interpolation::Nearest, |tap, coordinate| f64::from(tap == coordinate.round_ties_even()));
}

#[test]
fn linear() {
    check(Interpolation::Linear, |tap, coordinate| (1.0 - (tap - coordinate).abs()).max(0.0));
}

#[test]
fn cubic() {
    for a in [-0.5, -0.75] {
        check(Interpolation::Cubic((a as f32).into()), |tap, coordinate| match (tap - coordinate).abs() {
            d @ ..1.0 => (a + 2.0) * d.powi(3) - (a + 3.0) * d * d + 1.0,
            d @ ..2.0 => a * (d.powi(3) - 5.0 * d * d + 8.0 * d - 4.0),
            _ => 0.0,
        });
    }
}
