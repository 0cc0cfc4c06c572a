//! The median of a square, for each channel on its own, with a replicated border.
//!
//! A window that holds a NaN has no defined median.

use super::Border;
use super::window::{self, Window};
use crate::abi::UMAT_HAL_OP_MEDIAN_BLUR;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

const TYPES: &[DType] = &[DType::U8, DType::U16, DType::I16, DType::F32];

/// The longest side, at which a count of pixels still fits 16 bits.
pub const MAX_KSIZE: u32 = 255;

/// The operator.
pub static SPEC: OperatorSpec = OperatorSpec::new("org.opencv.median_blur", "Takes the median of a square.", &infer)
    .id(UMAT_HAL_OP_MEDIAN_BLUR)
    .attributes(&[AttributeSpec::new("ksize", AttributeKind::Int, "Odd: at most 255 for u8, and 5 for other types.")])
    .cases(|case| {
        if case.attribute("ksize", &["3", "5", "1", "7", "31"]) == "31" {
            case.at_most(70);
        }
        case.image("src", TYPES, &[1, 3, 4, 2, 5]);
        case.finite();
    });

/// The window of a validated call.
pub fn window(request: &Request<'_>) -> Result<Window> {
    check(request.attributes, request.input(0)?)
}

fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Window> {
    window::check_source(src, TYPES)?;
    let side = window::odd_side(attributes, "ksize", 1, MAX_KSIZE.into())?;
    if side > 5 && src.dtype() != DType::U8 {
        return Err(Error::invalid(format!("a ksize above 5 needs a src of u8, got {side} and {}", src.dtype())));
    }
    Ok(Window::centred([side; 2], Border::Replicate))
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    check(attributes, src)?;
    window::like(src, src.dtype())
}
