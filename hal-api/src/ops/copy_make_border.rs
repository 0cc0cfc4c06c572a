//! Surrounds images of any type and channels with a border of any width. A constant border is `sat(value)`.

use super::Border;
use super::elementwise::Scalar;
use super::image::dense_image;
use super::reorient::any_image;
use crate::abi::UMAT_HAL_OP_COPY_MAKE_BORDER;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec = OperatorSpec::new("org.opencv.copy_make_border", "Pads an image on each side.", &infer)
    .id(UMAT_HAL_OP_COPY_MAKE_BORDER)
    .attributes(&[
        AttributeSpec::new("top", AttributeKind::Int, "Rows added above.").default_int(0),
        AttributeSpec::new("bottom", AttributeKind::Int, "Rows added below.").default_int(0),
        AttributeSpec::new("left", AttributeKind::Int, "Columns added on the left.").default_int(0),
        AttributeSpec::new("right", AttributeKind::Int, "Columns added on the right.").default_int(0),
        AttributeSpec::new("border", Border::KIND, "What they hold.").default_int(Border::Constant as i64),
        AttributeSpec::new("value", AttributeKind::Floats, "The constant: one number, or one per channel.")
            .default_float(0.0),
    ])
    .cases(|case| {
        any_image(case, "src");
        let widths = case.pick(&[[2, 2, 2, 2], [0, 3, 16, 0], [41, 0, 1, 150], [0; 4]]);
        SIDES.into_iter().zip(widths).for_each(|(side, width): (_, i64)| case.set(side, width));
        case.each("border");
        case.attribute("value", &["", "114", "-7/300/1.5/0"]);
    });

const SIDES: [&str; 4] = ["top", "bottom", "left", "right"];

/// The widest border.
pub const MAX_WIDTH: i64 = 1 << 28;

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The border's width at the top, bottom, left and right.
    pub widths: [u64; 4],
    /// What it holds.
    pub border: Border,
    /// The constant.
    pub value: Scalar,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        let mut widths = [0; 4];
        for (width, side) in widths.iter_mut().zip(SIDES) {
            *width = match attributes.int(side)? {
                width @ 0..=MAX_WIDTH => width as u64,
                other => return Err(Error::invalid(format!("{side} must be from 0 to {MAX_WIDTH}, got {other}"))),
            };
        }
        let border = Border::read(attributes, "border")?;
        let value = if border == Border::Constant { attributes.get("value").floats() } else { &[0.0] };
        Ok(Self { widths, border, value: Scalar::new("value", value, src)? })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    let (image, [top, bottom, left, right]) = (src.image()?, Params::check(attributes, src)?.widths);
    let sizes =
        [image.batch.size, image.rows.size + top + bottom, image.columns.size + left + right, image.channels.size];
    let output = dense_image(src.dtype(), src.layout(), sizes)?;
    if src.is_empty() && !output.is_empty() {
        return Err(Error::invalid(format!("src must not be empty, got {src}")));
    }
    Ok(output.into())
}
