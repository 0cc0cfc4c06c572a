//! A backend's own version of an operator.

use umat_hal_api::Result;
use umat_hal_api::spec::{OperatorSpec, RawAttributes, Request};

use crate::driver::{Call, Prepared};
use crate::memory::{Retiring, Uses, add_uses};
use crate::{Device, Tensor};

pub(super) struct Native {
    device: Device,
    spec: &'static OperatorSpec,
    attributes: RawAttributes,
    plan: Retiring<Prepared>,
    scratch_bytes: u64,
}

impl Native {
    pub(super) fn new(device: Device, request: &Request<'_>) -> Result<Self> {
        let attributes = RawAttributes::new(request.attributes);
        let (plan, scratch_bytes) = device.with_room(|| device.driver()?.prepare(request, &attributes))?;
        Ok(Self { device, spec: request.spec, attributes, plan: Retiring::new(device, plan), scratch_bytes })
    }

    /// # Safety
    /// The plan was prepared for these tensors' windows, and the caller has claimed them.
    pub(super) unsafe fn run(&self, inputs: &[Option<&Tensor>], outputs: &[Tensor]) -> Result<()> {
        let device = self.device;
        let scratch = device.scratch(self.scratch_bytes)?;
        fn operand(tensor: &Tensor) -> crate::driver::Operand<'_> {
            (tensor.desc(), tensor.block().buffer.handle())
        }
        let call = Call::new(
            self.spec,
            &self.attributes,
            inputs.iter().map(|input| input.map(operand)),
            outputs.iter().map(operand),
        );

        let mut uses = Uses::new();
        add_uses(&mut uses, inputs, outputs, scratch.as_deref());
        let scratch = scratch.as_ref().map(|scratch| &scratch.buffer);
        device.with_room(|| {
            // SAFETY: the caller's promise; stamps keep the memory, and retirement keeps the plan.
            device.timeline()?.submit(&uses, |queue| unsafe { queue.enqueue(&self.plan, &call, scratch) })
        })?;
        device.counters().launches.add(1);
        Ok(())
    }
}
