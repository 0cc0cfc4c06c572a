//! DLPack capsules, both ways. `umat/_dlpack.py` does the negotiating.

mod abi;
mod export;
mod import;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(export::to_capsule, module)?)?;
    module.add_function(wrap_pyfunction!(import::from_capsule, module)?)
}
