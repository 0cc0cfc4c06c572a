//! Every operator against the CPU backend.
//!
//! A case is a series of answers to an operator's choices, and its name is those answers as one number.

mod arena;
mod elements;
mod placement;
mod pool;
mod selection;
mod target;
mod trial;
mod verify;

use selection::Chosen;
pub(crate) use target::Target;
pub(crate) use trial::Trial;
use umat_hal_api::spec::OperatorSpec;

use crate::suite::Subject;
use crate::{Level, Verdict};

/// Stands for a fault in choosing an operator's cases.
pub(crate) const LISTING: &str = "listing";
/// Ends the name of a case that runs on several threads at once.
const SHARED: &str = "-threads";

/// The names of the level's cases.
pub(crate) fn list(spec: &'static OperatorSpec, target: &Target, subject: &Subject) -> Vec<String> {
    let Chosen { accepted, refused, fault } = selection::select(spec, target, subject);
    let has_plans = target.device().is_some() && subject.level != Level::Smoke;
    let shared = accepted.first().filter(|_| has_plans).map(|code| format!("{code:x}{SHARED}"));
    let mut names: Vec<_> = accepted.iter().chain(&refused).map(|code| format!("{code:x}")).collect();
    names.splice(names.len().min(1)..names.len().min(1), shared);
    names.extend(fault.map(|_| LISTING.into()));
    names
}

/// What a case does, and how it ends.
pub(crate) fn run(spec: &'static OperatorSpec, name: &str, target: &Target, subject: &Subject) -> (String, Verdict) {
    if name == LISTING {
        let fault = selection::select(spec, target, subject).fault;
        return ("the cases are chosen".into(), fault.unwrap_or(Verdict::Unsupported("it runs nothing".into())));
    }
    let code = u128::from_str_radix(name.trim_end_matches(SHARED), 16).ok();
    let Some((code, trial)) = code.and_then(|code| Some((code, Trial::from_code(spec, code)?))) else {
        return (String::new(), Verdict::Failed("there is no such case".into()));
    };
    let seed = subject.seed ^ code as u64;
    let (manner, verdict) = match name.ends_with(SHARED) {
        true => (", on several threads", verify::verify_shared(spec, code, target, seed)),
        false => ("", verify::verify(&trial, target, seed)),
    };
    let verdict = match verdict {
        Verdict::Unsupported(reason) if subject.is_strict => Verdict::Failed(reason),
        verdict => verdict,
    };
    (format!("{trial}{manner}"), verdict)
}
