//! What the filters share: the window of neighbours around each pixel.

use super::Border;
use crate::spec::{AttributeKind, AttributeSpec, Attributes};
use crate::{DType, Error, Result, TensorDesc};

/// The most taps on one axis.
pub const MAX_KSIZE: u32 = 4095;

/// The most cells in a kernel that is given cell by cell, each of which costs time at every pixel.
pub const MAX_CELLS: u32 = 1 << 17;

/// The types that most filters take.
pub(super) const FILTER_TYPES: &[DType] = &[DType::U8, DType::U16, DType::I16, DType::F32, DType::F64];

pub(super) const ANCHOR: AttributeSpec =
    AttributeSpec::new("anchor", AttributeKind::Size, "The kernel's column and row on the pixel; -1 is the centre.")
        .default_int(-1);

pub(super) const BORDER: AttributeSpec =
    AttributeSpec::new("border", Border::KIND, "What lies beyond the edge; the constant is 0.")
        .default_int(Border::Reflect101 as i64);

pub(super) const DTYPE: AttributeSpec =
    AttributeSpec::new("dtype", AttributeKind::DType, "The output's type; by default, the input's.").optional();

/// The source pixels that make one output pixel. Pairs are horizontal, then vertical.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// The columns and rows.
    pub size: [usize; 2],
    /// The column and row that lie on the output pixel.
    pub anchor: [usize; 2],
    /// What lies beyond the edge.
    pub border: Border,
}

impl Window {
    /// A window anchored at half its size, rounded down.
    pub fn centred(size: [usize; 2], border: Border) -> Self {
        Self { size, anchor: size.map(|side| side / 2), border }
    }

    /// A window with a call's `anchor`, if the operator has one, and `border`.
    pub(super) fn read(attributes: &Attributes, size: [usize; 2]) -> Result<Self> {
        let anchor = anchor(size, attributes.size("anchor").unwrap_or((-1, -1)))?;
        Ok(Self { size, anchor, border: Border::read(attributes, "border")? })
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// The taps before the anchor and after it, along a row (0) or down a column (1).
    pub fn reach(&self, axis: usize) -> [usize; 2] {
        [self.anchor[axis], self.size[axis] - 1 - self.anchor[axis]]
    }
}

/// Checks a kernel's width and height.
pub(super) fn ksize((width, height): (i64, i64)) -> Result<[usize; 2]> {
    if [width, height].iter().any(|side| !(1..=MAX_KSIZE.into()).contains(side)) {
        return Err(Error::invalid(format!("ksize must be from 1 to {MAX_KSIZE}, got {width}x{height}")));
    }
    Ok([width as usize, height as usize])
}

/// The size of a `kernel` of this many cells: `ksize`, or without it a square.
pub(super) fn kernel_size(attributes: &Attributes, cells: usize) -> Result<[usize; 2]> {
    check_cells(cells)?;
    let [width, height] = match attributes.size("ksize") {
        Ok(size) => ksize(size)?,
        Err(_) => [cells.isqrt(); 2],
    };
    if width * height != cells {
        return Err(Error::invalid(format!(
            "kernel has {cells} cells, which needs a ksize other than {width}x{height}"
        )));
    }
    Ok([width, height])
}

pub(super) fn check_cells(cells: usize) -> Result<()> {
    if cells > MAX_CELLS as usize {
        return Err(Error::invalid(format!("a kernel of this kind has at most {MAX_CELLS} cells, such as 361x361")));
    }
    Ok(())
}

/// Checks an anchor, in which -1 stands for the centre.
pub(super) fn anchor([width, height]: [usize; 2], (x, y): (i64, i64)) -> Result<[usize; 2]> {
    let place =
        |at: i64, side: usize| if at == -1 { Some(side / 2) } else { at.try_into().ok().filter(|&at| at < side) };
    place(x, width).zip(place(y, height)).map(Into::into).ok_or_else(|| {
        Error::invalid(format!("anchor must lie inside the {width}x{height} kernel, or be -1, got ({x}, {y})"))
    })
}

/// Checks one odd side.
pub(super) fn odd_side(attributes: &Attributes, name: &str, least: i64, most: i64) -> Result<usize> {
    match attributes.int(name)? {
        side if side % 2 == 1 && (least..=most).contains(&side) => Ok(side as usize),
        side => Err(Error::invalid(format!("{name} must be odd and from {least} to {most}, got {side}"))),
    }
}

/// Refuses what is not an image of one of these types.
pub(super) fn check_source(src: &TensorDesc, dtypes: &[DType]) -> Result<()> {
    src.image()?;
    match src.dtype() {
        dtype if dtypes.contains(&dtype) => Ok(()),
        other => Err(Error::invalid(format!("src must be {}, got {other}; convert_to changes the type", list(dtypes)))),
    }
}

/// Checks the source, and gives the output's type. Each is one of `dtypes`.
pub(super) fn output_type(attributes: &Attributes, src: &TensorDesc, dtypes: &[DType]) -> Result<DType> {
    check_source(src, dtypes)?;
    match attributes.dtype("dtype").unwrap_or(src.dtype()) {
        dtype if dtypes.contains(&dtype) => Ok(dtype),
        other => Err(Error::invalid(format!("dtype must be {}, got {other}", list(dtypes)))),
    }
}

/// A dense image of the source's layout and shape.
pub(super) fn like(src: &TensorDesc, dtype: DType) -> Result<crate::spec::Outputs> {
    Ok(TensorDesc::dense(dtype, src.layout(), src.shape())?.into())
}

fn list(dtypes: &[DType]) -> String {
    match &dtypes.iter().map(|dtype| dtype.name()).collect::<Vec<_>>()[..] {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        names => names.concat(),
    }
}
