//! Numbers the connected groups of non-zero pixels in a u8 or i8 image of one channel, from 1. The others get 0.
//!
//! `count` is i32, with a number for each image: its components plus one for the background. Components are in the
//! row-major order of their first pixels, or with [`Params::by_blocks`], of their least `(y / 2, x / 2)`. u16 labels
//! stop at 65535, which a `count` above 65536 reveals.

use super::reduction;
use crate::abi::UMAT_HAL_OP_CONNECTED_COMPONENTS;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.connected_components", "Labels the connected groups of non-zero pixels.", &infer)
        .id(UMAT_HAL_OP_CONNECTED_COMPONENTS)
        .outputs(&["labels", "count"])
        .attributes(&[
            AttributeSpec::new("connectivity", AttributeKind::Int, "4, or 8 to join diagonal neighbours.")
                .default_int(8),
            AttributeSpec::new("dtype", AttributeKind::DType, "The labels' type: i32 or u16.")
                .default_int(DType::I32.depth()),
            AttributeSpec::new(
                "pixel_order",
                AttributeKind::Bool,
                "Whether to number by first pixels at connectivity 8.",
            )
            .default_int(0),
        ])
        .cases(|case| {
            case.image("src", &[DType::U8, DType::I8], &[1]);
            // The first two are near the densities at which components begin to span the image.
            let density = case.pick(&[0.41, 0.6, 0.05, 0.97, 1.0, 0.0]);
            case.values("src", move |_, random| if random < density { 1.0 + 100.0 * random } else { 0.0 });
            case.attribute("connectivity", &["", "4"]);
            case.attribute("dtype", &["", "u16"]);
            case.each("pixel_order");
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// Whether diagonal neighbours are connected.
    pub diagonals: bool,
    /// Whether components are ordered by 2×2 blocks.
    pub by_blocks: bool,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes)
    }

    fn check(attributes: &Attributes) -> Result<Self> {
        let diagonals = match attributes.int("connectivity")? {
            connectivity @ (4 | 8) => connectivity == 8,
            other => return Err(Error::invalid(format!("connectivity must be 4 or 8, got {other}"))),
        };
        Ok(Self { diagonals, by_blocks: diagonals && attributes.int("pixel_order")? == 0 })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    src.image()?;
    Params::check(attributes)?;
    reduction::check_gray("src", src, &[DType::U8, DType::I8])?;
    reduction::check_not_empty(src)?;
    reduction::check(src, None, i32::MAX as u64)?;
    let labels = TensorDesc::dense(attributes.dtype("dtype").unwrap_or(DType::I32), src.layout(), src.shape())?;
    reduction::check_type("dtype", &labels, &[DType::I32, DType::U16])?;
    Ok([labels, reduction::results(src, DType::I32, &[])?].into_iter().collect())
}
