//! The committed header and operator reference are current, and a plugin can be built from the header.

use std::path::Path;
use std::process::Command;

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn builds_a_plugin(compiler: &str, language: &str, standard: &str) {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("header_{language}.so"));
    stdout_of(
        Command::new(compiler)
            .args(["-x", language, standard, "-pedantic", "-Wall", "-Wextra", "-Werror"])
            .args(["-shared", "-fPIC", "-fvisibility=hidden", "-I../../hal-api/include", "tests/plugin.c", "-o"])
            .arg(&library),
    );
    let exported = stdout_of(Command::new("nm").args(["--dynamic", "--defined-only"]).arg(&library));
    assert!(exported.contains(" T umat_hal_plugin_entry\n"), "the entry point is hidden or mangled:\n{exported}");
}

#[test]
fn is_current() {
    stdout_of(Command::new(env!("CARGO_BIN_EXE_xtask-generate")).arg("--check"));
}

#[test]
fn compiles_as_c99() {
    builds_a_plugin("cc", "c", "-std=c99");
}

#[test]
fn compiles_as_cpp() {
    builds_a_plugin("c++", "c++", "-std=c++11");
}
