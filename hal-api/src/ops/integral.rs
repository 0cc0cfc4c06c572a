//! Each channel's sums over the rectangles from the top left corner, with a leading row and column of zeros.
//!
//! Integers are summed exactly, and then wrap to i32 or are rounded once to a float. Floats are summed in f64, in any order.

use super::image::dense_image;
use super::reduction;
use crate::abi::UMAT_HAL_OP_INTEGRAL;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

const INPUT_TYPES: &[DType] = &[DType::U8, DType::U16, DType::I16, DType::F32, DType::F64];

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.integral", "Sums the pixels above and to the left of each place.", &infer)
        .id(UMAT_HAL_OP_INTEGRAL)
        .attributes(&[
            AttributeSpec::new(
                "dtype",
                AttributeKind::DType,
                "i32, f32 or f64; by default i32 for sums of u8, else f64.",
            )
            .optional(),
            AttributeSpec::new("squares", AttributeKind::Bool, "Whether to sum the squares.").default_int(0),
        ])
        .tolerance(|request| match request.outputs[0].dtype() {
            DType::F32 => reduction::total_tolerance(request) * 1e6,
            _ => reduction::total_tolerance(request),
        })
        .cases(|case| {
            case.image("src", INPUT_TYPES, &[1, 3, 4, 5]);
            case.attribute("dtype", &["", "i32", "f32", "f64"]);
            case.each("squares");
        });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The output's type.
    pub dtype: DType,
    /// Whether the squares are summed.
    pub squares: bool,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        reduction::check_type("src", src, INPUT_TYPES)?;
        let squares = attributes.int("squares")? != 0;
        let usual = if src.dtype() == DType::U8 && !squares { DType::I32 } else { DType::F64 };
        match attributes.dtype("dtype").unwrap_or(usual) {
            dtype @ (DType::F32 | DType::F64) => Ok(Self { dtype, squares }),
            DType::I32 if !src.dtype().is_float() => Ok(Self { dtype: DType::I32, squares }),
            other => Err(Error::invalid(format!(
                "dtype must be f32, f64, or i32 for integers; got {other} for {}",
                src.dtype()
            ))),
        }
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    let (image, params) = (src.image()?, Params::check(attributes, src)?);
    // The squares of so many u16 fit an i64.
    if image.rows.size * image.columns.size > i32::MAX as u64 {
        return Err(Error::invalid(format!("an image may have at most {} pixels, got {src}", i32::MAX)));
    }
    let sizes = [image.batch.size, image.rows.size + 1, image.columns.size + 1, image.channels.size];
    Ok(dense_image(params.dtype, src.layout(), sizes)?.into())
}
