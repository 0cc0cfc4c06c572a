//! Running programs, and the folders that they work in.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's target folder, wherever it is configured to be: this program is `debug/xtask` inside it.
pub fn target() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).ok_or("run this as `cargo xtask`")?.to_owned())
}

/// A program with space-separated arguments, to be run in the workspace's folder.
pub fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).current_dir(root());
    command
}

/// The cargo that started this program.
pub fn cargo(arguments: &str) -> Command {
    command(env::var_os("CARGO").unwrap_or("cargo".into()), arguments)
}

/// Ways to run a command to its end.
pub trait Run {
    /// Shows the command and its output, and fails if it does.
    fn run(&mut self) -> Result;
    /// Gives the command's standard output, and fails if it does.
    fn read(&mut self) -> Result<String>;
    /// Whether the command exists and succeeds. Nothing is shown.
    fn succeeds(&mut self) -> bool;
}

impl Run for Command {
    fn run(&mut self) -> Result {
        eprintln!("$ {}", spelled(self));
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| format!("cannot start {}: {error}", self.get_program().display()))?;
        if !output.status.success() {
            return Err(format!("`{}` failed ({})", spelled(self), output.status).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn succeeds(&mut self) -> bool {
        self.output().is_ok_and(|output| output.status.success())
    }
}

fn spelled(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    program.into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
