//! The arguments of element-by-element arithmetic on two operands, such as [`add`](super::add).
//!
//! `src1` and `src2` have one shape, of any rank, and any types. Either may be left out; `scalar` then stands for it.
//! Both operands are converted to the type [`Params::work`], combined in it, and converted to the output by `sat`:
//!
//! | Operands | Work |
//! |---|---|
//! | Any f64 input | f64 |
//! | Otherwise, any f16 or f32 input | f32 |
//! | Integer inputs, with a scalar that is not whole | f32, or f64 for an f64 output |
//! | Integers that could overflow: a scalar beyond ±2³⁰, or an i32 input with a float output | f64 |
//! | Other integers | i32, saturating |
//!
//! Unlike OpenCV, the scalar is never first narrowed to i16 for 8-bit inputs, nor to f16 for f16 inputs.

use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, Outputs, Request};
use crate::{Axis, DType, Error, Layout, MAX_RANK, Result, TensorDesc};

/// The index of the mask among the inputs.
pub const MASK: usize = 2;

pub(super) const INPUTS: &[InputSpec] =
    &[InputSpec::optional("src1"), InputSpec::optional("src2"), InputSpec::mask("mask")];

pub(super) const ATTRIBUTES: &[AttributeSpec] = &[
    AttributeSpec::new("scalar", AttributeKind::Floats, "Stands for an absent input: one number, or one per channel.")
        .optional(),
    AttributeSpec::new("dtype", AttributeKind::DType, "The output's type; by default, that of the inputs.").optional(),
];

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The type in which the operands are combined: i32, f32 or f64.
    pub work: DType,
    /// What stands for the absent input, if one is.
    pub scalar: Option<Scalar>,
    /// The mask, stretched to the output's shape with strides of 0. Elements are written where it is not zero.
    pub mask: Option<TensorDesc>,
}

/// A constant operand.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scalar {
    /// The value for each channel. Entries past the last channel repeat the first.
    pub values: [f64; 4],
    /// The output's axis, of size 2 to 4, that indexes `values`. Without one, every element takes `values[0]`.
    pub axis: Option<usize>,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Ok(Self::check(request.attributes, request.inputs)?.0)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<(Self, TensorDesc)> {
        let (dtype, numbers) = (attributes.dtype("dtype"), attributes.get("scalar").floats());
        let (src, other) = match (&inputs[0], &inputs[1], numbers) {
            (Some(src1), Some(src2), []) => (src1, src2),
            (Some(src), None, [_, ..]) | (None, Some(src), [_, ..]) => (src, src),
            _ => return Err(Error::invalid("it needs both src1 and src2, or one of them and a scalar")),
        };
        let layout = common_layout(src, other)?;
        if dtype.is_none() && src.dtype() != other.dtype() {
            let (first, second) = (src.dtype(), other.dtype());
            return Err(Error::invalid(format!(
                "src1 is {first} and src2 is {second}, so dtype must name the output's type"
            )));
        }
        let output = TensorDesc::dense(dtype.unwrap_or(src.dtype()), layout, src.shape())?;
        let scalar = (!numbers.is_empty()).then(|| Scalar::new(numbers, &output)).transpose()?;
        let mask = inputs[MASK].as_ref().map(|mask| stretch_mask(mask, &output)).transpose()?;
        let numbers = scalar.as_ref().map_or(&[][..], |scalar| &scalar.values);
        Ok((Self { work: work_type([src.dtype(), other.dtype()], numbers, output.dtype()), scalar, mask }, output))
    }
}

pub(super) fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Ok(Params::check(attributes, inputs)?.1.into())
}

pub(super) fn cases(case: &mut Case<'_>) {
    let (first, second) = case.pick(&[("src1", Some("src2")), ("src1", None), ("src2", None)]);
    let src = case.array(first, DType::ALL);
    if let Some(second) = second {
        let dtype = case.pick(&[src.dtype(), DType::U8, DType::I16, DType::F32]);
        case.like(second, &src, dtype);
    } else {
        case.attribute("scalar", &["100", "0.5", "-7/300/1/0", "3e9"]);
    }
    case.mask("mask", &src);
    case.each("dtype");
}

fn common_layout(src1: &TensorDesc, src2: &TensorDesc) -> Result<Layout> {
    if src1.shape() != src2.shape() {
        return Err(Error::invalid(format!("src1 and src2 must have one shape, got {src1} and {src2}")));
    }
    match (src1.layout(), src2.layout()) {
        (Layout::Plain, layout) | (layout, Layout::Plain) => Ok(layout),
        (first, second) if first == second => Ok(first),
        (first, second) => {
            Err(Error::invalid(format!("src1 and src2 must have one layout, got {first:?} and {second:?}")))
        }
    }
}

fn work_type(inputs: [DType; 2], scalar: &[f64], output: DType) -> DType {
    if inputs.contains(&DType::F64) {
        DType::F64
    } else if inputs.iter().any(|input| input.is_float()) {
        DType::F32
    } else if scalar.iter().any(|number| number.fract() != 0.0) {
        if output == DType::F64 { DType::F64 } else { DType::F32 }
    } else if scalar.iter().any(|number| number.abs() > f64::from(1 << 30))
        || (inputs.contains(&DType::I32) && output.is_float())
    {
        DType::F64
    } else {
        DType::I32
    }
}

impl Scalar {
    fn new(numbers: &[f64], output: &TensorDesc) -> Result<Self> {
        let axis = output.layout().positions().and_then(|[.., channels]| channels);
        let channels = axis.map_or(1, |axis| output.shape()[axis]);
        let used = match numbers.len() as u64 {
            1 => numbers,
            // OpenCV's scalars always hold four numbers.
            count if channels <= 4 && (count == channels || count == 4) => &numbers[..channels.max(1) as usize],
            count => {
                return Err(Error::invalid(format!(
                    "scalar must be one number, or one for each of at most 4 channels; got {count} for {channels}"
                )));
            }
        };
        let values = std::array::from_fn(|channel| *used.get(channel).unwrap_or(&used[0]));
        let varies = used.iter().any(|number| number.to_bits() != used[0].to_bits());
        Ok(Self { values, axis: axis.filter(|_| varies) })
    }
}

/// A mask has the output's shape, or is an image of its size with one channel or one image where the output has more.
fn stretch_mask(mask: &TensorDesc, output: &TensorDesc) -> Result<TensorDesc> {
    if mask.dtype().size() != 1 {
        return Err(Error::invalid(format!("mask must be u8 or i8, got {}", mask.dtype())));
    }
    let mismatch = || {
        Error::invalid(format!(
            "mask must have the inputs' shape {:?}, or their size and one channel; got {mask}",
            output.shape()
        ))
    };
    let mut strides = [0; MAX_RANK];
    match (mask.layout().positions(), output.layout().positions()) {
        (Some(_), Some(positions)) => {
            let image = mask.image()?;
            let axes = [(image.batch, true), (image.rows, false), (image.columns, false), (image.channels, true)];
            for ((Axis { size, stride }, stretches), position) in axes.into_iter().zip(positions) {
                match position {
                    Some(axis) if size == output.shape()[axis] => strides[axis] = stride,
                    _ if size == 1 && stretches => {}
                    _ => return Err(mismatch()),
                }
            }
        }
        _ if mask.shape() == output.shape() => strides[..mask.rank()].copy_from_slice(mask.strides()),
        _ => return Err(mismatch()),
    }
    TensorDesc::strided(mask.dtype(), output.layout(), output.shape(), &strides[..output.rank()], mask.offset())
}
