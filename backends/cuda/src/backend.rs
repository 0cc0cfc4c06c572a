//! Starts the driver and lists its devices.

use std::ffi::CStr;
use std::sync::LazyLock;

use cudarc::driver::sys;
use umat_hal_api::sdk::Backend;
use umat_hal_api::{DeviceInfo, Error, ErrorKind, Result};

use crate::device::Device;
use crate::error::{Check, output};
use crate::info::Description;

/// CUDA 11.0. Older drivers cannot read all of the PTX that umat writes.
const OLDEST_DRIVER: i32 = 11_000;

static DEVICES: LazyLock<Result<Vec<Description>>> =
    LazyLock::new(|| enumerate().map_err(|error| Error::new(ErrorKind::Unavailable, error.message())));

pub(crate) struct Cuda;

impl Backend for Cuda {
    const NAME: &'static CStr = c"cuda";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    type Device = Device;

    fn devices() -> Result<Vec<DeviceInfo>> {
        Ok(described()?.iter().map(|device| device.info.clone()).collect())
    }

    fn open(index: usize) -> Result<Device> {
        Device::open(described()?.get(index).ok_or_else(|| Error::invalid("no such device"))?)
    }
}

fn described() -> Result<&'static [Description]> {
    DEVICES.as_deref().map_err(Error::clone)
}

fn enumerate() -> Result<Vec<Description>> {
    // SAFETY: loading the driver runs only its own start-up code. Without it, any other call would panic.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::failed("NVIDIA's driver (libcuda) is not installed"));
    }
    let starting = "NVIDIA's driver did not start";
    // SAFETY: the driver is present, and each call writes one number.
    let (version, count) = unsafe {
        sys::cuInit(0).check(starting)?;
        (
            output(starting, |version| sys::cuDriverGetVersion(version))?,
            output(starting, |count| sys::cuDeviceGetCount(count))?,
        )
    };
    if version < OLDEST_DRIVER {
        return Err(Error::failed("NVIDIA's driver is older than CUDA 11.0 (release 450)"));
    }
    (0..count).map(|ordinal| Description::of(ordinal, version)).collect()
}
