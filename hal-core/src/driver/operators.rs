//! A plugin's own operators, as specs like any other.

use std::ffi::c_char;
use std::ptr;

use umat_hal_api::abi::{self, SizedStruct, umat_hal_operator, umat_hal_tensor};
use umat_hal_api::spec::{AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, RawAttributes};
use umat_hal_api::{Error, Result, TensorDesc};

use super::{Call, services};

/// Makes a spec that lives as long as its plugin: for ever.
///
/// # Safety
/// `operator` is as the ABI describes it.
pub(super) unsafe fn adopt(operator: *const umat_hal_operator) -> Result<&'static OperatorSpec> {
    // SAFETY: the caller's promise covers the struct, its arrays and their strings.
    let (operator, name, summary, inputs, outputs, attributes) = unsafe {
        let operator = SizedStruct::read(operator);
        let text = |&text: &*const c_char| -> &'static str { abi::text_at(text).into_owned().leak() };
        let names = |first, count| abi::slice_at(first, count).iter().map(text).collect::<Vec<_>>();
        let attributes = abi::slice_at(operator.attributes, operator.attribute_count).iter();
        (
            operator,
            text(&operator.name),
            text(&operator.summary),
            names(operator.inputs, operator.input_count),
            names(operator.outputs, operator.output_count),
            attributes.map(|attribute| AttributeSpec::from_abi(attribute)).collect::<Result<Vec<_>>>()?,
        )
    };
    if !name.contains('.') || inputs.is_empty() || outputs.is_empty() || operator.infer.is_none() {
        return Err(Error::failed(format!(
            "its operator {name:?} needs a reverse-domain name, an input, an output and infer"
        )));
    }
    let required = inputs.len().saturating_sub(operator.optional_input_count as usize);
    let inputs = inputs.into_iter().enumerate();
    let inputs = inputs
        .map(|(index, name)| if index < required { InputSpec::required(name) } else { InputSpec::optional(name) });

    let entry = operator.infer;
    let infer = move |attributes: &Attributes, inputs: &[Option<TensorDesc>]| -> Result<Outputs> {
        let raw_attributes = RawAttributes::new(attributes);
        let call = Call::new(
            attributes.spec(),
            &raw_attributes,
            inputs.iter().map(|input| Some((input.as_ref()?, ptr::null_mut()))),
            [],
        );
        let mut outputs = vec![umat_hal_tensor::default(); attributes.spec().outputs.len()];
        // SAFETY: the call is valid, and there is room for every output.
        services::call("infer", entry, |entry| unsafe { entry(&call.to_abi(), outputs.as_mut_ptr()) })?;
        let dense = |output: &umat_hal_tensor| {
            let output =
                TensorDesc::from_abi(output)?.ok_or_else(|| Error::failed("infer left an output without a type"))?;
            TensorDesc::dense(output.dtype(), output.layout(), output.shape())
        };
        outputs.iter().map(dense).collect()
    };
    let spec = OperatorSpec::new(name, summary, Box::leak(Box::new(infer)))
        .version(operator.version)
        .inputs(inputs.collect::<Vec<_>>().leak())
        .outputs(outputs.leak())
        .attributes(attributes.leak());
    Ok(Box::leak(Box::new(spec)))
}
