//! A folder of one test's own, and the programs that run in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use tempfile::TempDir;

const UMAT: &str = env!("CARGO_BIN_EXE_umat");

/// The devices under test, besides the CPU.
pub fn devices() -> Vec<String> {
    env::var("UMAT_TEST_DEVICES").unwrap_or("opencl,vulkan".into()).split(',').map(String::from).collect()
}

pub struct Folder {
    root: TempDir,
    program: PathBuf,
}

impl Folder {
    /// A folder that holds `in.png`, a colour image of 16 by 12 pixels.
    pub fn new() -> Self {
        let folder = Self { root: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), program: UMAT.into() };
        let image = image::RgbImage::from_fn(16, 12, |x, y| [x * 16, y * 20, x * y].map(|value| value as u8).into());
        image.save(folder.path("in.png")).unwrap();
        folder
    }

    /// Moves to a copy of the command that has no plugin files beside it.
    pub fn with_the_command_alone(mut self) -> Self {
        fs::create_dir(self.path("bin")).unwrap();
        self.program = self.path("bin/umat");
        // A copy could still be open for writing in another test's child, and then would not start.
        fs::hard_link(UMAT, &self.program).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Each file's name and contents.
    pub fn contents(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = fs::read_dir(&self.root).unwrap().map(|entry| entry.unwrap().path());
        let mut contents: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).ok())).collect();
        contents.sort();
        contents
    }

    /// The command, with space-separated arguments.
    pub fn umat(&self, arguments: &str) -> Command {
        let mut command = self.command(&self.program);
        command.args(arguments.split(' '));
        command
    }

    /// Runs one function of a script in this folder of tests.
    pub fn python(&self, script: &str, function: &str) {
        let python = env::var_os("UMAT_TEST_PYTHON").expect("UMAT_TEST_PYTHON is set, as `cargo xtask test` sets it");
        let mut command = self.command(Path::new(&python));
        command.args(["-B", "-c", &format!("import {script}; {script}.{function}()")]);
        command.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/scripts"));
        succeeds(command.env("UMAT_TEST_COMMAND", &self.program).env("UMAT_TEST_DEVICES", devices().join(",")));
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        for setting in ["UMAT_DEVICE", "UMAT_STRICT", "UMAT_PLUGIN_PATH", "UMAT_LOG"] {
            command.env_remove(setting);
        }
        command.current_dir(&self.root).env("UMAT_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernels"));
        command
    }
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?} gave {status}:\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The one line in which a command must fail with this status.
#[track_caller]
pub fn fails(command: &mut Command, code: i32) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), stderr.lines().count()), (Some(code), 1), "{command:?} said: {stderr}");
    stderr.strip_prefix("umat: ").unwrap().trim_end().into()
}
