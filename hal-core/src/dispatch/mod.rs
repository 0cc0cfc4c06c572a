//! One call of an operator: validate, allocate, choose a way, claim, queue.

mod fallback;
mod native;
mod plans;
mod registered;

use std::cell::Cell;
use std::sync::Arc;

pub use fallback::{is_strict, set_strict, set_thread_strict};
use native::Native;
use plans::Way;
pub(crate) use plans::{Key, Plans};
pub use registered::{CpuFunction, register, registered};
use smallvec::SmallVec;
use umat_hal_api::spec::{Attributes, Outputs, Request};
use umat_hal_api::{Access, Error, ErrorKind, Result, TensorDesc};

use crate::discovery::parts;
use crate::kernels::Program;
use crate::memory::Claim;
use crate::{Device, Tensor, transfer};

/// An operator's outputs.
pub type Tensors = SmallVec<[Tensor; 1]>;

type Inputs<'a> = SmallVec<[Option<&'a Tensor>; 4]>;
type Descs = SmallVec<[Option<TensorDesc>; 3]>;

/// How a call was carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// By the backend's own operator.
    Backend,
    /// By portable kernels, on the device.
    Kernel,
    /// By the CPU, with copies there and back.
    Fallback,
}

thread_local! {
    static LAST_ROUTE: Cell<Option<Route>> = const { Cell::new(None) };
}

/// How this thread's last call of an operator was carried out; `None` if it failed or had no elements.
pub fn last_route() -> Option<Route> {
    LAST_ROUTE.get()
}

/// Queues an operator, with new outputs on its inputs' device. Optional inputs at the end may be left off.
pub fn run(attributes: &Attributes, inputs: &[Option<&Tensor>]) -> Result<Tensors> {
    let mut outputs = Tensors::new();
    let queued = validated(attributes, inputs, |device, inputs, inferred| {
        for desc in inferred {
            outputs.push(Tensor::allocate(device, desc)?);
        }
        let outputs: SmallVec<[&Tensor; 4]> = outputs.iter().collect();
        Call { device, attributes, inputs, outputs: &outputs }.run_to_new()
    });
    queued.map(|()| outputs).or_else(|refusal| registered::rescue(refusal, attributes, inputs, &[]))
}

/// Queues an operator that writes to existing tensors, which may overlap its inputs.
pub fn run_into(attributes: &Attributes, inputs: &[Option<&Tensor>], outputs: &[&Tensor]) -> Result<()> {
    validated(attributes, inputs, |device, inputs, inferred| {
        let names = attributes.spec().outputs;
        if outputs.len() != names.len() {
            return Err(Error::invalid(format!("its outputs are {}; got {}", names.join(", "), outputs.len())));
        }
        let mut tagged = Tensors::new();
        for ((output, wanted), name) in outputs.iter().zip(inferred).zip(names) {
            let got = output.desc();
            if (output.device(), got.dtype(), got.shape()) != (device, wanted.dtype(), wanted.shape()) {
                return Err(Error::invalid(format!(
                    "{name} must be {wanted} on {device}, got {got} on {}",
                    output.device()
                )));
            }
            output.check_writable()?;
            tagged.push(if got.layout() == wanted.layout() {
                Tensor::clone(output)
            } else {
                output.with_layout(wanted.layout())?
            });
        }
        let outputs: SmallVec<[&Tensor; 4]> = tagged.iter().collect();
        Call { device, attributes, inputs, outputs: &outputs }.run_to_existing()
    })
    .or_else(|refusal| registered::rescue(refusal, attributes, inputs, outputs).map(drop))
}

/// The device on which a call would run, and its outputs' types and shapes.
pub fn infer(attributes: &Attributes, inputs: &[Option<&Tensor>]) -> Result<(Device, Outputs)> {
    let spec = attributes.spec();
    let mut descs: Descs = inputs.iter().map(|input| input.map(|tensor| *tensor.desc())).collect();
    descs.resize(spec.inputs.len().max(inputs.len()), None);
    let inferred = spec.infer(attributes, &descs)?;
    let mut present =
        inputs.iter().zip(spec.inputs).filter_map(|(tensor, input)| Some((input.name, tensor.as_ref()?.device())));
    let (first, device) =
        present.next().ok_or_else(|| Error::invalid(format!("{}: it needs an input", spec.short_name())))?;
    if let Some((name, other)) = present.find(|&(_, other)| other != device) {
        let text = format!(
            "{}: {first} is on {device} but {name} is on {other}; move one to the other's device",
            spec.short_name()
        );
        return Err(Error::invalid(text));
    }
    Ok((device, inferred))
}

fn validated(
    attributes: &Attributes,
    inputs: &[Option<&Tensor>],
    call: impl FnOnce(Device, &[Option<&Tensor>], &[TensorDesc]) -> Result<Option<Route>>,
) -> Result<()> {
    LAST_ROUTE.set(None);
    let (spec, (device, inferred)) = (attributes.spec(), infer(attributes, inputs)?);
    let _span = tracing::info_span!(target: "umat", "operator", name = spec.name, device = device.name()).entered();
    let mut inputs = Inputs::from_slice(inputs);
    inputs.resize(spec.inputs.len(), None);
    let route = device
        .driver()
        .and_then(|_| call(device, &inputs, &inferred))
        .and_then(|route| device.settle().map(|()| route));
    LAST_ROUTE.set(route.map_err(|error| error.context(spec.short_name()))?);
    Ok(())
}

/// A validated call, with an entry for each of the spec's inputs.
#[derive(Clone, Copy)]
struct Call<'a> {
    device: Device,
    attributes: &'a Attributes,
    inputs: &'a [Option<&'a Tensor>],
    outputs: &'a [&'a Tensor],
}

impl Call<'_> {
    /// Nobody else has new outputs, so they need no claim.
    fn run_to_new(&self) -> Result<Option<Route>> {
        let way = self.choose_unless_empty()?;
        let _claim = Claim::new(self.reads())?;
        if way.is_none() || self.is_masked() {
            self.outputs.iter().copied().try_for_each(transfer::clear)?;
        }
        way.map(|way| self.carry_out(way)).transpose()
    }

    /// An output that overlaps another operand is computed in a temporary, and copied.
    fn run_to_existing(&self) -> Result<Option<Route>> {
        let mut temporaries = SmallVec::<[Option<Tensor>; 1]>::new();
        for (index, output) in self.outputs.iter().enumerate() {
            let overlaps =
                self.inputs.iter().flatten().chain(&self.outputs[..index]).any(|other| other.overlaps(output));
            temporaries.push(overlaps.then(|| Tensor::allocate(self.device, output.desc())).transpose()?);
        }
        let pairs = temporaries.iter().zip(self.outputs);
        let written: SmallVec<[&Tensor; 4]> =
            pairs.clone().map(|(temporary, output)| temporary.as_ref().unwrap_or(output)).collect();
        let mut detours = pairs.filter_map(|(temporary, output)| Some((temporary.as_ref()?, *output)));
        let call = Call { outputs: &written, ..*self };
        let way = call.choose_unless_empty()?;

        let _claim = Claim::new(self.reads().chain(self.outputs.iter().map(|output| (output.block(), Access::Write))))?;
        let Some(way) = way else {
            return self.outputs.iter().copied().try_for_each(transfer::clear).map(|()| None);
        };
        if self.is_masked() {
            detours.clone().try_for_each(|(temporary, output)| transfer::copy(output, temporary))?;
        }
        let route = call.carry_out(way)?;
        detours.try_for_each(|(temporary, output)| transfer::copy(temporary, output))?;
        Ok(Some(route))
    }

    fn reads(&self) -> impl Iterator<Item = crate::memory::Use<'_>> {
        self.inputs.iter().flatten().map(|input| (input.block(), Access::Read))
    }

    /// Whether what the outputs hold matters, because a mask leaves some of it or the operator reads it.
    fn is_masked(&self) -> bool {
        let spec = self.attributes.spec();
        spec.accumulates || spec.inputs.iter().zip(self.inputs).any(|(input, tensor)| input.is_mask && tensor.is_some())
    }

    /// No backend sees an empty tensor. What inference allows to come of one is zeros.
    fn choose_unless_empty(&self) -> Result<Option<Way>> {
        let has_empty = self.inputs.iter().flatten().chain(self.outputs).any(|tensor| tensor.desc().is_empty());
        (!has_empty).then(|| self.choose(true)).transpose()
    }

    /// The first that accepts: the backend's own operator, then the portable kernels.
    fn choose(&self, may_be_native: bool) -> Result<Way> {
        let device = self.device;
        let inputs: Descs = self.inputs.iter().map(|input| input.map(Tensor::window)).collect();
        let outputs: SmallVec<[TensorDesc; 1]> = self.outputs.iter().map(|output| output.window()).collect();
        device.local().plans.get(&Key::operator(self.attributes, &inputs, &outputs, may_be_native), || {
            let request = Request::new(self.attributes, &inputs, &outputs);
            let refusal = match may_be_native.then(|| Native::new(device, &request)) {
                Some(Err(error)) if error.kind() == ErrorKind::Unsupported => Some(error),
                Some(native) => return Ok(Way::Native(Arc::new(native?))),
                None => None,
            };
            match refusal.filter(|_| device.info().kernel_format == umat_hal_api::KernelFormat::None) {
                Some(refusal) => Err(refusal),
                None => Ok(Way::Kernels(Arc::new(Program::new(device, device.info(), || {
                    (parts().portable)(&request, device.info())
                })?))),
            }
        })
    }

    /// Queues the claimed call. A way that turns out to be unsupported gives place to the next.
    fn carry_out(&self, way: Way) -> Result<Route> {
        // SAFETY: the way was chosen for these tensors' windows, which are claimed or ours alone.
        let queued = unsafe {
            match &way {
                Way::Native(native) => native.run(self.inputs, self.outputs).map(|()| Route::Backend),
                Way::Kernels(program) => program.run(self.inputs, self.outputs).map(|()| Route::Kernel),
                Way::None(reason) => Err(Error::clone(reason)),
            }
        };
        match (queued, way) {
            (Err(error), Way::Native(_)) if error.kind() == ErrorKind::Unsupported => {
                self.carry_out(self.choose(false)?)
            }
            (Err(error), _) if error.kind() == ErrorKind::Unsupported => {
                self.fall_back(&error).map(|()| Route::Fallback)
            }
            (queued, _) => queued,
        }
    }
}
