//! Builds the example backends, with changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Replaces a text that occurs once in a file of the example's.
pub type Change = (&'static str, &'static str, &'static str);

/// Builds a copy of the example in a folder of this name, and gives the plugin's file.
///
/// The suite's workers repeat this call, so it writes nothing that is already there.
pub fn build(name: &str, header: &str, changes: &[Change]) -> PathBuf {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (original, copy) =
        (here.join("../../backends/example-c"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("example").join(name));
    let uses_kernels = changes.iter().any(|change| change.0.starts_with("kernels/"));
    let (folder, plugin) =
        if uses_kernels { ("kernels", "libumat_backend_jit.so") } else { ("src", "libumat_backend_example.so") };
    fs::create_dir_all(copy.join(folder)).unwrap();
    let mut applied = 0;
    for file in
        fs::read_dir(original.join(folder)).unwrap().map(|entry| Path::new(folder).join(entry.unwrap().file_name()))
    {
        let mut text = fs::read_to_string(original.join(&file)).unwrap();
        for (_, from, to) in changes.iter().filter(|change| file == Path::new(change.0)) {
            assert_eq!(text.matches(from).count(), 1, "{from:?} in {file:?}");
            (text, applied) = (text.replace(from, to), applied + 1);
        }
        if fs::read_to_string(copy.join(&file)).ok().as_ref() != Some(&text) {
            fs::write(copy.join(&file), text).unwrap();
        }
    }
    assert_eq!(applied, changes.len());

    let mut make = Command::new("make");
    make.arg("--file").arg(original.join("Makefile")).arg(format!("build/{plugin}")).current_dir(&copy);
    make.arg(format!("INCLUDE={}", here.join(header).display()));
    make.arg(if changes.is_empty() { "CFLAGS=-O1 -Wall -Wextra -pedantic -Werror" } else { "CFLAGS=-O0" });
    let output = make.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    copy.join("build").join(plugin)
}

/// The folders of today's header, and of the frozen one.
pub const CURRENT: &str = "../../hal-api/include";
pub const FROZEN: &str = "tests/suite/frozen";
