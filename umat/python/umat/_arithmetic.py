"""Element-by-element arithmetic."""

from ._native import Operator
from ._operands import operands
from ._types import Array, Image, Scalar

__all__ = ["add"]

_add = Operator("add")


def add(
    src1: "Image | Scalar",
    src2: "Array | Scalar",
    dst: "Array | None" = None,
    mask: "Array | None" = None,
    dtype: int = -1,
) -> Image:
    """Adds two arrays, or an array and a scalar. Integers saturate.

    Only the elements where `mask` is not zero are written. `dtype` is the result's depth, and is needed if the operands'
    types differ.
    """
    first, second, scalar = operands(src1, src2)
    return _add(first, second, mask, dst=dst, scalar=scalar, dtype=dtype)
