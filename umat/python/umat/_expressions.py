"""A UMat's arithmetic, logic and comparisons. Shapes broadcast as in NumPy, and integers saturate as in OpenCV."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._constants import CMP_EQ, CMP_GE, CMP_GT, CMP_LE, CMP_LT, CMP_NE
from ._native import Operator, Tensor, are_alike
from ._types import DTYPES, Array, Scalar

if TYPE_CHECKING:
    from ._umat import UMat

    _Method = Callable[["Expressions", Array | Scalar], UMat]

_NUMBERS = (int, float, np.number, np.bool_)
_absdiff, _bitwise_not, _compare, _pow = (
    Operator(name, plain=True) for name in ("absdiff", "bitwise_not", "compare", "pow")
)


def _operands(this: Tensor, other: object) -> tuple[Tensor, Tensor | None, object] | None:
    """Two tensors of one shape, or one and a scalar. None if `other` is of no kind that we know."""
    if isinstance(other, _NUMBERS):
        return this, None, other
    if isinstance(other, tuple | list):
        other = np.array(other)
        if "C" in this.layout and other.shape == (this.shape[this.layout.index("C")],) and other.size <= 4:
            return this, None, other
    if isinstance(other, Expressions):
        that = other._tensor
    elif not isinstance(other, np.ndarray):
        return None
    elif other.ndim == 0:
        return this, None, other
    else:
        # An array says nothing of what its axes mean.
        that = Tensor.borrow(other, "the operand").with_layout("plain").copy(this.device)
    if this.shape == that.shape:
        return this, that, None
    shape = np.broadcast_shapes(this.shape, that.shape)
    if that.shape == shape and isinstance(other, Expressions):
        return this.broadcast(shape).with_layout("plain"), that, None
    return this.broadcast(shape), that.broadcast(shape).with_layout("plain"), None


def _binary(name: str, *, may_convert: bool = True) -> tuple[_Method, _Method, _Method]:
    """An operation's three methods: plain, reflected and in place."""
    operator = Operator(name, plain=True)

    def apply(self: Expressions, other: object, *, is_reflected: bool = False, dst: Expressions | None = None) -> Any:
        if not is_reflected and are_alike(self, other):
            return operator(self, other, dst=dst)
        operands = _operands(self._tensor, other)
        if operands is None:
            return NotImplemented
        this, that, scalar = operands
        inputs = (that, this) if is_reflected else (this, that)
        if may_convert and that is not None and that.depth != this.depth:
            dtype = this.depth if dst is not None else np.promote_types(DTYPES[this.depth], DTYPES[that.depth])
            return operator(*inputs, dst=dst, dtype=dtype)
        return operator(*inputs, dst=dst, scalar=scalar)

    def reflected(self: Expressions, other: object) -> Any:
        return apply(self, other, is_reflected=True)

    def in_place(self: Expressions, other: object) -> Any:
        return apply(self, other, dst=self)

    return apply, reflected, in_place


def _comparison(code: int) -> _Method:
    def compare(self: Expressions, other: object) -> Any:
        operands = _operands(self._tensor, other)
        return NotImplemented if operands is None else _compare(*operands[:2], scalar=operands[2], comparison=code)

    return compare


class Expressions:
    """The part of `UMat` that is Python's operators."""

    __slots__ = ("_tensor",)
    _tensor: Tensor

    # With this, `array + umat` is ours to compute too.
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    __add__, __radd__, __iadd__ = _binary("add")
    __sub__, __rsub__, __isub__ = _binary("subtract")
    __mul__, __rmul__, __imul__ = _binary("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _binary("divide")
    __and__, __rand__, __iand__ = _binary("bitwise_and", may_convert=False)
    __or__, __ror__, __ior__ = _binary("bitwise_or", may_convert=False)
    __xor__, __rxor__, __ixor__ = _binary("bitwise_xor", may_convert=False)

    __eq__ = _comparison(CMP_EQ)  # type: ignore[assignment]
    __ne__ = _comparison(CMP_NE)  # type: ignore[assignment]
    __lt__ = _comparison(CMP_LT)
    __le__ = _comparison(CMP_LE)
    __gt__ = _comparison(CMP_GT)
    __ge__ = _comparison(CMP_GE)

    def __pow__(self, power: float) -> UMat:
        return _pow(self, power=power) if isinstance(power, _NUMBERS) else NotImplemented

    def __ipow__(self, power: float) -> UMat:
        return _pow(self, dst=self, power=power) if isinstance(power, _NUMBERS) else NotImplemented

    def __neg__(self) -> UMat:
        return self * -1

    def __pos__(self) -> UMat:
        return self * 1

    def __abs__(self) -> UMat:
        return _absdiff(self, scalar=0)

    def __invert__(self) -> UMat:
        return _bitwise_not(self)
