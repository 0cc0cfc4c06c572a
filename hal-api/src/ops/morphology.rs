//! `erode` and `dilate`: the least or the greatest pixel under a kernel's cells that are not zero, channel by channel.
//!
//! Neither flips the kernel. A number is preferred to a NaN.

use super::Border;
use super::choice::choice;
use super::structuring_element::MorphShape;
use super::window::{self, ANCHOR, FILTER_TYPES, Window};
use crate::abi::{UMAT_HAL_OP_DILATE, UMAT_HAL_OP_ERODE};
use crate::spec::case::Case;
use crate::spec::{
    AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, Table, TableSpec, required,
};
use crate::{DType, Error, Result, TensorDesc};

choice! {
    /// What is made of erosions and dilations. The values are those of OpenCV's `MORPH_` constants.
    MorphOp {
        /// An erosion.
        Erode = 0, "erode";
        /// A dilation.
        Dilate = 1, "dilate";
        /// An erosion and then a dilation, which removes bright specks.
        Open = 2, "open";
        /// A dilation and then an erosion, which fills dark gaps.
        Close = 3, "close";
        /// The dilation minus the erosion.
        Gradient = 4, "gradient";
        /// The image minus its opening.
        TopHat = 5, "top_hat";
        /// The closing minus the image.
        BlackHat = 6, "black_hat";
        /// Finds where a u8 image is set under the kernel's ones, and clear under its minus ones.
        HitMiss = 7, "hit_miss";
    }
}

const fn spec(name: &'static str, summary: &'static str, id: u32) -> OperatorSpec {
    const ATTRIBUTES: &[AttributeSpec] = &[
        AttributeSpec::new("ksize", AttributeKind::Size, "Sides of at most 4095; by default 3, or a square kernel's.")
            .optional(),
        AttributeSpec::new("shape", MorphShape::KIND, "The kernel's shape, unless its cells are given.").default_int(0),
        AttributeSpec::new("kernel", AttributeKind::Ints, "The cells, row by row; 0 leaves one out.").optional(),
        ANCHOR,
        AttributeSpec::new("border", Border::KIND, "What lies beyond the edge.").default_int(Border::Constant as i64),
        AttributeSpec::new(
            "border_value",
            AttributeKind::Floats,
            "The constant, for all channels or for each; by default, one that has no effect.",
        )
        .optional(),
    ];
    const TABLES: &[TableSpec] = &[TableSpec::new("kernel", "The cells, row by row, as i32 0 or 1.", |request| {
        let Params { window, cells, .. } = Params::new(request)?;
        Ok(Table::I32(cells.map_or(vec![1; window.cells()], |cells| cells.into_iter().map(i32::from).collect())))
    })];
    OperatorSpec::new(name, summary, &infer).id(id).attributes(ATTRIBUTES).tables(TABLES).cases(describe)
}

/// `erode`.
pub static ERODE: OperatorSpec = spec("org.opencv.erode", "Takes the least pixel under a kernel.", UMAT_HAL_OP_ERODE);

/// `dilate`.
pub static DILATE: OperatorSpec =
    spec("org.opencv.dilate", "Takes the greatest pixel under a kernel.", UMAT_HAL_OP_DILATE);

/// One call's arguments.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// Whether it takes the greatest pixel.
    pub dilates: bool,
    /// The kernel's rectangle.
    pub window: Window,
    /// Whether each cell counts, row by row; `None` if all do.
    pub cells: Option<Vec<bool>>,
    /// A constant border's channels, yet to be saturated. They are all the same if the image has more than four.
    pub border_value: [f64; 4],
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let (attributes, src) = (request.attributes, request.input(0)?);
        let (window, dilates) = (check(attributes, src)?, request.spec.id == UMAT_HAL_OP_DILATE);
        let cells = match (attributes.get("kernel").ints(), MorphShape::read(attributes, "shape")?) {
            ([], MorphShape::Rect) => Vec::new(),
            ([], shape) => shape.draw(window.size, window.anchor),
            (cells, _) => cells.iter().map(|&cell| cell != 0).collect(),
        };
        let greatest = if src.dtype() == DType::F64 { f64::MAX } else { f32::MAX.into() };
        let border_value = match attributes.get("border_value").floats() {
            [] => [if dilates { -greatest } else { greatest }; 4],
            &[all] => [all; 4],
            each => std::array::from_fn(|channel| each.get(channel).copied().unwrap_or(0.0)),
        };
        Ok(Self { dilates, window, cells: cells.contains(&false).then_some(cells), border_value })
    }

    /// Whether the channels can be filtered as separate images.
    pub fn treats_channels_alike(&self) -> bool {
        self.border_value.iter().all(|value| value.to_bits() == self.border_value[0].to_bits())
    }
}

fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Window> {
    window::check_source(src, FILTER_TYPES)?;
    let size = match attributes.get("kernel").ints() {
        [] => window::ksize(attributes.size("ksize").unwrap_or((3, 3)))?,
        cells if cells.iter().all(|&cell| cell == 0) => {
            return Err(Error::invalid("kernel must have a cell that is not 0"));
        }
        cells => window::kernel_size(attributes, cells.len())?,
    };
    if MorphShape::read(attributes, "shape")? != MorphShape::Rect {
        if !attributes.get("kernel").is_absent() {
            return Err(Error::invalid("it takes a shape or a kernel, not both"));
        }
        window::check_cells(size[0] * size[1])?;
    }
    let (values, channels) = (attributes.get("border_value").floats(), src.image()?.channels.size);
    if values.len() > if channels > 4 { 1 } else { 4 } {
        return Err(Error::invalid(format!(
            "border_value must be one number, or one for each of up to 4 channels, got {} for {channels}",
            values.len()
        )));
    }
    Window::read(attributes, size)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    check(attributes, src)?;
    window::like(src, src.dtype())
}

fn describe(case: &mut Case<'_>) {
    match case.attribute("ksize", &["", "5", "1", "2x3", "7x4", "15", "1x40", "101x33"]) {
        "2x3" => case.attribute("kernel", &["", "0/0/0/5/1/0"]),
        "101x33" => "",
        _ => case.attribute("shape", &["", "ellipse", "cross"]),
    };
    case.attribute("anchor", &["", "0x0"]);
    case.image("src", FILTER_TYPES, &[1, 3, 4, 2, 5]);
    case.each("border");
    case.attribute("border_value", &["", "100", "0.5/200/-3", "300"]);
}
