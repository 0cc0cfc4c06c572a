//! How long a thread may loop.

use umat_hal_api::{DeviceInfo, DeviceKind, Error, KernelFormat, Result};

/// Mesa's software Vulkan driver silently ends a thread's loops after 65,535 rounds.
const MOST_SOFTWARE_ROUNDS: usize = 65_000;

/// Refuses a loop that the device would cut short.
pub(crate) fn check_rounds(rounds: usize, device: &DeviceInfo) -> Result<()> {
    if rounds > MOST_SOFTWARE_ROUNDS
        && (device.kind, device.kernel_format) == (DeviceKind::Software, KernelFormat::SpirV)
    {
        return Err(Error::unsupported(format!("a software Vulkan driver cannot loop {rounds} times in one thread")));
    }
    Ok(())
}
