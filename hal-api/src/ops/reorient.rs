//! Moves the pixels of images of any type and channels, without changing their bits.

use super::choice::choice;
use super::image::dense_image;
use super::layout;
use super::members::members;
use crate::spec::case::Case;
use crate::spec::{AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Layout, Result, TensorDesc, abi};

members! {
    /// Reverses the order of the rows, of the columns, or of both.
    flip = UMAT_HAL_OP_FLIP, "Mirrors an image.",
        attributes: &[AttributeSpec::new("direction", Flip::KIND, "Which way.")],
        cases: |case| with_each(case, "direction");
    /// Turns images by a multiple of 90°.
    rotate = UMAT_HAL_OP_ROTATE, "Turns an image by a quarter or a half.",
        attributes: &[AttributeSpec::new("rotation", Rotation::KIND, "How far.")],
        cases: |case| with_each(case, "rotation");
    /// `dst(y, x) = src(x, y)`.
    transpose = UMAT_HAL_OP_TRANSPOSE, "Exchanges an image's rows and columns.";
    /// The same images, with their axes in another order. An axis can be dropped only if its size is 1.
    to_layout = UMAT_HAL_OP_TO_LAYOUT, "Copies images into another layout, such as from HWC to NCHW.",
        attributes: &[AttributeSpec::new("layout", layout::KIND, "The output's layout.")],
        cases: |case| with_each(case, "layout");
}

const fn shared(spec: OperatorSpec) -> OperatorSpec {
    spec.cases(|case| {
        any_image(case, "src");
    })
}

fn with_each(case: &mut Case<'_>, attribute: &str) {
    any_image(case, "src");
    case.each(attribute);
}

pub(super) fn any_image(case: &mut Case<'_>, name: &str) -> TensorDesc {
    case.image(name, DType::ALL, &[3, 1, 4, 2, 5])
}

choice! {
    /// Which way an image is mirrored. The values are those of OpenCV's `flipCode`.
    Flip {
        /// The top becomes the bottom.
        Vertical = 0, "vertical";
        /// The left becomes the right.
        Horizontal = 1, "horizontal";
        /// Both at once.
        Both = -1, "both";
    }
}

choice! {
    /// How far an image is turned. The values are those of OpenCV's `ROTATE_` constants.
    Rotation {
        /// A quarter turn to the right.
        Clockwise = 0, "clockwise";
        /// Half a turn.
        Half = 1, "half";
        /// A quarter turn to the left.
        Counterclockwise = 2, "counterclockwise";
    }
}

/// One call's arguments: the input is mirrored, and then transposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Params {
    /// Whether the input's rows are taken from the last to the first.
    pub reverses_rows: bool,
    /// Whether its columns are.
    pub reverses_columns: bool,
    /// Whether rows then become columns.
    pub transposes: bool,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes)
    }

    fn check(attributes: &Attributes) -> Result<Self> {
        let (reverses_rows, reverses_columns, transposes) = match attributes.spec().id {
            abi::UMAT_HAL_OP_FLIP => {
                let direction = Flip::read(attributes, "direction")?;
                (direction != Flip::Horizontal, direction != Flip::Vertical, false)
            }
            abi::UMAT_HAL_OP_ROTATE => {
                let turn = Rotation::read(attributes, "rotation")?;
                (turn != Rotation::Counterclockwise, turn != Rotation::Clockwise, turn != Rotation::Half)
            }
            id => (false, false, id == abi::UMAT_HAL_OP_TRANSPOSE),
        };
        Ok(Self { reverses_rows, reverses_columns, transposes })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    let (image, layout) = (src.image()?, layout::read(attributes, "layout").unwrap_or(src.layout()));
    let mut sizes = [image.batch, image.rows, image.columns, image.channels].map(|axis| axis.size);
    if Params::check(attributes)?.transposes {
        sizes.swap(1, 2);
    }
    let drops_elements =
        |positions: [Option<usize>; 4]| positions.iter().zip(sizes).any(|(at, size)| at.is_none() && size != 1);
    if layout.positions().is_none_or(drops_elements) {
        let (from, advice): (Layout, _) = (src.layout(), "an image layout with room for its batch and channels");
        return Err(Error::invalid(format!("{src} ({from:?}) needs {advice}, got {layout:?}")));
    }
    Ok(dense_image(src.dtype(), layout, sizes)?.into())
}
