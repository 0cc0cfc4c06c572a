//! Runs all the launches of a plan on host memory.

use umat_hal_api::{Error, Result};

use super::{Buffer, POISON, Program};
use crate::plan::{Operand, Plan};

/// Runs a plan whose inputs and outputs are these windows. An absent input is an empty slice.
///
/// What is only read is padded to whole words, as a device's bindings are. Each call traces and compiles the plan's kernels.
pub fn run_plan(plan: &Plan, inputs: &[&[u8]], outputs: &mut [&mut [u8]]) -> Result<()> {
    let mut scratch = vec![u32::from_ne_bytes([POISON; 4]); plan.scratch_bytes.div_ceil(4) as usize];
    let padded = |bytes: &[u8]| [bytes, &[POISON; 3][..bytes.len().wrapping_neg() % 4]].concat();
    let read: Vec<_> = inputs.iter().copied().chain(plan.tables.iter().map(Vec::as_slice)).map(padded).collect();

    let (mut names, mut buffers) = (vec![Operand::Scratch], Vec::new());
    buffers.push(Buffer::Writable(bytemuck::cast_slice_mut(&mut scratch)));
    names.extend((0..inputs.len()).map(Operand::Input).chain((0..plan.tables.len()).map(Operand::Table)));
    buffers.extend(read.iter().map(|bytes| Buffer::ReadOnly(bytes)));
    names.extend((0..outputs.len()).map(Operand::Output));
    buffers.extend(outputs.iter_mut().map(|output| Buffer::Writable(output)));

    let find = |operand: &Operand| {
        let position = names.iter().position(|name| name == operand);
        position.ok_or_else(|| Error::invalid(format!("the plan uses {operand:?}, but has only {names:?}")))
    };
    plan.launches.iter().try_for_each(|launch| {
        let bindings = launch.buffers.iter().map(find).collect::<Result<Vec<_>>>()?;
        Program::new(&launch.recipe.trace()?)?.run_bound(launch.grid, &mut buffers, &bindings, &launch.scalars)
    })
}
