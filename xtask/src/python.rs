//! The tests' Python environment, and the checks of the project's Python files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::process::{Run, command, root, target};
use crate::{Result, install};

const REQUIREMENTS: &str = "xtask/requirements.txt";

/// `UMAT_TEST_PYTHON`, or else the interpreter of an environment under `target/`, which is made when needed.
pub fn interpreter() -> Result<PathBuf> {
    if let Some(chosen) = env::var_os("UMAT_TEST_PYTHON") {
        return Ok(chosen.into());
    }
    let folder = target()?.join("python");
    let (python, installed) = (folder.join("bin/python"), folder.join("installed.txt"));
    let wanted = fs::read_to_string(root().join(REQUIREMENTS))?;
    if !python.exists() || !fs::read_to_string(&installed).is_ok_and(|installed| installed == wanted) {
        if !command("python3", "-m ensurepip --version").succeeds() {
            install::debian_packages(&[("python3-venv", "Python and its virtual environments")])?;
        }
        let packages: Vec<_> = wanted.lines().filter(|line| !line.starts_with('#')).collect();
        eprintln!("Installing into {} with pip:\n  {}", folder.display(), packages.join("\n  "));
        command("python3", "-m venv --clear").arg(&folder).run()?;
        command(&python, "-m pip install --quiet --disable-pip-version-check --requirement").arg(REQUIREMENTS).run()?;
        fs::write(installed, wanted)?;
    }
    Ok(python)
}

/// `UMAT_TEST_PTXAS`, or else the one in the interpreter's `nvidia-cuda-nvcc` package.
pub fn ptxas(python: &Path) -> Result<PathBuf> {
    const LOCATE: &str = "from importlib.metadata import files\n\
                          print(next(file.locate() for file in files('nvidia-cuda-nvcc') if file.name == 'ptxas'))";
    match env::var_os("UMAT_TEST_PTXAS") {
        Some(chosen) => Ok(chosen.into()),
        None => Ok(command(python, "-c").arg(LOCATE).read()?.trim_end().into()),
    }
}

/// pytest, with these options, files or folders.
pub fn pytest(tests: &str) -> Result<Command> {
    Ok(command(interpreter()?, &format!("-m pytest --quiet -p no:cacheprovider {tests}")))
}

/// Runs ruff on all Python files, and mypy on those that are not tests.
pub fn lint() -> Result {
    let python = interpreter()?;
    command(&python, "-m ruff check").run()?;
    command(&python, "-m ruff format --check").run()?;
    let files = command(&python, "-m ruff check --show-files").read()?;
    let files = files.lines().map(Path::new).map(|file| file.strip_prefix(root()).unwrap_or(file));
    let sources: Vec<_> = files.filter(|file| needs_types(file)).collect();
    command(&python, "-m mypy --strict").args(sources).run()
}

fn needs_types(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "py" || extension == "pyi")
        && !file.iter().any(|folder| folder == "tests")
}
