"""Assigning to a tensor's elements. Values are rounded and saturated to its type."""

import numpy as np

from ._arguments import numbers_of
from ._devices import CPU
from ._native import Operator, Tensor
from ._types import DTYPES, HostArray

convert_to = Operator("convert_to", plain=True)


def pattern(numbers: HostArray, depth: int) -> bytes:
    """The bytes of a few numbers in a type."""
    return saturated(numbers, depth).tobytes()


def saturated(numbers: HostArray, depth: int) -> HostArray:
    """A few numbers in a type, by `convert_to`'s rule but with no launch."""
    dtype = DTYPES[depth]
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return numbers.astype(dtype)
    limits = np.iinfo(dtype)
    return np.asarray(np.nan_to_num(numbers).round().clip(limits.min, limits.max), dtype)


def from_numbers(value: object, depth: int) -> Tensor:
    """A number or nested sequences of them, on the CPU."""
    return Tensor.borrow(saturated(numbers_of(value, "the value"), depth), "the value").copy(CPU)
