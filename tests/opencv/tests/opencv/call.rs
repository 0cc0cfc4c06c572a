//! An operator with its arguments.

use std::fmt;

use umat::{Attributes, Device, UMat};
use umat_hal_api::TensorDesc;
use umat_hal_api::spec::Request;

use crate::array::Array;

pub struct Call<'a> {
    pub attributes: Attributes,
    pub inputs: Vec<Option<&'a Array>>,
}

impl<'a> Call<'a> {
    /// `text` is written as on the command line: `resize:size=64x48,interpolation=nearest`.
    pub fn new(text: &str, src: &'a Array) -> Self {
        Self::with_inputs(text, &[Some(src)])
    }

    pub fn with_inputs(text: &str, inputs: &[Option<&'a Array>]) -> Self {
        let (name, settings) = text.split_once(':').unwrap_or((text, ""));
        let (mut attributes, mut inputs) = (Attributes::new(umat::operator(name).unwrap()), inputs.to_vec());
        for (name, value) in settings.split_terminator(',').map(|setting| setting.split_once('=').unwrap()) {
            attributes.parse(name, value).unwrap();
        }
        inputs.resize(attributes.spec().inputs.len(), None);
        Self { attributes, inputs }
    }

    pub fn run_on(&self, device: &Device) -> Array {
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.map(|array| array.upload(device))).collect();
        let outputs = umat::run(&self.attributes, &borrowed(&inputs));
        Array::download(&outputs.unwrap_or_else(|error| panic!("{self} on {device}: {error}"))[0])
    }

    /// How far the spec lets two devices differ.
    pub fn tolerance(&self) -> f64 {
        let describe = |array: &Array| {
            let shape: Vec<_> = array.shape.iter().map(|&side| side as u64).collect();
            TensorDesc::dense(array.dtype, array.layout, &shape).unwrap()
        };
        let (spec, inputs) =
            (self.attributes.spec(), self.inputs.iter().map(|input| input.map(describe)).collect::<Vec<_>>());
        (spec.tolerance)(&Request::new(&self.attributes, &inputs, &spec.infer(&self.attributes, &inputs).unwrap()))
    }
}

pub fn borrowed(inputs: &[Option<UMat>]) -> Vec<Option<&UMat>> {
    inputs.iter().map(Option::as_ref).collect()
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} of {:?}", self.attributes.spec().short_name(), self.attributes, self.inputs)
    }
}
