"""Element-by-element arithmetic on two operands.

Either may be a scalar, and arrays are stretched to one shape as in cv2. Integer results are rounded and saturated.
"""

from ._native import Operator
from ._operands import Operand, common_type, first_type, operands
from ._types import Array, Image, Scalar

__all__ = ["absdiff", "add", "addWeighted", "divide", "max", "min", "multiply", "subtract"]

_add, _subtract, _absdiff, _min, _max = map(Operator, ["add", "subtract", "absdiff", "min", "max"])
_multiply, _divide, _add_weighted = map(Operator, ["multiply", "divide", "add_weighted"])


def add(
    src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None, mask: "Array | None" = None, dtype: int = -1
) -> Image:
    """Adds two arrays, or an array and a scalar. Integers saturate.

    Only the elements where `mask` is not zero are written. `dtype` is the result's depth: by default, the first array's.
    """
    first, second, scalar = operands(src1, src2)
    return _add(first, second, mask, dst=dst, scalar=scalar, dtype=_depth(dtype, first, second))


def subtract(
    src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None, mask: "Array | None" = None, dtype: int = -1
) -> Image:
    """Subtracts `src2` from `src1`. The arguments are those of `add`."""
    first, second, scalar = operands(src1, src2)
    return _subtract(first, second, mask, dst=dst, scalar=scalar, dtype=_depth(dtype, first, second))


def multiply(
    src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None, scale: float = 1, dtype: int = -1
) -> Image:
    """Gives `scale * src1 * src2` for each element. Integers are rounded and saturate."""
    first, second, scalar = operands(src1, src2)
    return _multiply(first, second, dst=dst, scalar=scalar, scale=scale, dtype=_depth(dtype, first, second))


def divide(
    src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None, scale: float = 1, dtype: int = -1
) -> Image:
    """Gives `src1 * scale / src2` for each element. Integers are rounded and saturate, and give 0 for a divisor of 0."""
    first, second, scalar = operands(src1, src2)
    return _divide(first, second, dst=dst, scalar=scalar, scale=scale, dtype=_depth(dtype, first, second))


def addWeighted(
    src1: Image, alpha: float, src2: Operand, beta: float, gamma: float, dst: "Array | None" = None, dtype: int = -1
) -> Image:
    """Gives `src1 * alpha + src2 * beta + gamma` for each element. Integers are rounded and saturate."""
    first, second, scalar = operands(src1, src2)
    depth = _depth(dtype, first, second)
    return _add_weighted(first, second, dst=dst, scalar=scalar, alpha=alpha, beta=beta, gamma=gamma, dtype=depth)


def absdiff(src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None) -> Image:
    """Gives the absolute difference of two arrays, or of an array and a scalar. Integers saturate."""
    first, second, scalar = operands(src1, src2)
    return _absdiff(first, second, dst=dst, scalar=scalar, dtype=common_type(first, second))


def min(src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None) -> Image:
    """Gives the lesser of each two elements. As in cv2, one number `x` is the scalar `(x, 0, 0, 0)`."""
    first, second, scalar = operands(src1, src2, spreads=False)
    return _min(first, second, dst=dst, scalar=scalar, dtype=common_type(first, second))


def max(src1: "Image | Scalar", src2: Operand, dst: "Array | None" = None) -> Image:
    """Gives the greater of each two elements. As in cv2, one number `x` is the scalar `(x, 0, 0, 0)`."""
    first, second, scalar = operands(src1, src2, spreads=False)
    return _max(first, second, dst=dst, scalar=scalar, dtype=common_type(first, second))


def _depth(dtype: object, first: object, second: object) -> object:
    return first_type(first, second) if dtype is None or dtype == -1 else dtype
