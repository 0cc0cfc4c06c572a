"""Installing from the repository's URL, and so from its last commit. Builds are unoptimised, in `UMAT_TEST_TARGET`."""

import os
from pathlib import Path

URL = Path(__file__).resolve().parents[2].as_uri()
BUILD = {"CARGO_TARGET_DIR": os.environ["UMAT_TEST_TARGET"], "CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_INCREMENTAL": "0"}
UNOPTIMISED = [f"--config=profile.dev.package.{name}.opt-level=0" for name in ("umat-backend-cpu", "umat-hal-kernel")]

PROGRAM = """
fn main() -> umat::Result<()> {
    for name in ["cpu", "opencl", "vulkan"] {
        let row = umat::UMat::from_slice(&[0u8, 0, 200, 0, 100], [1, 5])?.upload(&name.parse()?)?;
        println!("{:?}", umat::gaussian_blur(&row, (3, 1))?.to_vec::<u8>()?);
    }
    Ok(())
}
"""


def test_pip_install(machine):
    options = " ".join(["--profile=dev", *UNOPTIMISED])
    machine.pip_install(f"git+{URL}#subdirectory=umat/python", MATURIN_PEP517_ARGS=options, **BUILD)
    machine.blur_in_python("cpu")


def test_cargo_install(machine):
    options = ["--features=cuda,opencl,vulkan", "--locked", "--debug", "--root=.", *UNOPTIMISED]
    machine.run("cargo", "install", "--git", URL, "umat-cli", *options, **BUILD)
    for device in ["cpu", "opencl", "vulkan"]:
        machine.blur_by_command(machine.folder / "bin/umat", device)


def test_a_new_crate_reaches_the_devices(machine):
    machine.run("cargo", "init", "--name=newcomer", "--vcs=none")
    machine.run("cargo", "add", "umat", "--git", URL)
    (machine.folder / "src/main.rs").write_text(PROGRAM)
    assert machine.run("cargo", "run", "--quiet", UMAT_STRICT="1", **BUILD).count("[0, 50, 100, 75, 50]") == 3
