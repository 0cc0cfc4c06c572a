//! Any operator by its name, a plugin's own included.

use smallvec::SmallVec;
use umat_hal_core::{self as core, Tensor};

use crate::spec::OperatorSpec;
use crate::{Attributes, Result, Route, UMat, runtime};

/// The operator with this name: `org.opencv.add`, or just `add`.
pub fn operator(name: &str) -> Result<&'static OperatorSpec> {
    runtime::start();
    core::operator(name)
}

/// The standard operators, then those of every plugin. It starts no driver.
pub fn operators() -> Vec<&'static OperatorSpec> {
    runtime::start();
    core::operators()
}

/// Queues the operator that `attributes` belong to, and gives its outputs on its inputs' device.
///
/// The inputs are in the spec's order. Optional ones at the end may be left off.
///
/// ```
/// use umat::{Attributes, UMat};
///
/// let mut attributes = Attributes::new(umat::operator("convert_to")?);
/// attributes.set("alpha", 2.0)?;
/// let outputs = umat::run(&attributes, &[Some(&UMat::from_slice(&[1u8, 200], [2])?)])?;
/// assert_eq!(outputs[0].to_vec::<u8>()?, [2, 255]);
/// # Ok::<(), umat::Error>(())
/// ```
pub fn run(attributes: &Attributes, inputs: &[Option<&UMat>]) -> Result<Vec<UMat>> {
    Ok(core::run(attributes, &tensors(inputs))?.into_iter().map(UMat).collect())
}

/// As [`run`], for an operator with one output.
pub(crate) fn run_single(attributes: &Attributes, inputs: &[Option<&UMat>]) -> Result<UMat> {
    Ok(UMat(core::run(attributes, &tensors(inputs))?.swap_remove(0)))
}

/// As [`run`], into outputs of the right device, type and shape. They may overlap the inputs.
pub fn run_into(attributes: &Attributes, inputs: &[Option<&UMat>], outputs: &[&UMat]) -> Result<()> {
    core::run_into(attributes, &tensors(inputs), &outputs.iter().map(|output| &output.0).collect::<SmallVec<[_; 4]>>())
}

/// How this thread's last call of an operator was carried out; `None` if it failed or had no elements.
pub fn last_route() -> Option<Route> {
    core::last_route()
}

fn tensors<'a>(inputs: &[Option<&'a UMat>]) -> SmallVec<[Option<&'a Tensor>; 4]> {
    inputs.iter().map(|input| input.map(|input| &input.0)).collect()
}
