//! Starts the loader and lists the devices of all its drivers.

use std::ffi::CStr;
use std::sync::LazyLock;

use cl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::device::CL_DEVICE_TYPE_ALL;
use opencl3::platform::get_platforms;
use umat_hal_api::sdk::{Backend, LogLevel, log};
use umat_hal_api::{DeviceInfo, Error, ErrorKind, Result};

use crate::device::Device;
use crate::environment::keeping_driver_list;
use crate::error::Check;
use crate::info::Description;

static DEVICES: LazyLock<Result<Vec<Description>>> = LazyLock::new(enumerate);

pub(crate) struct OpenCl;

impl Backend for OpenCl {
    const NAME: &'static CStr = c"opencl";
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
    let unavailable = |reason: &str| Error::new(ErrorKind::Unavailable, reason);
    let platforms = match keeping_driver_list(get_platforms) {
        Ok(platforms) if !platforms.is_empty() => platforms,
        Ok(_) | Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => return Err(unavailable("no OpenCL driver is installed")),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(unavailable("the OpenCL loader (libOpenCL) is not installed"));
        }
        Err(error) => return Err(unavailable(&format!("the OpenCL loader did not start: {error}"))),
    };

    // One broken driver or outdated device must not hide the others.
    let (mut devices, mut refusals) = (Vec::new(), Vec::new());
    for platform in platforms {
        let mut refuse = |error: Error| {
            let refusal = error.context(platform.name().unwrap_or_default()).to_string();
            log(LogLevel::Info, &format!("skipping an OpenCL device of {refusal}"));
            refusals.push(refusal);
        };
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).check("listing devices").map_err(&mut refuse);
        for id in ids.unwrap_or_default() {
            devices.extend(Description::of(platform, id.into()).map_err(&mut refuse));
        }
    }
    match (devices.is_empty(), refusals.is_empty()) {
        (false, _) => Ok(devices),
        (true, true) => Err(unavailable("the installed OpenCL drivers found no device")),
        (true, false) => Err(unavailable(&format!("no OpenCL device can be used ({})", refusals.join("; ")))),
    }
}
