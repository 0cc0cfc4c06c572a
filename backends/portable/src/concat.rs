//! `hconcat`, `vconcat` and `merge`.

use umat_hal_api::ops::concat::{Along, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DeviceInfo, Result};
use umat_hal_kernel::access::{Format, PixelOp, Run};
use umat_hal_kernel::{Argument, Operand, Plan, per_pixel};

use crate::bits;
use crate::copy_to::plan_pixels;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (Params { along, parts, .. }, output) =
        (Params::new(request)?, bits::pixels(Operand::Output(0), &request.outputs[0])?);
    let inputs = parts.iter().map(|&(index, _)| bits::pixels(Operand::Input(index), request.input(index)?));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    if along == Along::Channels && output.channels.size <= 4 {
        return per_pixel::plan(&Merge, &inputs, output, device);
    }
    let mut plan = Plan::default();
    for (input, (_, range)) in inputs.into_iter().zip(parts) {
        let mut part = output.clone();
        let axis = part.axes.get_mut(along as usize).unwrap_or(&mut part.channels);
        axis.size = range.end - range.start;
        part.offset = part.offset.wrapping_add_signed(range.start as i64 * axis.stride);
        plan.launches.extend(plan_pixels(input, part, device)?.launches);
    }
    Ok(plan)
}

/// Makes pixels of the channels of each input in turn.
#[derive(Argument, Clone, Debug)]
pub struct Merge;

impl PixelOp for Merge {
    fn format(&self, inputs: &[Format]) -> Format {
        Format { channels: inputs.iter().map(|input| input.channels).sum(), ..inputs[0] }
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        Run::merge_channels(inputs)
    }
}
