//! Each backend's entries, on the devices that `UMAT_TEST_DEVICES` names.

mod interop;
mod kernels;
mod memory;
mod start_up;

use umat_backend_tests::{Device, Stream, devices};
use umat_hal_api::{ErrorKind, Result};

/// Runs a test on a new stream of each device.
fn on_each(test: impl Fn(&'static Device, &Stream<'static>) -> Result<()>) {
    for device in devices() {
        println!("on {}: {}", device.backend, device.info.name);
        test(device, &device.stream().unwrap()).unwrap();
    }
}

/// Bytes whose period is no power of two.
fn pattern(bytes: usize) -> Vec<u8> {
    (0..bytes).map(|at| (at % 251) as u8).collect()
}

fn refusal<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}
