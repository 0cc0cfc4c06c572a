"""cv2's switches for OpenCL. Here they act on umat's accelerators, of any backend."""

from . import _devices, _forwarding, _runtime

__all__ = ["finish", "haveOpenCL", "setUseOpenCL", "useOpenCL"]


def haveOpenCL() -> bool:
    """Whether there is an accelerator for new UMats to go to."""
    return _devices.best() != _devices.CPU


def useOpenCL() -> bool:
    """Whether new UMats go to an accelerator."""
    return _devices.default_device() != _devices.CPU


def setUseOpenCL(flag: bool) -> None:
    """With False, UMats that are made from now on, by any thread, go to the CPU unless they name a device."""
    _devices.is_accelerated = bool(flag)


def finish() -> None:
    """Waits for all of umat's work."""
    _runtime.synchronize()


__getattr__ = _forwarding.missing_names("ocl")
