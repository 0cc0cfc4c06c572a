//! The operands of operators that make each element from those at its place.
//!
//! Tensors have one shape, of any rank. Of two operands, either may be left out; the attribute `scalar` then stands for
//! it. A mask is an operator's last input.

use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, Outputs, required};
use crate::{Axis, DType, Error, Layout, MAX_RANK, Result, TensorDesc};

pub(super) const TWO_INPUTS: &[InputSpec] = &[InputSpec::optional("src1"), InputSpec::optional("src2")];
pub(super) const TWO_INPUTS_AND_MASK: &[InputSpec] = &[TWO_INPUTS[0], TWO_INPUTS[1], InputSpec::mask("mask")];
pub(super) const ONE_INPUT_AND_MASK: &[InputSpec] = &[InputSpec::required("src"), InputSpec::mask("mask")];

pub(super) const SCALAR: AttributeSpec =
    AttributeSpec::new("scalar", AttributeKind::Floats, "Stands for an absent input: one number, or one per channel.")
        .optional();

/// What one call reads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operands {
    /// Inputs 0 and 1 where they are operands, in the output's shape.
    pub tensors: [Option<TensorDesc>; 2],
    /// What stands for the first of `tensors` that is absent.
    pub scalar: Option<Scalar>,
    /// The mask, stretched to the output's shape with strides of 0. Elements are written where it is not zero.
    pub mask: Option<TensorDesc>,
    /// The output's layout and shape, with the type of the first tensor.
    pub(super) form: TensorDesc,
}

impl Operands {
    /// The input `src`, and the mask if there is one.
    pub(super) fn one(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let src = required(inputs, 0)?;
        let form = TensorDesc::dense(src.dtype(), src.layout(), src.shape())?;
        Self { tensors: [Some(*src), None], ..Self::none(form) }.masked(attributes, inputs)
    }

    /// Two inputs, or one and a scalar, and the mask if there is one.
    pub(super) fn two(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let numbers = attributes.get("scalar").floats();
        let (src, other) = match (&inputs[0], &inputs[1], numbers) {
            (Some(src1), Some(src2), []) => (src1, src2),
            (Some(src), None, [_, ..]) | (None, Some(src), [_, ..]) => (src, src),
            _ => return Err(Error::invalid("it needs both src1 and src2, or one of them and a scalar")),
        };
        let names = attributes.spec().inputs;
        let layout = common_layout((names[0].name, src), (names[1].name, other))?;
        let form = TensorDesc::dense(src.dtype(), layout, src.shape())?;
        let scalar = (!numbers.is_empty()).then(|| Scalar::new("scalar", numbers, &form)).transpose()?;
        Self { tensors: [inputs[0], inputs[1]], scalar, mask: None, form }.masked(attributes, inputs)
    }

    pub(super) fn none(form: TensorDesc) -> Self {
        Self { tensors: [None; 2], scalar: None, mask: None, form }
    }

    pub(super) fn masked(mut self, attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        if let Some((InputSpec { is_mask: true, .. }, Some(mask))) = attributes.spec().inputs.last().zip(inputs.last())
        {
            self.mask = Some(stretch_mask(mask, &self.form)?);
        }
        Ok(self)
    }

    /// The types of the tensors.
    pub fn dtypes(&self) -> impl Iterator<Item = DType> + Clone {
        self.tensors.iter().flatten().map(TensorDesc::dtype)
    }

    /// The scalar's values, or none.
    pub fn numbers(&self) -> &[f64] {
        self.scalar.as_ref().map_or(&[], |scalar| &scalar.values)
    }

    /// The one type of all the tensors. `advice` ends the error if they differ.
    pub(super) fn common_dtype(&self, advice: &str) -> Result<DType> {
        let first = self.form.dtype();
        match self.dtypes().find(|&dtype| dtype != first) {
            Some(second) => Err(Error::invalid(format!("the operands are {first} and {second}, {advice}"))),
            None => Ok(first),
        }
    }

    pub(super) fn output(&self, dtype: DType) -> Result<Outputs> {
        Ok(TensorDesc::dense(dtype, self.form.layout(), self.form.shape())?.into())
    }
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

impl Scalar {
    /// The numbers of the attribute `name`, for the channels of `like`.
    pub fn new(name: &str, numbers: &[f64], like: &TensorDesc) -> Result<Self> {
        let axis = like.layout().positions().and_then(|[.., channels]| channels);
        let channels = axis.map_or(1, |axis| like.shape()[axis]);
        let varies = |numbers: &[f64]| numbers.iter().any(|number| number.to_bits() != numbers[0].to_bits());
        let used = match numbers.len() as u64 {
            1 => numbers,
            // OpenCV's scalars always hold four numbers.
            4 if !varies(numbers) => numbers,
            count @ 2..=4 if channels == count || (count == 4 && channels < 4) => &numbers[..channels.max(1) as usize],
            count => {
                return Err(Error::invalid(format!(
                    "{name} must be one number, or one for each of at most 4 channels; got {count} for {channels}"
                )));
            }
        };
        let values = std::array::from_fn(|channel| *used.get(channel).unwrap_or(&used[0]));
        Ok(Self { values, axis: axis.filter(|_| varies(used)) })
    }

    pub(super) fn map(self, function: impl FnMut(f64) -> f64) -> Self {
        Self { values: self.values.map(function), ..self }
    }
}

/// The least and the greatest value of a type.
pub fn limits(dtype: DType) -> [f64; 2] {
    match dtype {
        DType::U8 => [u8::MIN, u8::MAX].map(f64::from),
        DType::I8 => [i8::MIN, i8::MAX].map(f64::from),
        DType::U16 => [u16::MIN, u16::MAX].map(f64::from),
        DType::I16 => [i16::MIN, i16::MAX].map(f64::from),
        DType::I32 => [i32::MIN, i32::MAX].map(f64::from),
        DType::F16 | DType::F32 | DType::F64 => [f64::NEG_INFINITY, f64::INFINITY],
    }
}

/// The attribute `name`, which must be finite.
pub(super) fn finite(attributes: &Attributes, name: &str) -> Result<f64> {
    match attributes.float(name)? {
        number if number.is_finite() => Ok(number),
        number => Err(Error::invalid(format!("{name} must be finite, got {number}"))),
    }
}

/// Describes `src1` and `src2`, or one of them and a scalar. The second has the first's type or one of `others`.
pub(super) fn two_operands(case: &mut Case<'_>, others: &[DType]) -> TensorDesc {
    let (first, second) = case.pick(&[("src1", Some("src2")), ("src1", None), ("src2", None)]);
    let src = case.array(first, DType::ALL);
    if let Some(second) = second {
        let dtype = case.pick(&[&[src.dtype()], others].concat());
        case.like(second, &src, dtype);
    } else {
        case.attribute("scalar", &["100", "0.5", "-7/300/1/0", "1.1", "3e9"]);
    }
    src
}

/// The layout of two named tensors that must have one shape.
pub(super) fn common_layout(
    (name, one): (&str, &TensorDesc),
    (other_name, other): (&str, &TensorDesc),
) -> Result<Layout> {
    if one.shape() != other.shape() {
        return Err(Error::invalid(format!("{name} and {other_name} must have one shape, got {one} and {other}")));
    }
    match (one.layout(), other.layout()) {
        (Layout::Plain, layout) | (layout, Layout::Plain) => Ok(layout),
        (first, second) if first == second => Ok(first),
        (first, second) => {
            Err(Error::invalid(format!("{name} and {other_name} must have one layout, got {first:?} and {second:?}")))
        }
    }
}

/// A mask has the output's shape, or is an image of its size with one channel or one image where the output has more.
pub(super) fn stretch_mask(mask: &TensorDesc, output: &TensorDesc) -> Result<TensorDesc> {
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
