//! Halves and doubles u8, u16, i16, f32 and f64 images, as the levels of a Gaussian pyramid.
//!
//! Both are a [`Resampling`] with whole weights. Integers round halves up. Along each axis:
//! - [`DOWN`] weighs the inputs from `2i - 2` to `2i + 2` by 1, 4, 6, 4, 1, and divides by 16.
//! - [`UP`] makes `a[i-1] + 6·a[i] + a[i+1]` at `2i` and `4·(a[i] + a[i+1])` at `2i + 1`, and divides by 8. `a[-1]` is
//!   `a[1]`, and the last input repeats. An extra column repeats the one before it, and an extra row the one before that.

use super::Border;
use super::geometry::{BLENDED_TYPES, check_blended_type, check_size, source_size, with_size};
use super::image::weighted_sum_tolerance;
use super::resampling::{Finish, Resampling, Windows};
use crate::abi::{UMAT_HAL_OP_PYR_DOWN, UMAT_HAL_OP_PYR_UP};
use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

/// Blurs and halves.
pub static DOWN: OperatorSpec = OperatorSpec::new("org.opencv.pyr_down", "Blurs an image and halves it.", &infer)
    .id(UMAT_HAL_OP_PYR_DOWN)
    .attributes(&[
        AttributeSpec::new("size", AttributeKind::Size, "Within a pixel of half the input's; 0 is half, rounded up.")
            .default_int(0),
        AttributeSpec::new("border", Border::KIND, "What lies beyond the edge: anything but a constant.")
            .default_int(Border::Reflect101 as i64),
    ])
    .tolerance(weighted_sum_tolerance)
    .cases(|case| {
        sized_case(case, |side, offset| [(side + 1) / 2 - 1, side / 2 + 1][offset as usize].max(1));
        case.attribute("border", &["", "replicate", "reflect", "wrap"]);
    });

/// Doubles and blurs.
pub static UP: OperatorSpec = OperatorSpec::new("org.opencv.pyr_up", "Doubles an image and blurs it.", &infer)
    .id(UMAT_HAL_OP_PYR_UP)
    .attributes(&[AttributeSpec::new("size", AttributeKind::Size, "Within a pixel of twice the input's; 0 is twice.")
        .default_int(0)])
    .tolerance(weighted_sum_tolerance)
    .cases(|case| sized_case(case, |side, offset| 2 * side - 1 + 2 * offset));

const BINOMIAL: [f32; 5] = [1.0, 4.0, 6.0, 4.0, 1.0];

/// The passes of a validated call of either operator.
pub fn resampling(request: &Request<'_>) -> Result<Resampling> {
    let src = request.input(0)?;
    let (from, to) = (source_size(src)?, output_size(request.attributes, src)?);
    let (windows, bits, taps) = if let Some(border) = border(request.attributes) {
        ([0, 1].map(|axis| down(from[axis], to[axis], border)), 8, BINOMIAL.len())
    } else {
        ([0, 1].map(|axis| up(from[axis], to[axis], 1 + axis as u32)), 6, 3)
    };
    let (sum, finish) = match src.dtype() {
        float if float.is_float() => (float, Finish::Scale(1.0 / (1 << bits) as f32)),
        _ => (DType::I32, Finish::Shift(bits)),
    };
    Ok(Resampling::new(windows, sum, finish, Some(taps)))
}

/// The border of a call of [`DOWN`]. [`UP`] has none.
pub fn border(attributes: &Attributes) -> Option<Border> {
    (attributes.spec().id == UMAT_HAL_OP_PYR_DOWN).then(|| Border::read(attributes, "border").ok())?
}

fn down(src_len: u32, dst_len: u32, border: Border) -> Windows {
    let locate = move |position| border.locate(position, src_len.into()).unwrap_or(0) as u32;
    // To stay consecutive, a window that wraps runs on past the end.
    let wraps = border == Border::Wrap;
    Windows::new(src_len + if wraps { BINOMIAL.len() as u32 - 1 } else { 0 }, dst_len, |index| {
        let start = 2 * i64::from(index) - 2;
        (0..).map(move |tap| if wraps { locate(start) + tap } else { locate(start + i64::from(tap)) }).zip(BINOMIAL)
    })
}

/// An output past twice the inputs repeats the one that lies `back` before it.
fn up(src_len: u32, dst_len: u32, back: u32) -> Windows {
    Windows::new(src_len, dst_len, |index| {
        let index = if index < 2 * src_len { index } else { index - back };
        let (centre, weights) = (index / 2, if index % 2 == 0 { [1.0, 6.0, 1.0] } else { [0.0, 4.0, 4.0] });
        [centre.abs_diff(1), centre, centre + 1].map(|at| at.min(src_len - 1)).into_iter().zip(weights)
    })
}

fn output_size(attributes: &Attributes, src: &TensorDesc) -> Result<[u32; 2]> {
    let (from @ [columns, rows], is_down) = (source_size(src)?.map(i64::from), border(attributes).is_some());
    let to @ [width, height] = match attributes.size("size")? {
        (0, 0) => from.map(|side| if is_down { (side + 1) / 2 } else { 2 * side }),
        (width, height) => [width, height],
    };
    let checked = check_size(to)?;
    let fits = |from: i64, to: i64| if is_down { (2 * to - from).abs() <= 2 } else { (to - 2 * from).abs() <= 1 };
    if !fits(columns, width) || !fits(rows, height) {
        let ratio = if is_down { "half" } else { "twice" };
        return Err(Error::invalid(format!(
            "size must be within a pixel of {ratio} {columns}x{rows}, got {width}x{height}"
        )));
    }
    Ok(checked)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    check_blended_type(src)?;
    if border(attributes) == Some(Border::Constant) {
        return Err(Error::invalid("border must be replicate, reflect, reflect_101 or wrap, got constant"));
    }
    Ok(with_size(src, output_size(attributes, src)?)?.into())
}

/// An image, with the default size or with the smallest or largest that `side` gives for an offset of 0 or 1.
fn sized_case(case: &mut Case<'_>, side: fn(i64, i64) -> i64) {
    let size @ (rows, columns) = case.size();
    case.image_of_size("src", BLENDED_TYPES, &[3, 1, 4, 2, 5], size);
    if let Some(offset) = case.pick(&[None, Some(0), Some(1)]) {
        case.set("size", (side(columns as i64, offset), side(rows as i64, offset)));
    }
}
