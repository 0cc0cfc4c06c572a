//! The GPU backends that `UMAT_TEST_DEVICES` names.

mod interop;
mod native;
mod start_up;

use std::ffi::OsStr;
use std::process::Command;

use umat::Device;

fn devices() -> Vec<Device> {
    let names = std::env::var("UMAT_TEST_DEVICES").unwrap_or("opencl,vulkan".into());
    names.split(',').filter(|name| *name != "cpu").map(|name| name.parse().unwrap()).collect()
}

/// Whether the variable is set. If not, the calling test runs again in a process where it is, as a driver starts once.
fn with_variable(name: &str, value: impl AsRef<OsStr>) -> bool {
    const AGAIN: &str = "UMAT_TEST_AGAIN";
    if std::env::var_os(AGAIN).is_some() {
        return true;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(AGAIN, "1").env(name, value);
    let report = String::from_utf8(command.env_remove("OCL_ICD_FILENAMES").output().unwrap().stdout).unwrap();
    assert!(report.contains("1 passed"), "{report}");
    false
}
