//! Checks of a plugin's entries, with no runtime between: what the host relies on, whichever operators there are.

mod abi;
mod bench;
mod errors;
mod interop;
mod kernels;
mod memory;
mod streams;

use bench::Bench;
use umat_hal_api::{ErrorKind, Result};
use umat_hal_core::Device;

use crate::Verdict;

/// One case.
struct Check {
    name: &'static str,
    /// What must hold.
    summary: &'static str,
    /// Whether the device claims the ability. If not, the check is left out.
    applies: fn(&Bench) -> bool,
    /// Whether the device may still answer "unsupported".
    is_optional: bool,
    run: fn(&Bench) -> Result<()>,
}

impl Check {
    const fn new(name: &'static str, summary: &'static str, run: fn(&Bench) -> Result<()>) -> Self {
        Self { name, summary, applies: |_| true, is_optional: false, run }
    }

    const fn only_if(self, applies: fn(&Bench) -> bool) -> Self {
        Self { applies, ..self }
    }

    const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

/// Fails a check, with a message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(umat_hal_api::Error::failed(format!($($message)*)));
        }
    };
}
use require;

const GROUPS: [(&str, &[Check]); 6] = [
    ("abi", abi::CHECKS),
    ("memory", memory::CHECKS),
    ("streams", streams::CHECKS),
    ("errors", errors::CHECKS),
    ("kernels", kernels::CHECKS),
    ("interop", interop::CHECKS),
];

pub(crate) fn groups() -> [&'static str; GROUPS.len()] {
    GROUPS.map(|(name, _)| name)
}

fn checks(group: &str) -> impl Iterator<Item = &'static Check> {
    GROUPS.into_iter().filter(move |(name, _)| *name == group).flat_map(|(_, checks)| checks)
}

pub(crate) fn list(device: Device, group: &str) -> Result<Vec<String>> {
    let bench = Bench::new(device)?;
    Ok(checks(group).filter(|check| (check.applies)(&bench)).map(|check| check.name.into()).collect())
}

/// What a case does, and how it ends.
pub(crate) fn run(device: Device, group: &str, name: &str) -> (String, Verdict) {
    let Some(check) = checks(group).find(|check| check.name == name) else {
        return (String::new(), Verdict::Failed("there is no such case".into()));
    };
    let verdict =
        match Bench::new(device).and_then(|bench| (check.applies)(&bench).then(|| (check.run)(&bench)).transpose()) {
            Ok(Some(())) => Verdict::Passed,
            Ok(None) => Verdict::Unsupported("the device does not claim this ability".into()),
            Err(error) if error.kind() == ErrorKind::Unsupported && check.is_optional => {
                Verdict::Unsupported(error.to_string())
            }
            Err(error) => Verdict::Failed(error.to_string()),
        };
    (check.summary.into(), verdict)
}
