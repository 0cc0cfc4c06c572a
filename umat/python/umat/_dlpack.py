"""Sharing memory with NumPy, PyTorch, CuPy and others through DLPack, with its stream protocol."""

from typing import Any, Protocol

from . import _native
from ._devices import CPU, Device, resolve
from ._native import Tensor

_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED, _OTHER = 1, 2, 3, 13, 12
_DEVICE_TYPES = {"cpu": _CPU, "cuda": _CUDA, "opencl": 4, "vulkan": 7}
_LEGACY_DEFAULT_STREAM = 1


class Producer(Protocol):
    def __dlpack__(self, *arguments: Any, **named: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


def share(x: Producer) -> Tensor:
    if not hasattr(x, "__dlpack_device__"):
        raise TypeError(f"from_dlpack needs an array that has __dlpack__, got {type(x).__name__}")
    kind, index = x.__dlpack_device__()
    if kind in (_CUDA, _CUDA_MANAGED):
        stream = _native.stream_handle(resolve(f"cuda:{index}"), "cuda.stream") or _LEGACY_DEFAULT_STREAM
    elif kind in (_CPU, _CUDA_HOST):
        stream = None
    else:
        raise BufferError(f"umat shares memory on the CPU and on CUDA, got DLPack device type {int(kind)}")
    try:
        capsule = x.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = x.__dlpack__(stream=stream)
    return _native.from_capsule(capsule)


def device_of(device: Device) -> tuple[int, int]:
    backend, _, index = device.partition(":")
    return _DEVICE_TYPES.get(backend, _OTHER), int(index or 0)


def export(
    tensor: Tensor,
    stream: int | None,
    max_version: tuple[int, int] | None,
    to: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    device = Device(tensor.device)
    if to is not None and tuple(to) != device_of(device):
        if to[0] not in (_CPU, _CUDA):
            raise BufferError(f"umat exports to the CPU and to CUDA, got DLPack device type {int(to[0])}")
        if copy is False:
            raise BufferError(f"the UMat is on {device}, and moving it takes a copy")
        device, copy = resolve(CPU if to[0] == _CPU else f"cuda:{to[1]}"), True
    if device.backend not in ("cpu", "cuda"):
        raise BufferError(f"no other library can use the memory of {device}; ask for a copy on the CPU, or call get()")
    if device == CPU and stream not in (None, -1):
        raise ValueError(f"the CPU has no streams, got stream={stream!r}")
    if stream is not None and stream < -1:
        raise ValueError(f"stream must be a CUDA stream's handle, -1 or None, got {stream}")
    tensor = tensor.copy(device) if copy else tensor
    is_versioned = max_version is not None and max_version[0] >= 1
    return _native.to_capsule(tensor, stream or _LEGACY_DEFAULT_STREAM, is_versioned, bool(copy))
