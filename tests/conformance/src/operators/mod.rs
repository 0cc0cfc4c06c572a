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

pub(crate) use target::Target;
pub(crate) use trial::Trial;
use umat_hal_api::spec::OperatorSpec;

use crate::Verdict;
use crate::suite::Subject;

/// Stands for a fault in choosing an operator's cases.
pub(crate) const LISTING: &str = "listing";

/// The names of the level's cases.
pub(crate) fn list(spec: &'static OperatorSpec, target: &Target, subject: &Subject) -> Vec<String> {
    let (codes, fault) = selection::select(spec, target, subject);
    codes.iter().map(|code| format!("{code:x}")).chain(fault.map(|_| LISTING.into())).collect()
}

/// What a case does, and how it ends.
pub(crate) fn run(spec: &'static OperatorSpec, name: &str, target: &Target, subject: &Subject) -> (String, Verdict) {
    if name == LISTING {
        return ("the cases are chosen".into(), selection::select(spec, target, subject).1.unwrap_or(Verdict::Passed));
    }
    let code = u128::from_str_radix(name, 16).ok();
    let Some((code, trial)) = code.and_then(|code| Some((code, Trial::from_code(spec, code)?))) else {
        return (String::new(), Verdict::Failed("there is no such case".into()));
    };
    let verdict = match verify::verify(&trial, target, subject.seed ^ code as u64) {
        Verdict::Unsupported(reason) if subject.is_strict => Verdict::Failed(reason),
        verdict => verdict,
    };
    (trial.to_string(), verdict)
}
