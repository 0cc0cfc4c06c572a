//! Tests that need a process of their own run themselves again.

use std::process::Command;

const ROLE: &str = "UMAT_TEST_ROLE";

/// In a child, what its parent asked for.
pub fn role() -> Option<String> {
    umat_runtime_tests::start();
    std::env::var(ROLE).ok()
}

/// The calling test, to be run again with a role.
pub fn command(role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env(ROLE, role);
    for setting in ["UMAT_DEVICE", "UMAT_STRICT", "UMAT_LOG", "UMAT_PLUGIN_PATH"] {
        command.env_remove(setting);
    }
    command
}

/// What a child that must succeed printed, on both outputs.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("running 1 test"), "{}:\n{text}", output.status);
    text
}

/// Runs the calling test's body with no other test in the process.
pub fn alone(test: impl FnOnce()) {
    match role() {
        Some(_) => test(),
        None => print!("{}", output(&mut command("alone"))),
    }
}

/// The process's resident memory.
pub fn resident_bytes() -> u64 {
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse::<u64>().unwrap();
    pages * 4096
}
