"""The two sides of an element-by-element operation, of which one may be a scalar."""

from math import prod

import numpy as np

from ._arguments import scalar
from ._types import Array, Scalar
from ._umat import UMat


def operands(src1: "Array | Scalar", src2: "Array | Scalar") -> "tuple[object, object, Scalar | None]":
    """The operator's `src1`, `src2` and `scalar`. A number stands for every channel, and a tuple is filled with zeros."""
    if isinstance(src1, UMat) and isinstance(src2, UMat):
        return src1, src2, None
    if _is_scalar(src2, src1):
        return src1, None, _numbers(src2, "src2")
    if _is_scalar(src1, src2):
        return None, src2, _numbers(src1, "src1")
    return src1, src2, None


def _is_scalar(value: object, other: object) -> bool:
    if not isinstance(value, np.ndarray):
        return isinstance(value, int | float | tuple | list | np.number)
    # A short vector is a scalar only beside an array that it cannot be paired with.
    shape = getattr(other, "shape", ())
    is_short = value.ndim <= 2 and 1 <= value.size <= 4 and value.size == max(value.shape, default=1)
    return is_short and len(shape) > 0 and shape not in (value.shape, (*value.shape, 1)) and prod(shape) >= value.size


def _numbers(value: "Array | Scalar", name: str) -> Scalar:
    if isinstance(value, int | float):
        return value
    numbers = scalar(value, name)
    return numbers[0] if np.ndim(value) == 0 else numbers
