//! The family of element-by-element operators on two operands, with a scalar, a mask and any types.

use umat_hal_api::ops::arithmetic::{MASK, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Result, TensorDesc};
use umat_hal_kernel::access::{Format, PixelOp, Run, View};
use umat_hal_kernel::{Argument, F64, I32, Number, Operand, Plan, Val, per_pixel};

use crate::mask::Masked;

/// What a member of the family does to two elements.
pub trait Operation: Argument + Clone {
    /// The result for floats, and for integers within ±2³⁰ of which one has at most 16 bits.
    fn apply<T: Number>(&self, first: Val<T>, second: Val<T>) -> Val<T>;
    /// The true result for any integers, clamped to an `i32`.
    fn saturating(&self, first: I32, second: I32) -> I32;
}

pub(crate) fn plan(operation: impl Operation, request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (params, output) = (Params::new(request)?, &request.outputs[0]);
    let channel_axis = channel_axis(&params, output);
    let view = |operand, desc: &TensorDesc| {
        let mut view = View::elements(operand, desc);
        if let Some(axis) = channel_axis {
            view.channels = view.axes.remove(axis);
        }
        view
    };
    let tensors = request.inputs[..MASK].iter().enumerate();
    let mut inputs: Vec<_> = tensors.filter_map(|(index, desc)| Some(view(Operand::Input(index), &(*desc)?))).collect();
    let (op, output) = (Arithmetic::new(operation, &params, request), view(Operand::Output(0), output));
    let Some(mask) = &params.mask else { return per_pixel::plan(&op, &inputs, output, device) };

    let mut mask = view(Operand::Input(MASK), mask);
    if mask.channels.stride == 0 {
        mask.channels.size = 1;
    }
    inputs.extend([mask, output.clone()]);
    per_pixel::plan(&Masked(op), &inputs, output, device)
}

/// The axis whose elements make up a pixel, where a scalar tells them apart or a mask is shared between them.
fn channel_axis(params: &Params, output: &TensorDesc) -> Option<usize> {
    let axis = output.layout().positions()?[3].filter(|&axis| (2..=4).contains(&output.shape()[axis]))?;
    let shares_mask = params.mask.is_some_and(|mask| mask.strides()[axis] == 0);
    (shares_mask || params.scalar.is_some_and(|scalar| scalar.axis.is_some())).then_some(axis)
}

/// An operation on two inputs, or on one and a scalar.
#[derive(Argument, Clone, Debug)]
pub struct Arithmetic<O> {
    operation: O,
    work: DType,
    dtype: DType,
    /// Which operand is a scalar, and its one value or those of a pixel.
    scalar: Option<(usize, Run)>,
}

impl<O: Operation> Arithmetic<O> {
    /// The operation with a call's types and scalar.
    pub fn new(operation: O, params: &Params, request: &Request<'_>) -> Self {
        let output = &request.outputs[0];
        let scalar = params.scalar.map(|scalar| {
            let channels = scalar.axis.map_or(1, |axis| output.shape()[axis] as usize);
            let format = Format { dtype: params.work, channels };
            (
                usize::from(request.inputs[0].is_some()),
                Run::from_values(format, &scalar.values.map(F64::new)[..channels]),
            )
        });
        Self { operation, work: params.work, dtype: output.dtype(), scalar }
    }

    fn combine<T: Number>(&self, inputs: &[Run], apply: fn(&O, Val<T>, Val<T>) -> Val<T>) -> Run {
        let mut operands: Vec<Vec<Val<T>>> = inputs.iter().map(Run::values).collect();
        if let Some((position, scalar)) = &self.scalar {
            let repeated = scalar.values().into_iter().cycle().take(operands[0].len()).collect();
            operands.insert(*position, repeated);
        }
        let pairs = operands[0].iter().zip(&operands[1]);
        let results: Vec<_> = pairs.map(|(&first, &second)| apply(&self.operation, first, second)).collect();
        Run::from_values(self.format(&[inputs[0].format()]), &results)
    }
}

impl<O: Operation> PixelOp for Arithmetic<O> {
    fn format(&self, inputs: &[Format]) -> Format {
        Format { dtype: self.dtype, ..inputs[0] }
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        match self.work {
            DType::F64 => self.combine::<f64>(inputs, O::apply),
            DType::F32 => self.combine::<f32>(inputs, O::apply),
            _ if inputs.iter().any(|input| input.format().dtype == DType::I32) => self.combine(inputs, O::saturating),
            _ => self.combine::<i32>(inputs, O::apply),
        }
    }
}
