//! Runs a case, and judges every byte.

use fastrand::Rng;
use umat_hal_api::spec::OperatorSpec;
use umat_hal_api::{DType, Error, ErrorKind, Result};
use umat_hal_core::Device;

use super::arena::Arena;
use super::elements::{self, Reach, Texture};
use super::target::{Operands, Target};
use super::trial::{Placed, Trial};
use crate::Verdict;

pub(super) fn verify(trial: &Trial, target: &Target, seed: u64) -> Verdict {
    let mut rng = Rng::with_seed(seed);
    let mut actual = stage(trial, target, &mut rng);
    match run_guarded(trial, target, &mut actual) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::Unsupported => return Verdict::Unsupported(error.to_string()),
        Err(error) => return Verdict::Failed(error.to_string()),
    }
    // A plugin's own operator has no version for the CPU, so it is held to its own results on plain tensors.
    let is_own =
        target.device().filter(|device| device.own_operators().iter().any(|own| std::ptr::eq(*own, trial.spec())));
    let device = is_own.unwrap_or_else(Device::cpu);
    let reference = Target::Device(device);
    let mut expected = restage(trial, trial.plain(reference.info()), &actual, &mut rng);
    if let Err(error) = run_guarded(trial, &reference, &mut expected) {
        return Verdict::Failed(format!("the reference, on {device}, failed: {error}"));
    }
    let mut outputs = trial.spec().outputs.iter().zip(actual.outputs.iter().zip(&expected.outputs));
    let fault = outputs.find_map(|(name, (actual, expected))| first_wrong(name, actual, expected, trial.tolerance()));
    fault.map_or(Verdict::Passed, Verdict::Failed)
}

/// Runs a case on several threads at once and then again, each time with other values. They all share one plan.
pub(super) fn verify_shared(spec: &'static OperatorSpec, code: u128, target: &Target, seed: u64) -> Verdict {
    let failure = |seed: u64| {
        let trial = Trial::from_code(spec, code)?;
        [seed, !seed].into_iter().map(|seed| verify(&trial, target, seed)).find(|verdict| *verdict != Verdict::Passed)
    };
    let failures = std::thread::scope(|scope| {
        let threads = [1, 2, 3, 4].map(|thread| scope.spawn(move || failure(seed ^ thread)));
        threads.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    failures.into_iter().flatten().next().unwrap_or(Verdict::Passed)
}

fn stage(trial: &Trial, target: &Target, rng: &mut Rng) -> Operands {
    let (call, placed) = (&trial.call, trial.placed(target.info()));
    let reach = Reach { is_wide: trial.tolerance() == 0.0, is_finite: call.is_finite };
    let mut inputs = Vec::new();
    for ((dense, values), desc) in call.inputs.iter().zip(&call.values).zip(placed.inputs) {
        inputs.push(dense.zip(desc).map(|(dense, desc)| {
            let elements = match values {
                Some(values) => elements::prescribe(&dense, values, rng),
                None => trial.texture.paint(&dense, reach, rng),
            };
            Arena::new(desc, Some(&elements), rng)
        }));
    }
    // An output that keeps some of its values is an input too, and poison could be a denormal or a NaN.
    let mut outputs = Vec::new();
    for (dense, desc) in trial.outputs.iter().zip(placed.outputs) {
        let kept = trial.is_masked().then(|| Texture::Noise.paint(dense, reach, rng));
        outputs.push(Arena::new(desc, kept.as_deref(), rng));
    }
    if let Some(input) = trial.in_place.and_then(|index| inputs[index].as_ref()) {
        outputs[0] = Arena::new(outputs[0].desc, Some(&input.elements(&input.before)), rng);
    }
    Operands { inputs, outputs, in_place: trial.in_place }
}

/// The same inputs in other places. The poison is new, so an element that neither side writes still differs.
fn restage(trial: &Trial, placed: Placed, first: &Operands, rng: &mut Rng) -> Operands {
    let mut again = |desc, arena: &Arena, is_kept: bool| {
        Arena::new(desc, is_kept.then(|| arena.elements(&arena.before)).as_deref(), rng)
    };
    let inputs = placed.inputs.into_iter().zip(&first.inputs);
    let inputs = inputs.map(|(desc, arena)| Some(again(desc?, arena.as_ref()?, true))).collect();
    let outputs = placed.outputs.into_iter().zip(&first.outputs);
    Operands {
        inputs,
        outputs: outputs.map(|(desc, arena)| again(desc, arena, trial.is_masked())).collect(),
        in_place: None,
    }
}

/// Makes the call, and fails if any byte changed but those of the outputs' elements.
fn run_guarded(trial: &Trial, target: &Target, operands: &mut Operands) -> Result<()> {
    let (spec, called) = (trial.spec(), target.run(&trial.call.attributes, operands));
    if called.as_ref().is_err_and(|error| error.kind() != ErrorKind::Unsupported) {
        return called;
    }
    for (input, arena) in spec.inputs.iter().zip(&operands.inputs) {
        if let Some(place) = arena.as_ref().and_then(|arena| arena.trespass(false)) {
            return Err(Error::failed(format!("it wrote to the input {}, {place}", input.name)));
        }
    }
    for (name, arena) in spec.outputs.iter().zip(&operands.outputs) {
        if let Some(place) = arena.trespass(called.is_ok()) {
            let what = if called.is_ok() { "it wrote outside" } else { "it refused the call, but wrote to" };
            return Err(Error::failed(format!("{what} {name}, {place}; {name} is {:?}", arena.desc)));
        }
    }
    called
}

fn first_wrong(name: &str, actual: &Arena, expected: &Arena, tolerance: f64) -> Option<String> {
    let (ours, theirs) = (actual.elements(&actual.after), expected.elements(&expected.after));
    if ours == theirs {
        return None;
    }
    let (dtype, size) = (actual.desc.dtype(), actual.desc.dtype().size());
    let pairs = ours.chunks(size).zip(theirs.chunks(size));
    let pairs = pairs.map(|(ours, theirs)| (elements::decode(dtype, ours), elements::decode(dtype, theirs)));
    let mut wrong = pairs.enumerate().filter(|&(_, (ours, theirs))| !elements::agree(ours, theirs, tolerance));
    let (flat, (got, wanted)) = wrong.next()?;
    let (count, worst) = wrong.fold((1, (got - wanted).abs()), |(count, worst), (_, (ours, theirs))| {
        (count + 1, worst.max((ours - theirs).abs()))
    });
    let element = flat * size..(flat + 1) * size;
    let is_untouched = actual.elements(&actual.before)[element.clone()] == ours[element];
    let show = |value: f64| match dtype {
        DType::F64 => format!("{value:?}"),
        _ if dtype.is_float() => format!("{:?}", value as f32),
        _ => value.to_string(),
    };
    Some(format!(
        "{name}{:?} is {}{}, and should be {}; \
         {count} of {} elements are wrong, by up to {}, with a tolerance of {tolerance:?}",
        actual.index(flat),
        show(got),
        if is_untouched { ", as before the call" } else { "" },
        show(wanted),
        actual.desc.elements(),
        show(worst),
    ))
}
