//! Finding an operator by name.

use umat_hal_api::spec::OperatorSpec;
use umat_hal_api::{Error, Result};

use super::{backend, backend_names, parts};

/// The standard operators, then the program's, then those of every plugin. It loads the plugins, but starts no driver.
pub fn operators() -> Vec<&'static OperatorSpec> {
    let mut all = parts().operators.to_vec();
    all.extend(crate::registered());
    for plugin in backend_names().into_iter().filter_map(|name| backend(name)?.plugin().ok()) {
        for &spec in &plugin.operators {
            if all.iter().all(|known| known.name != spec.name) {
                all.push(spec);
            }
        }
    }
    all
}

/// The operator with this full name, or with this last part of one. A standard operator wins a short name.
pub fn operator(name: &str) -> Result<&'static OperatorSpec> {
    let is_named = |spec: &&OperatorSpec| spec.name == name || spec.short_name() == name;
    if let Some(standard) = parts().operators.iter().copied().find(is_named) {
        return Ok(standard);
    }
    if let Some(own) = crate::registered().find(|spec| spec.name == name) {
        return Ok(own);
    }
    let all = operators();
    match all.iter().copied().filter(is_named).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [first, second, ..] => {
            Err(Error::invalid(format!("{name:?} could be {} or {}; give the full name", first.name, second.name)))
        }
        [] => {
            let names: Vec<_> = all.iter().map(|spec| spec.short_name()).collect();
            Err(Error::invalid(format!("no operator is named {name:?}; there are {}", names.join(", "))))
        }
    }
}
