//! Builds what ships, and checks that it is small and runs where there is no driver.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use crate::Result;
use crate::process::{Run, cargo, command, target};

const BACKENDS: [&str; 3] = ["cuda", "opencl", "vulkan"];
const MAX_PLUGIN_BYTES: u64 = 2_000_000;
/// The C runtime, which every system has. Anything else must be loaded at run time.
const SYSTEM_LIBRARIES: [&str; 7] = ["ld-linux", "libc.", "libm.", "libdl.", "librt.", "libpthread.", "libgcc_s."];

/// Builds the command and the plugin files beside it, and gives the command's path.
pub fn build() -> Result<PathBuf> {
    cargo("build --release").run()?;
    Ok(target()?.join("release/umat"))
}

/// As [`build`], with the Python module too. One build for all compiles what they share once.
pub fn build_all() -> Result<PathBuf> {
    cargo(&all_options()).run()?;
    Ok(target()?.join("release/umat"))
}

/// Starts [`build_all`]'s work in the background, on whatever time other work leaves. That reports any failure later.
pub fn build_ahead() -> Result<Child> {
    let cargo = cargo(&all_options());
    let mut build = command("nice", "-n 19");
    Ok(build.arg(cargo.get_program()).args(cargo.get_args()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
}

fn all_options() -> String {
    let plugins = BACKENDS.map(|backend| format!("--package umat-plugin-{backend}")).join(" ");
    format!("build --release --locked --package umat-cli --package umat-python {plugins}")
}

/// Checks the plugins' sizes, and what they, the command and the Python module link to.
pub fn check() -> Result {
    let umat = build_all()?;
    check_links(&umat)?;
    check_links(&umat.with_file_name(format!("{DLL_PREFIX}umat_native{DLL_SUFFIX}")))?;
    for backend in BACKENDS {
        let name = format!("{DLL_PREFIX}umat_backend_{backend}{DLL_SUFFIX}");
        let plugin = umat.with_file_name(&name);
        check_links(&plugin)?;
        let bytes = fs::metadata(&plugin)?.len();
        if bytes >= MAX_PLUGIN_BYTES {
            return Err(format!("{name} has {bytes} bytes; a plugin must stay under {MAX_PLUGIN_BYTES}").into());
        }
        eprintln!("{name}: {bytes} bytes");
    }
    Ok(())
}

fn check_links(file: &Path) -> Result {
    let headers = command("objdump", "--private-headers").arg(file).read()?;
    let needed: Vec<_> = headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")).map(str::trim).collect();
    eprintln!("{} links to {}", file.display(), needed.join(", "));
    match needed.iter().find(|library| !SYSTEM_LIBRARIES.iter().any(|system| library.starts_with(system))) {
        Some(library) => Err(format!("{} links to {library}; load it at run time instead", file.display()).into()),
        None => Ok(()),
    }
}
