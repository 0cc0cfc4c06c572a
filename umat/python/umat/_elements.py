"""Assigning to a tensor's elements. Values are broadcast as in NumPy, and rounded and saturated as in OpenCV."""

import numpy as np

from ._arguments import numbers_of
from ._expressions import Expressions
from ._native import Operator, Tensor
from ._types import DTYPES, HostArray

convert_to, _copy_to, _set_to = (Operator(name, plain=True) for name in ("convert_to", "copy_to", "set_to"))
to_layout = Operator("to_layout", plain=True)


def assign(target: Tensor, value: object) -> None:
    """The value is a tensor, an array, a number or nested sequences of numbers."""
    if isinstance(value, int | float | np.number):
        target.fill(saturated(np.array(value, np.float64), target.depth).tobytes())
    else:
        _spread(value, target, may_stay=True).copy_to(target)


def assign_where(target: Tensor, mask: Tensor, value: object) -> None:
    """The mask has the size of the target's images, or the shape of its first axes."""
    if mask.depth > 1:
        raise IndexError(f"a mask is bool or uint8, got {DTYPES[mask.depth]}")
    shape, rows = target.shape, target.layout.find("H")
    if rows >= 0 and mask.shape == shape[rows : rows + 2]:
        mask = mask.with_layout("HW")
    elif mask.shape == shape[: len(mask.shape)]:
        for axis in range(len(mask.shape), len(shape)):
            mask = mask.insert_axis(axis)
        mask = mask.broadcast(shape).with_layout("plain")
    if shape and isinstance(value, int | float | np.number):
        _set_to(mask, dst=target, value=value, dtype=target.depth, shape=shape, layout=target.layout)
    else:
        _copy_to(_spread(value, target, may_stay=False).with_layout(target.layout), mask, dst=target)


def saturated(numbers: HostArray, depth: int) -> HostArray:
    """Numbers on the host in one of our types, by `convert_to`'s rule."""
    dtype = DTYPES[depth]
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return numbers.astype(dtype)
    limits = np.iinfo(dtype)
    return np.asarray(np.nan_to_num(numbers).round().clip(limits.min, limits.max), dtype)


def _spread(value: object, target: Tensor, *, may_stay: bool) -> Tensor:
    """The value in the target's type and shape. It is on the target's device, unless it fits already and `may_stay`."""
    if isinstance(value, Tensor):
        source = value
    elif isinstance(value, np.ndarray) and value.dtype in DTYPES:
        source = Tensor.borrow(value, "the value")
    else:
        source = Tensor.borrow(saturated(numbers_of(value, "the value"), target.depth), "the value")
    while len(source.shape) > len(target.shape) and source.shape[0] == 1:
        source = source.select(0, 0)
    fits = (source.shape, source.depth) == (target.shape, target.depth)
    if source.device != target.device and not (fits and may_stay):
        source = source.copy(target.device)
    if source.depth != target.depth:
        converted: Expressions = convert_to(source, dtype=target.depth)
        source = converted._tensor
    return source.broadcast(target.shape)
