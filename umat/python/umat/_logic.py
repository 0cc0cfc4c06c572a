"""Bits, comparisons and masks. As in cv2, one number `x` is here the scalar `(x, 0, 0, 0)`."""

from ._native import Operator
from ._operands import Operand, channel_numbers, is_scalar, operands
from ._types import Array, Image, Scalar

__all__ = ["bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "compare", "copyTo", "inRange"]

_and, _or, _xor, _not = (Operator(f"bitwise_{name}") for name in ["and", "or", "xor", "not"])
_compare, _in_range, _copy_to = map(Operator, ["compare", "in_range", "copy_to"])


def bitwise_and(
    src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None, mask: "Array | None" = None
) -> Image:
    """Keeps the bits that both operands have, where `mask` is not zero. A scalar is saturated to the array's type."""
    first, second, numbers = operands(src1, src2, spreads=False)
    return _and(first, second, mask, dst=dst, scalar=numbers)


def bitwise_or(src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None, mask: "Array | None" = None) -> Image:
    """Sets the bits that either operand has. The arguments are those of `bitwise_and`."""
    first, second, numbers = operands(src1, src2, spreads=False)
    return _or(first, second, mask, dst=dst, scalar=numbers)


def bitwise_xor(
    src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None, mask: "Array | None" = None
) -> Image:
    """Sets the bits in which the operands differ. The arguments are those of `bitwise_and`."""
    first, second, numbers = operands(src1, src2, spreads=False)
    return _xor(first, second, mask, dst=dst, scalar=numbers)


def bitwise_not(src: Image, dst: "Array | None" = None, mask: "Array | None" = None) -> Image:
    """Inverts every bit, where `mask` is not zero."""
    return _not(src, mask, dst=dst)


def compare(src1: "Image | Scalar", src2: Operand, cmpop: int, dst: "Array | None" = None) -> Image:
    """Gives 255 for each element where one of the `CMP_` comparisons holds, and 0 elsewhere."""
    first, second, numbers = operands(src1, src2, spreads=False)
    return _compare(first, second, dst=dst, scalar=numbers, comparison=cmpop)


def inRange(src: Image, lowerb: Operand, upperb: Operand, dst: "Array | None" = None) -> Image:
    """Gives 255 for each pixel whose channels all lie within their bounds, and 0 elsewhere.

    The bounds are both scalars, or both arrays like `src`.
    """
    lower = channel_numbers(lowerb, "lowerb", False) if is_scalar(lowerb, src) else None
    upper = channel_numbers(upperb, "upperb", False) if is_scalar(upperb, src) else None
    arrays = (lowerb if lower is None else None, upperb if upper is None else None)
    return _in_range(src, *arrays, dst=dst, lower=lower, upper=upper)


def copyTo(src: Image, mask: "Array | None", dst: "Array | None" = None) -> Image:
    """Copies the elements where `mask` is not zero. The others keep their values in `dst`, or are zero."""
    return _copy_to(src, mask, dst=dst)
