"""Backends that are installed as Python packages.

A package names a module of its own under the entry point group `umat.backends`. The plugin files, `libumat_backend_*`,
lie in that module's folder. The module is never imported.
"""

import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from . import _native
from ._error import error

GROUP = "umat.backends"
#: The backends that umat itself publishes, each as `umat-hal-NAME`.
PUBLISHED = ("cuda", "opencl", "vulkan")


@cache
def register() -> None:
    """Offers the installed backends to the runtime, which loads one only when it is needed."""
    # Reading every package's metadata is slow, and work on the CPU does without it.
    from importlib.metadata import entry_points

    for entry in entry_points(group=GROUP):
        try:
            _add(entry.module)
        except (ImportError, ValueError, error) as cause:
            warnings.warn(f"umat cannot use the backend {entry.name!r}: {cause}", RuntimeWarning, stacklevel=2)


def _add(module: str) -> None:
    spec = find_spec(module)
    folders = spec.submodule_search_locations if spec else None
    files = [file for folder in folders or () for file in Path(folder).glob("*umat_backend_*") if file.is_file()]
    if not files:
        raise ImportError(f"there is no package {module} with a plugin file")
    for file in files:
        _native.add_plugin(file)


def explain(name: str, cause: error) -> error:
    """Says which package to install, if the device is unavailable for want of one of ours."""
    backend = name.partition(":")[0].strip().lower()
    if backend in PUBLISHED and "is not in UMAT_PLUGIN_PATH" in cause.msg:
        advice = f"its backend is not installed; run `pip install umat-hal-{backend}`"
        return error(f"device {name!r} is unavailable: {advice}", cause.code)
    return cause
