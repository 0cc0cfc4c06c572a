//! `sobel`, `scharr` and `laplacian`, which are [linear](super::linear) filters with kernels of their own.
//!
//! - **Sobel** is separable. Each axis has `order` copies of `[-1, 1]`, convolved with copies of `[1, 1]` up to `ksize`
//!   taps. At `ksize` 1, an axis that is differentiated has 3 taps. **Scharr** is `[-1, 0, 1]` by `[3, 10, 3]`.
//!   `scale` multiplies the horizontal weights if `dx` is 0, and else the vertical ones.
//! - The **Laplacian** is dense: `scale` times the sum of the two second-order Sobel kernels.

use super::elementwise::finite;
use super::image::weighted_sum_tolerance;
use super::linear::{DELTA, Linear, Weights, describe_rest};
use super::window::{self, BORDER, DTYPE, FILTER_TYPES, Window};
use crate::abi::{UMAT_HAL_OP_LAPLACIAN, UMAT_HAL_OP_SCHARR, UMAT_HAL_OP_SOBEL};
use crate::spec::{
    AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, Table, TableSpec, required,
};
use crate::{DType, Error, Result, TensorDesc};

const MAX_KSIZE: i64 = 31;

const DX: AttributeSpec = AttributeSpec::new("dx", AttributeKind::Int, "The horizontal order.").default_int(0);
const DY: AttributeSpec = AttributeSpec::new("dy", AttributeKind::Int, "The vertical order.").default_int(0);
const SCALE: AttributeSpec =
    AttributeSpec::new("scale", AttributeKind::Float, "Multiplies the derivative.").default_float(1.0);

const TABLES: &[TableSpec] = &[TableSpec::new("kernel", "The scaled weights, row by row, as f64.", |request| {
    Ok(Table::F64(linear(request)?.weights.dense()))
})];

/// `sobel`.
pub static SOBEL: OperatorSpec = OperatorSpec::new("org.opencv.sobel", "Takes a smoothed derivative.", &infer)
    .id(UMAT_HAL_OP_SOBEL)
    .attributes(&[
        DX,
        DY,
        AttributeSpec::new("ksize", AttributeKind::Int, "Odd, at most 31; 1 does not smooth, and -1 is scharr.")
            .default_int(3),
        SCALE,
        DELTA,
        DTYPE,
        BORDER,
    ])
    .tables(TABLES)
    .tolerance(weighted_sum_tolerance)
    .cases(|case| {
        let (dx, dy) = case.pick(&[(1, 0), (0, 1), (2, 1)]);
        case.set("dx", dx);
        case.set("dy", dy);
        case.attribute("ksize", &["", "1", "5", "7", "-1"]);
        case.attribute("scale", &["", "0.3"]);
        describe_rest(case);
    });

/// `scharr`.
pub static SCHARR: OperatorSpec =
    OperatorSpec::new("org.opencv.scharr", "Takes a first derivative with Scharr's 3x3 kernel.", &infer)
        .id(UMAT_HAL_OP_SCHARR)
        .attributes(&[DX, DY, SCALE, DELTA, DTYPE, BORDER])
        .tables(TABLES)
        .tolerance(weighted_sum_tolerance)
        .cases(|case| {
            let axis = case.pick(&["dx", "dy"]);
            case.set(axis, 1);
            case.attribute("scale", &["", "0.3"]);
            describe_rest(case);
        });

/// `laplacian`.
pub static LAPLACIAN: OperatorSpec =
    OperatorSpec::new("org.opencv.laplacian", "Adds the horizontal and vertical second derivatives.", &infer)
        .id(UMAT_HAL_OP_LAPLACIAN)
        .attributes(&[
            AttributeSpec::new("ksize", AttributeKind::Int, "Odd, at most 31; 1 takes the four nearest neighbours.")
                .default_int(1),
            SCALE,
            DELTA,
            DTYPE,
            BORDER,
        ])
        .tables(TABLES)
        .tolerance(weighted_sum_tolerance)
        .cases(|case| {
            case.attribute("ksize", &["", "3", "5", "9"]);
            case.attribute("scale", &["", "0.3"]);
            describe_rest(case);
        });

/// The filter of a validated call.
pub fn linear(request: &Request<'_>) -> Result<Linear> {
    let (attributes, src) = (request.attributes, request.input(0)?);
    let ((kind, window, dtype), scale) = (check(attributes, src)?, attributes.float("scale")?);
    let scaled = |weights: &[f64]| weights.iter().map(|weight| weight * scale).collect::<Vec<_>>();
    let separable =
        |[x, y]: [Vec<f64>; 2], dx| Weights::Separable(if dx == 0 { [scaled(&x), y] } else { [x, scaled(&y)] });
    let weights = match kind {
        Kind::Sobel(orders) => separable([0, 1].map(|axis| differences(orders[axis], window.size[axis])), orders[0]),
        Kind::Scharr(orders) => {
            separable(orders.map(|order| if order == 0 { vec![3.0, 10.0, 3.0] } else { differences(1, 3) }), orders[0])
        }
        Kind::Laplacian { smooths } => {
            let second = differences(2, window.size[0]);
            let smooth = if smooths { differences(0, window.size[0]) } else { vec![0.0, 1.0, 0.0] };
            let axes = [[second.clone(), smooth.clone()], [smooth, second]];
            let [across, down] = axes.map(|axes| Weights::Separable(axes).dense());
            Weights::Dense(across.iter().zip(down).map(|(across, down)| (across + down) * scale).collect())
        }
    };
    Ok(Linear::of(window, weights, attributes.float("delta")?, [src.dtype(), dtype]))
}

enum Kind {
    Sobel([usize; 2]),
    Scharr([usize; 2]),
    Laplacian { smooths: bool },
}

/// One axis of a Sobel kernel.
fn differences(order: usize, taps: usize) -> Vec<f64> {
    (1..taps).fold(vec![1.0], |kernel, step| {
        let sign = if step <= order { -1.0 } else { 1.0 };
        let (early, late) = (kernel.iter().chain(&[0.0]), [0.0].iter().chain(&kernel));
        early.zip(late).map(|(early, late)| sign * early + late).collect()
    })
}

fn check(attributes: &Attributes, src: &TensorDesc) -> Result<(Kind, Window, DType)> {
    let dtype = window::output_type(attributes, src, FILTER_TYPES)?;
    finite(attributes, "scale")?;
    finite(attributes, "delta")?;
    let ksize = || window::odd_side(attributes, "ksize", 1, MAX_KSIZE);
    let (kind, size) = if attributes.spec().id == UMAT_HAL_OP_LAPLACIAN {
        (Kind::Laplacian { smooths: ksize()? > 1 }, [ksize()?.max(3); 2])
    } else {
        let (dx, dy) = (attributes.int("dx")?, attributes.int("dy")?);
        let refuse = |rule: &str| Err(Error::invalid(format!("{rule}, got dx={dx} and dy={dy}")));
        let orders = [dx as usize, dy as usize];
        if attributes.spec().id == UMAT_HAL_OP_SCHARR || attributes.int("ksize")? == -1 {
            if !matches!((dx, dy), (1, 0) | (0, 1)) {
                return refuse("Scharr's kernel needs one of dx and dy to be 1 and the other 0");
            }
            (Kind::Scharr(orders), [3; 2])
        } else {
            let ksize = ksize()?;
            if orders == [0, 0] || orders.iter().any(|&order| order >= ksize.max(3)) {
                let most = ksize.max(3) - 1;
                return refuse(&format!("at ksize {ksize}, dx and dy must be from 0 to {most}, and not both 0"));
            }
            (Kind::Sobel(orders), orders.map(|order| if order > 0 { ksize.max(3) } else { ksize }))
        }
    };
    Ok((kind, Window::read(attributes, size)?, dtype))
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    window::like(src, check(attributes, src)?.2)
}
