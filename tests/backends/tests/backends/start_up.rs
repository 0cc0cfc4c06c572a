//! What a backend says before a device is open.

use umat::{Device, DeviceKind, ErrorKind};
use umat_hal_api::Features;

use crate::{devices, with_variable};

#[test]
fn cuda_with_no_driver_or_no_device_says_so() {
    if with_variable("CUDA_VISIBLE_DEVICES", "") {
        let error = "cuda".parse::<Device>().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        let reasons = ["NVIDIA's driver (libcuda) is not installed", "NVIDIA's driver did not start: "];
        assert!(reasons.iter().any(|reason| error.message().contains(reason)), "{error}");
    }
}

#[test]
fn opencl_with_no_driver_says_so() {
    let empty = tempfile::tempdir().unwrap();
    if with_variable("OCL_ICD_VENDORS", empty.path()) {
        let error = "opencl".parse::<Device>().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.message().ends_with(": no OpenCL driver is installed"), "{error}");
    }
}

#[test]
fn forced_staging_hides_host_memory() {
    if with_variable("UMAT_FORCE_STAGING", "1") {
        for device in devices() {
            assert!(!device.core().info().features.contains(Features::HOST_MEMORY), "{device}");
        }
    }
}

#[test]
fn pocl_is_software() {
    let pocl = Device::all().into_iter().find(|device| device.driver().starts_with("Portable Computing Language"));
    assert_eq!(pocl.expect("PoCL").kind(), DeviceKind::Software);
}
