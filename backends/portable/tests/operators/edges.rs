//! Blocks and tiles at an image's edges: in images smaller than one, and in those that end just before or after one.

use fastrand::Rng;
use umat_hal_api::ops::{Border, morphology, pyramid, transpose};
use umat_hal_api::{DType, Layout, TensorDesc};

use crate::call::{Operands, check};
use crate::elements::saturate;

const BORDERS: [(&str, Border); 5] = [
    ("replicate", Border::Replicate),
    ("reflect", Border::Reflect),
    ("reflect_101", Border::Reflect101),
    ("wrap", Border::Wrap),
    ("constant", Border::Constant),
];

/// An image whose width is near a multiple of one of the `steps`, or is tiny.
fn image(rng: &mut Rng, dtypes: &[DType], steps: &[u64], most_rows: u64) -> TensorDesc {
    let width = match rng.u8(..4) {
        0 => rng.u64(1..10),
        _ => rng.choice(steps).unwrap() - 8 + rng.u64(..24),
    };
    let shape = [rng.u64(1..=most_rows), width, rng.choice([1, 1, 2, 3, 3, 4]).unwrap()];
    TensorDesc::dense(*rng.choice(dtypes).unwrap(), Layout::HWC, &shape).unwrap()
}

/// The input's element at any row and column, unless that is a constant border's.
fn bordered(operands: &Operands, border: Border, [n, channel]: [u64; 2], [y, x]: [i64; 2]) -> Option<f64> {
    let source = operands.inputs[0].as_ref().unwrap();
    let axes = source.desc.image().unwrap();
    Some(source.pixel([n, border.locate(y, axes.rows.size)?, border.locate(x, axes.columns.size)?, channel]))
}

#[test]
fn windows_in_blocks_and_in_tiles() {
    let rng = &mut Rng::with_seed(30);
    for (name, border) in BORDERS.into_iter().cycle().take(120) {
        let [width, height] = rng.choice([[3, 3], [5, 2], [1, 4], [2, 5], [9, 2], [1, 7], [15, 1], [37, 1]]).unwrap();
        let [left, above] = [width, height].map(|side| rng.i64(0..side));
        let steps: &[u64] = if width.max(height) <= 5 { &[128, 256] } else { &[120, 240, 496] };
        let source = image(rng, &[DType::U8, DType::U8, DType::I16, DType::F32], steps, 9);
        let settings = [
            ("ksize", format!("{width}x{height}")),
            ("anchor", format!("{left}x{above}")),
            ("border", name.into()),
            ("border_value", "300".into()),
        ];
        check(rng, &morphology::DILATE, &settings, &[Some(source)], |operands, index| {
            let [n, y, x, channel] = operands.place(index);
            let at = |tap: i64| [y as i64 + tap / width - above, x as i64 + tap % width - left];
            let tap =
                |tap| bordered(operands, border, [n, channel], at(tap)).unwrap_or(saturate(300.0, source.dtype()));
            (0..width * height).map(tap).fold(f64::MIN, f64::max)
        });
    }
}

#[test]
fn halving_bytes() {
    let rng = &mut Rng::with_seed(31);
    for &(name, border) in BORDERS[..4].iter().cycle().take(40) {
        let source = image(rng, &[DType::U8], &[16, 256, 512], 12);
        let [height, width] = [0, 1].map(|axis| source.shape()[axis]);
        let [height, width] = [height, width].map(|side| rng.u64((side.div_ceil(2) - 1).max(1)..=side / 2 + 1));
        check_halving(rng, source, [width, height], (name, border));
    }
    // The result is narrower than a block, though the source is as wide as two.
    for [width, channels] in [[16, 1], [8, 3]] {
        let source = TensorDesc::dense(DType::U8, Layout::HWC, &[8, width, channels]).unwrap();
        check_halving(rng, source, [width / 2 - 1, 4], BORDERS[2]);
    }
}

fn check_halving(rng: &mut Rng, source: TensorDesc, [width, height]: [u64; 2], (name, border): (&str, Border)) {
    const WEIGHTS: [f64; 5] = [1.0, 4.0, 6.0, 4.0, 1.0];
    let settings = [("size", format!("{width}x{height}")), ("border", name.into())];
    check(rng, &pyramid::DOWN, &settings, &[Some(source)], |operands, index| {
        let [n, y, x, channel] = operands.place(index);
        let term = |tap: usize| {
            let at = [2 * y as i64 + tap as i64 / 5 - 2, 2 * x as i64 + tap as i64 % 5 - 2];
            WEIGHTS[tap / 5] * WEIGHTS[tap % 5] * bordered(operands, border, [n, channel], at).unwrap()
        };
        ((0..25).map(term).sum::<f64>() / 256.0 + 0.5).floor()
    });
}

#[test]
fn transposing() {
    let rng = &mut Rng::with_seed(32);
    for _ in 0..40 {
        let most_rows = rng.choice([9, 140]).unwrap();
        let source = image(rng, &[DType::U8, DType::U8, DType::I16, DType::F64], &[16, 128], most_rows);
        check(rng, &transpose::SPEC, &[], &[Some(source)], |operands, index| {
            let [n, y, x, channel] = operands.place(index);
            operands.inputs[0].as_ref().unwrap().pixel([n, x, y, channel])
        });
    }
}
