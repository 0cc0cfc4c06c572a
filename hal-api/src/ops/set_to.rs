//! Writes `sat(value)` where a [mask](super::elementwise) is not zero.
//!
//! The mask is the only input, so attributes describe the output.

use super::elementwise::{Operands, Scalar};
use super::layout;
use crate::abi::UMAT_HAL_OP_SET_TO;
use crate::spec::{
    AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, Request, Value, required,
};
use crate::{DType, Error, MAX_RANK, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.set_to", "Sets the elements that a mask selects.", &infer)
        .id(UMAT_HAL_OP_SET_TO)
        .inputs(&[InputSpec { optional: false, ..InputSpec::mask("mask") }])
        .attributes(&[
            AttributeSpec::new("value", AttributeKind::Floats, "One number, or one per channel."),
            AttributeSpec::new("dtype", AttributeKind::DType, "The output's type.").default_int(DType::U8.depth()),
            AttributeSpec::new("shape", AttributeKind::Ints, "The output's shape; by default, the mask's.").optional(),
            AttributeSpec::new("layout", layout::KIND, "The output's layout; by default, the mask's.").optional(),
        ])
        .cases(|case| {
            let output = case.array("mask", &[DType::U8]);
            case.values("mask", |_, random| (random - 0.5) * 510.0);
            case.mask("mask", &output);
            case.set("shape", output.shape().iter().map(|&size| size as i64).collect::<Value>());
            case.set("layout", output.layout());
            case.attribute("value", &["200", "-7/300/1.5/0", "-0"]);
            case.each("dtype");
        });

/// What a validated call reads: a scalar and the mask.
pub fn operands(request: &Request<'_>) -> Result<Operands> {
    check(request.attributes, request.inputs)
}

fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Operands> {
    let (mask, sizes) = (required(inputs, 0)?, attributes.get("shape").ints());
    if sizes.len() > MAX_RANK || sizes.iter().any(|&size| size < 0) {
        return Err(Error::invalid(format!("shape must be at most {MAX_RANK} sizes, none negative, got {sizes:?}")));
    }
    let shape = if sizes.is_empty() { mask.shape() } else { bytemuck::cast_slice(sizes) };
    let layout = layout::read(attributes, "layout").unwrap_or(mask.layout());
    let form = TensorDesc::dense(attributes.dtype("dtype").unwrap_or(DType::U8), layout, shape)?;
    let scalar = Some(Scalar::new("value", attributes.get("value").floats(), &form)?);
    Operands { scalar, ..Operands::none(form) }.masked(attributes, inputs)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Ok(check(attributes, inputs)?.form.into())
}
