//! Replaces each element of an 8-bit or 16-bit tensor by the entry of `lut` that its bits, taken as unsigned, number.
//!
//! `lut` has any type, and one axis of 256 or 65536 entries. Its other axes have size 1, except that an image of 2 to 4
//! channels holds a table for each channel of `src`.

use super::elementwise::Operands;
use crate::abi::UMAT_HAL_OP_LUT;
use crate::spec::{Attributes, InputSpec, OperatorSpec, Outputs, Request, required};
use crate::{Axis, DType, Error, Layout, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec = OperatorSpec::new("org.opencv.lut", "Looks each element up in a table.", &infer)
    .id(UMAT_HAL_OP_LUT)
    .inputs(&[InputSpec::required("src"), InputSpec::required("lut")])
    .cases(|case| {
        let src = case.array("src", &[DType::U8, DType::I8, DType::U16, DType::I16]);
        let (entries, dtype) = (1 << (8 * src.dtype().size()), case.pick(DType::ALL));
        match case.pick(&[false, true]) {
            false => case.tensor("lut", dtype, Layout::Plain, &[entries]),
            true => case.tensor("lut", dtype, Layout::HWC, &[1, entries, channels(&src).size]),
        };
    });

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// `src`.
    pub operands: Operands,
    /// The axis of `lut` that an element indexes.
    pub entries: Axis,
    /// The axis of `lut` that a channel indexes, or one of size 1.
    pub tables: Axis,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.inputs)
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Self> {
        let (src, lut) = (required(inputs, 0)?, required(inputs, 1)?);
        if src.dtype().is_float() || src.dtype().size() > 2 {
            return Err(Error::invalid(format!("src must be u8, i8, u16 or i16, got {}", src.dtype())));
        }
        let (count, tables) = (1 << (8 * src.dtype().size()), channels(lut));
        let tables = if tables.size == count { ONE } else { tables };
        let fits = tables.size == 1 || (tables.size == channels(src).size && tables.size <= 4);
        let entries = lut.axes().find(|axis| axis.size == count);
        let entries = entries.filter(|_| fits && lut.elements() == count * tables.size).ok_or_else(|| {
            Error::invalid(format!(
                "lut must have {count} entries, with one channel or one for each of at most 4 in {src}, got {lut}"
            ))
        })?;
        Ok(Self { operands: Operands::one(attributes, inputs)?, entries, tables })
    }
}

const ONE: Axis = Axis { size: 1, stride: 0 };

fn channels(tensor: &TensorDesc) -> Axis {
    tensor.layout().positions().and_then(|[.., axis]| tensor.axes().nth(axis?)).unwrap_or(ONE)
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Params::check(attributes, inputs)?.operands.output(required(inputs, 1)?.dtype())
}
