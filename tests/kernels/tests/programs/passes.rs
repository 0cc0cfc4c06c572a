//! Optimising and lowering change no result.

use umat_hal_api::Result;
use umat_hal_kernel::emit::check::model_devices;
use umat_hal_kernel::ir::Kernel;
use umat_hal_kernel::passes::{lower, optimize};
use umat_kernel_tests::Program;

use crate::seeds::{DEFAULT_COUNT, check_programs};

fn preserves(program: &Program, rewritings: impl IntoIterator<Item = (String, Result<Kernel>)>) -> Result<(), String> {
    let expected = program.execute(&program.kernel).map_err(|error| error.to_string())?;
    rewritings.into_iter().try_for_each(|(name, kernel)| {
        let actual = kernel.and_then(|kernel| program.execute(&kernel)).map_err(|error| format!("{name}: {error}"))?;
        program.compare(&expected, &actual).map_err(|difference| format!("{name}: {difference}"))
    })
}

#[test]
fn optimizing_preserves_results() {
    check_programs(8 * DEFAULT_COUNT, |program| preserves(program, [("optimized".into(), optimize(&program.kernel))]));
}

#[test]
fn lowering_preserves_results() {
    check_programs(2 * DEFAULT_COUNT, |program| {
        let devices = model_devices().into_iter().map(|device| program.fit(device));
        preserves(program, devices.map(|device| (format!("for {}", device.name), lower(&program.kernel, &device))))
    });
}
