"""Packs a build into wheels and an archive. `cargo xtask dist` builds, and then runs this.

The core wheel has maturin's metadata, but the module that the workspace built: maturin would compile it all again.
"""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from email import message_from_string
from pathlib import Path
from tempfile import TemporaryDirectory

from wheel.wheelfile import WheelFile  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parents[1]
BACKENDS = {"cuda": "CUDA", "opencl": "OpenCL", "vulkan": "Vulkan"}

Contents = Mapping[str, Path | str]


def output_of(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def platform_tag(library: Path) -> str:
    """The oldest manylinux that has the C library's symbols which this needs. It links to nothing else."""
    needed = re.findall(r"\bGLIBC_2\.(\d+)", output_of("objdump", "--private-headers", library))
    return f"manylinux_2_{max(17, *map(int, needed))}_{platform.machine()}"


def write_wheel(out: Path, metadata: str, tag: str, contents: Contents, entry_points: str = "") -> None:
    fields = message_from_string(metadata)
    stem = f"{fields['Name'].replace('-', '_')}-{fields['Version']}"
    described: dict[str, Path | str] = {
        "METADATA": metadata,
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n",
        "licenses/LICENSE": ROOT / "LICENSE",
    }
    if entry_points:
        described["entry_points.txt"] = entry_points
    with WheelFile(out / f"{stem}-{tag}.whl", "w") as wheel:
        for name, source in {**contents, **{f"{stem}.dist-info/{key}": it for key, it in described.items()}}.items():
            if isinstance(source, Path):
                wheel.write(source, name)
            else:
                wheel.writestr(name, source)


def core_wheel(build: Path, out: Path) -> str:
    """Gives the version."""
    project, module = ROOT / "umat/python", build / "libumat_native.so"
    with TemporaryDirectory() as folder:
        arguments = ["write-dist-info", "--metadata-directory", folder, "--interpreter", sys.executable]
        output_of(sys.executable, "-m", "maturin", "pep517", *arguments, cwd=project)
        (described,) = Path(folder).iterdir()
        metadata, tag = (
            (described / "METADATA").read_text(),
            message_from_string((described / "WHEEL").read_text())["Tag"],
        )
    sources = sorted(file for file in (project / "umat").rglob("*") if file.suffix in (".py", ".pyi", ".typed"))
    contents = {str(file.relative_to(project)): file for file in sources} | {"umat/_native.abi3.so": module}
    write_wheel(out, metadata, f"{tag.rpartition('-')[0]}-{platform_tag(module)}", contents)
    return message_from_string(metadata)["Version"]


def backend_wheel(build: Path, out: Path, version: str, backend: str) -> None:
    package, summary = f"umat_backend_{backend}", f"umat's {BACKENDS[backend]} backend"
    plugin = build / f"lib{package}.so"
    metadata = (
        f"Metadata-Version: 2.4\nName: umat-hal-{backend}\nVersion: {version}\nSummary: {summary}\n"
        "License-Expression: Apache-2.0\nRequires-Dist: umat-hal\n"
    )
    contents: Contents = {f"{package}/__init__.py": f'"""{summary}."""\n', f"{package}/{plugin.name}": plugin}
    write_wheel(
        out, metadata, f"py3-none-{platform_tag(plugin)}", contents, f"[umat.backends]\n{backend} = {package}\n"
    )


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def archive(build: Path, out: Path, version: str) -> None:
    """The command with its plugins, and all that a vendor needs to write another."""
    name = f"umat-{version}-linux-{platform.machine()}"
    contents = {"bin/umat": build / "umat", "include/umat_hal.h": ROOT / "hal-api/include/umat_hal.h"}
    contents |= {f"lib/umat/{file}": build / file for file in (f"libumat_backend_{it}.so" for it in BACKENDS)}
    contents |= {"LICENSE": ROOT / "LICENSE", "docs": ROOT / "docs"}
    for file in output_of("git", "ls-files", "backends/example-c").splitlines():
        contents[file.removeprefix("backends/")] = ROOT / file
    with TemporaryDirectory() as folder, tarfile.open(out / f"{name}.tar.gz", "w:gz") as tar:
        output_of("cargo", "package", "-qp", "umat-hal-api", "--no-verify", "--allow-dirty", "--target-dir", folder)
        shutil.unpack_archive(next(Path(folder, "package").glob("*.crate")), Path(folder, "sdk"), "gztar")
        (contents["rust/umat-hal-api"],) = Path(folder, "sdk").iterdir()
        for place, source in contents.items():
            tar.add(source, f"{name}/{place}", filter=without_owner)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds the command and the libraries")
    parser.add_argument("out", type=Path, help="the folder to write to; earlier packages in it are removed")
    arguments = parser.parse_args()
    build, out = arguments.build.resolve(), arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    for earlier in [*out.glob("umat_hal*.whl"), *out.glob("umat-*.tar.gz")]:
        earlier.unlink()
    version = core_wheel(build, out)
    for backend in BACKENDS:
        backend_wheel(build, out, version, backend)
    archive(build, out, version)
    for file in sorted(out.iterdir()):
        print(f"{file}: {file.stat().st_size} bytes")


if __name__ == "__main__":
    main()
