//! Joins up to four images of one type along one axis, without changing their bits.
//!
//! They agree in their other sizes, and may differ in layout. The output has the first layout that is not HW; from
//! only HW images it is HW, or HWC if they become its channels.

use super::image::dense_image;
use super::members::members;
use super::reorient::any_image;
use crate::spec::case::Case;
use crate::spec::{Attributes, InputSpec, OperatorSpec, Outputs, Request, required};
use crate::{Error, Layout, Result, TensorDesc, abi};

members! {
    /// Puts images side by side.
    hconcat = UMAT_HAL_OP_HCONCAT, "Joins images from left to right.", cases: |case| cases(case, Along::Columns);
    /// Puts images one below the other.
    vconcat = UMAT_HAL_OP_VCONCAT, "Joins images from top to bottom.", cases: |case| cases(case, Along::Rows);
    /// Makes pixels of the channels of each image in turn.
    merge = UMAT_HAL_OP_MERGE, "Joins the channels of several images.", cases: |case| cases(case, Along::Channels);
}

const INPUTS: &[InputSpec] = &[
    InputSpec::required("src1"),
    InputSpec::optional("src2"),
    InputSpec::optional("src3"),
    InputSpec::optional("src4"),
];

const fn shared(spec: OperatorSpec) -> OperatorSpec {
    spec.inputs(INPUTS)
}

/// The axis that is joined. Its value is its index in [`Layout::positions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Along {
    Rows = 1,
    Columns = 2,
    Channels = 3,
}

impl Along {
    /// The axis that a member of this family joins.
    pub fn of(spec: &OperatorSpec) -> Self {
        match spec.id {
            abi::UMAT_HAL_OP_HCONCAT => Self::Columns,
            abi::UMAT_HAL_OP_VCONCAT => Self::Rows,
            _ => Self::Channels,
        }
    }
}

/// One call's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Params {
    /// The axis that is joined.
    pub along: Along,
    /// The index of each input that is present, and the positions on that axis that it fills.
    pub parts: Vec<(usize, std::ops::Range<u64>)>,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let (along, mut parts, mut end) = (Along::of(request.spec), Vec::new(), 0);
        for (index, input) in request.inputs.iter().enumerate() {
            if let Some(input) = input {
                let start = end;
                end += sizes(input)?[along as usize];
                parts.push((index, start..end));
            }
        }
        Ok(Self { along, parts })
    }
}

fn sizes(image: &TensorDesc) -> Result<[u64; 4]> {
    let image = image.image()?;
    Ok([image.batch, image.rows, image.columns, image.channels].map(|axis| axis.size))
}

/// The output for any number of images. There must be at least one.
pub fn joined<'a>(along: Along, images: impl IntoIterator<Item = &'a TensorDesc>) -> Result<TensorDesc> {
    let mut images = images.into_iter();
    let first = images.next().ok_or_else(|| Error::invalid("it needs at least one image"))?;
    let (mut total, mut layout) = (sizes(first)?, first.layout());
    for image in images {
        let sizes = sizes(image)?;
        if image.dtype() != first.dtype() || (0..4).any(|axis| axis != along as usize && sizes[axis] != total[axis]) {
            let axis = format!("{along:?}").to_lowercase();
            return Err(Error::invalid(format!("the images may differ only in their {axis}, got {first} and {image}")));
        }
        total[along as usize] = total[along as usize].saturating_add(sizes[along as usize]);
        layout = if layout == Layout::HW { image.layout() } else { layout };
    }
    dense_image(first.dtype(), if layout == Layout::HW && total[3] != 1 { Layout::HWC } else { layout }, total)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    required(inputs, 0)?;
    let output = joined(Along::of(attributes.spec()), inputs.iter().flatten())?;
    match inputs.iter().flatten().find(|input| input.is_empty() && !output.is_empty()) {
        Some(empty) => Err(Error::invalid(format!("an empty image cannot be joined to others, got {empty}"))),
        None => Ok(output.into()),
    }
}

fn cases(case: &mut Case<'_>, along: Along) {
    let first = any_image(case, "src1");
    let (count, size) = (case.pick(&[2, 3, 4, 1]), case.pick(&[None, Some(1), Some(2), Some(16)]));
    let mut sizes = sizes(&first).expect("it is an image");
    sizes[along as usize] = size.unwrap_or(sizes[along as usize]);
    let layout = if first.layout() == Layout::HW && sizes[3] != 1 { Layout::HWC } else { first.layout() };
    let other = dense_image(first.dtype(), layout, sizes).expect("a case's image");
    for input in &INPUTS[1..count] {
        case.like(input.name, &other, first.dtype());
    }
}
