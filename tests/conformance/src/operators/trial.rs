//! One valid call, with what the suite adds to its operator's description of it.

use std::fmt;
use std::panic::Location;

use umat_hal_api::spec::case::{Call, Case, Choice, Topic};
use umat_hal_api::spec::{OperatorSpec, Request};
use umat_hal_api::{DeviceInfo, TensorDesc};

use super::elements::Texture;
use super::placement::Placement::{self, *};

/// Where the inputs lie, and where the outputs do, unless they replace an input.
const ARRANGEMENTS: &[(Placement, Option<Placement>)] = &[
    (Padded, Some(Padded)),
    (Dense, Some(Dense)),
    (Shifted, Some(Shifted)),
    (Dense, None),
    (Dense, Some(Shifted)),
    (UpsideDown, Some(Dense)),
    (Reversed, Some(Sparse)),
    (Sparse, Some(Transposed)),
    (Transposed, Some(Reversed)),
    (Repeated, Some(UpsideDown)),
];

/// A larger output makes a slow case and no better one.
const MOST_ELEMENTS: u64 = 1 << 23;

/// A choice, and how often the call had met it before.
pub(super) type Question = (Choice, usize);
pub(super) type Answers = Vec<(Question, usize)>;

pub(crate) struct Trial {
    pub(crate) call: Call,
    pub(crate) outputs: Vec<TensorDesc>,
    pub(super) texture: Texture,
    /// The input that the first output replaces.
    pub(super) in_place: Option<usize>,
    placements: [Placement; 2],
}

/// A call's tensors, as they lie in their buffers.
pub(super) struct Placed {
    pub(super) inputs: Vec<Option<TensorDesc>>,
    pub(super) outputs: Vec<TensorDesc>,
}

/// The answers as the digits of one number, the first lowest.
pub(super) fn code(answers: &Answers) -> u128 {
    let append = |code: u128, &((choice, _), answer): &(Question, usize)| {
        code.saturating_mul(choice.options as u128).saturating_add(answer as u128)
    };
    answers.iter().rev().fold(0, append)
}

impl Trial {
    /// The answers that `answer` gave, and their call if it is valid.
    pub(super) fn ask(
        spec: &'static OperatorSpec,
        answer: &mut dyn FnMut(Question) -> usize,
    ) -> (Answers, Option<Self>) {
        let mut answers = Answers::new();
        let mut choose = |choice: Choice| {
            let question = (choice, answers.iter().filter(|((earlier, _), _)| *earlier == choice).count());
            let given = answer(question);
            answers.push((question, given));
            given
        };
        let call = Case::describe(spec, &mut choose);
        let mut among = |options| choose(Choice { place: Location::caller(), topic: Topic::Other, options });
        let (arrangement, texture) = (ARRANGEMENTS[among(ARRANGEMENTS.len())], Texture::ALL[among(Texture::ALL.len())]);
        (answers, Self::new(call, arrangement, texture))
    }

    pub(crate) fn from_code(spec: &'static OperatorSpec, mut code: u128) -> Option<Self> {
        let (_, trial) = Self::ask(spec, &mut |(choice, _)| {
            let digit = code % choice.options as u128;
            code /= choice.options as u128;
            digit as usize
        });
        trial.filter(|_| code == 0)
    }

    fn new(call: Call, (input, output): (Placement, Option<Placement>), texture: Texture) -> Option<Self> {
        let spec = call.attributes.spec();
        let outputs = spec.infer(&call.attributes, &call.inputs).ok()?.to_vec();
        if call.inputs.iter().flatten().chain(&outputs).any(|desc| !(1..=MOST_ELEMENTS).contains(&desc.elements())) {
            return None;
        }
        let fits = |desc: &TensorDesc| (desc.dtype(), desc.shape()) == (outputs[0].dtype(), outputs[0].shape());
        let in_place = match output {
            Some(_) => None,
            None => Some(call.inputs.iter().position(|input| input.as_ref().is_some_and(fits))?),
        };
        Some(Self { call, outputs, texture, in_place, placements: [input, output.unwrap_or(input)] })
    }

    pub(super) fn spec(&self) -> &'static OperatorSpec {
        self.call.attributes.spec()
    }

    /// The elements of the largest tensor.
    pub(super) fn size(&self) -> u64 {
        self.call.inputs.iter().flatten().chain(&self.outputs).map(TensorDesc::elements).max().unwrap_or(0)
    }

    pub(super) fn is_masked(&self) -> bool {
        self.spec().accumulates
            || self.spec().inputs.iter().zip(&self.call.inputs).any(|(input, desc)| input.is_mask && desc.is_some())
    }

    pub(super) fn tolerance(&self) -> f64 {
        (self.spec().tolerance)(&Request::new(&self.call.attributes, &self.call.inputs, &self.outputs))
    }

    /// The tensors as the case has them.
    pub(super) fn placed(&self, device: &DeviceInfo) -> Placed {
        self.placed_as(self.placements, device)
    }

    /// The tensors as the host would allocate them.
    pub(super) fn plain(&self, device: &DeviceInfo) -> Placed {
        self.placed_as([Dense; 2], device)
    }

    fn placed_as(&self, [input, output]: [Placement; 2], device: &DeviceInfo) -> Placed {
        // The second input lies as the outputs do, so that inputs differ too. Prescribed values cannot be repeated.
        let of_input = |index: usize| match input {
            _ if index == 1 => output,
            Repeated if self.call.values[index].is_some() => Padded,
            _ => input,
        };
        let inputs = self.call.inputs.iter().enumerate();
        Placed {
            inputs: inputs.map(|(index, desc)| desc.map(|desc| of_input(index).place(&desc, device))).collect(),
            outputs: self.outputs.iter().map(|desc| output.place(desc, device)).collect(),
        }
    }
}

/// Prints `add:dtype=u8 with src1 2x3 u8 HW, …`.
impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spec = self.spec();
        let values = spec.attributes.iter().zip(self.call.attributes.values());
        let settings: Vec<_> = values
            .filter(|(_, value)| !value.is_absent())
            .map(|(attribute, value)| format!("{}={}", attribute.name, attribute.kind.format(value)))
            .collect();
        write!(f, "{}{}{}", spec.short_name(), if settings.is_empty() { "" } else { ":" }, settings.join(","))?;
        for (input, desc) in spec.inputs.iter().zip(&self.call.inputs) {
            desc.iter().try_for_each(|desc| write!(f, "; {} {desc} {:?}", input.name, desc.layout()))?;
        }
        let [input, output] = self.placements;
        write!(f, "; {:?} values, from {input:?} ", self.texture)?;
        if self.in_place.is_some() { write!(f, "in place") } else { write!(f, "to {output:?}") }
    }
}
