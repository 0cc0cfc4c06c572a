//! Plugin files, good and bad, and the choice of a default device.

use std::path::Path;
use std::process::Command;

use abi_stable::StableAbi;
use umat::{Device, ErrorKind};

use crate::calls::*;
use crate::child;

/// Builds `stub.c` as the plugin `name`.
fn build(folder: &Path, name: &str, definitions: &[&str]) {
    // The sources travel in the test's binary, which may run on another machine.
    let sources = tempfile::tempdir().unwrap();
    std::fs::write(sources.path().join("umat_hal.h"), include_str!("../../../../hal-api/include/umat_hal.h")).unwrap();
    std::fs::write(sources.path().join("stub.c"), include_str!("stub.c")).unwrap();
    let mut compiler = Command::new("cc");
    compiler
        .args(["-shared", "-fPIC", "-w", &format!("-DNAME=\"{name}\"")])
        .args(definitions.iter().map(|text| format!("-D{text}")));
    compiler.arg("-I").arg(sources.path()).arg(sources.path().join("stub.c"));
    assert!(compiler.arg("-o").arg(folder.join(format!("libumat_backend_{name}.so"))).status().unwrap().success());
}

const FLAWED: [(&str, &str, &str); 7] = [
    ("mute", "NO_ENTRY", "does not export umat_hal_plugin_entry"),
    ("future", "VERSION=99", "ABI version 99"),
    ("shifted", "LAYOUT_VARIABLE=\"UMAT_TEST_LAYOUT\"", "another memory layout"),
    ("shy", "FAILS=\"entry\"", "the stub's entry failed"),
    ("driverless", "FAILS=\"count\"", "the stub's count failed"),
    ("vague", "FAILS=\"describe\"", "the stub's describe failed"),
    ("misnamed", "NAME=\"other\"", "must be libumat_backend_other.so"),
];

#[test]
fn a_bad_plugin_is_skipped_with_its_reason() {
    if child::role().is_none() {
        let folder = tempfile::tempdir().unwrap();
        FLAWED.iter().for_each(|(name, flaw, _)| build(folder.path(), name, &[flaw]));
        std::fs::write(folder.path().join("libumat_backend_text.so"), "not a library").unwrap();
        build(folder.path(), "good", &[]);
        child::output(child::command("list").env("UMAT_PLUGIN_PATH", folder.path()));
        return;
    }
    // SAFETY: this process runs one test, which has started no thread.
    unsafe {
        std::env::set_var("UMAT_TEST_LAYOUT", std::ptr::from_ref(<[u64; 3]>::LAYOUT).expose_provenance().to_string())
    };
    let unavailable = Device::unavailable();
    for (name, _, reason) in FLAWED.into_iter().chain([("text", "", "cannot be loaded as a shared library")]) {
        let found = unavailable.iter().find(|found| found.name == name).unwrap();
        assert!(found.reason.contains(reason) && found.path.is_some(), "{found:?}");
        assert_error(name.parse::<Device>(), ErrorKind::Unavailable, &[name, reason]);
    }
    assert!(Device::all().contains(&"good".parse().unwrap()));
    assert_error("good:1".parse::<Device>(), ErrorKind::Unavailable, &["only good:0"]);
    assert_error("good:x".parse::<Device>(), ErrorKind::InvalidArgument, &["cuda:0"]);
    assert_error("absent".parse::<Device>(), ErrorKind::Unavailable, &["no backend is named", "good"]);
}

/// A child in which no real GPU can be found.
fn chooser(folder: &Path) -> Command {
    let mut command = child::command("choose");
    command.env("UMAT_PLUGIN_PATH", folder).env("UMAT_LOG", "info").env("CUDA_VISIBLE_DEVICES", "");
    command
        .env("OCL_ICD_VENDORS", folder)
        .env("VK_DRIVER_FILES", folder.join("none.json"))
        .env_remove("VK_INSTANCE_LAYERS");
    command
}

#[test]
fn the_default_is_the_named_device_or_the_best_real_one() {
    if child::role().is_some() {
        return println!("chose {:?}, and GPU 1 is {:?}", Device::default_accelerator(), Device::gpu(1));
    }
    let expect = |command: &mut Command, parts: &[&str]| {
        let output = child::output(command);
        assert!(parts.iter().all(|part| output.contains(part)), "{output}");
    };
    let (folder, empty) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let folder = folder.path();
    build(folder, "soft", &[]);
    expect(
        &mut chooser(folder),
        &["chose Ok(cpu)", "the default accelerator is the CPU", "soft:0 is a software driver"],
    );
    build(folder, "a_integrated", &["KIND=UMAT_HAL_DEVICE_INTEGRATED_GPU"]);
    build(folder, "b_broken", &["KIND=UMAT_HAL_DEVICE_ACCELERATOR", "FAILS=\"open\""]);
    expect(&mut chooser(folder), &["chose Ok(a_integrated:0)", "there is no GPU 1"]);
    build(folder, "c_discrete", &["KIND=UMAT_HAL_DEVICE_DISCRETE_GPU"]);
    expect(&mut chooser(folder), &["chose Ok(c_discrete:0), and GPU 1 is Ok(a_integrated:0)"]);
    expect(chooser(folder).env("UMAT_DEVICE", "soft"), &["chose Ok(soft:0)"]);
    expect(chooser(folder).env("UMAT_DEVICE", "b_broken"), &["chose Err", "UMAT_DEVICE", "open failed"]);
    // An empty entry in the path does not stand for the current directory.
    let path = format!(":{}", empty.path().display());
    expect(chooser(empty.path()).env("UMAT_PLUGIN_PATH", path).current_dir(folder), &["chose Ok(cpu)"]);
}
