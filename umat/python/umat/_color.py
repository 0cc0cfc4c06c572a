"""Colour conversions."""

from ._arguments import check_hint
from ._constants import ALGO_HINT_DEFAULT
from ._error import error
from ._native import Call, Operator
from ._types import Array, Image
from ._umat import UMat

__all__ = ["cvtColor"]

_cvt_color = Operator("cvt_color")


def cvtColor(src: Image, code: int, dst: "Array | None" = None, dstCn: int = 0, hint: int = ALGO_HINT_DEFAULT) -> Image:
    """Converts an image to another colour format, by one of the `COLOR_` codes.

    `dstCn` is 0, or the number of channels that the code gives.
    """
    if hint:
        check_hint("cvtColor", hint)
    if not dstCn or dstCn < 0:
        return _cvt_color(src, dst=dst, code=code)
    call = Call(src, dst)
    result: UMat = _cvt_color(call.input(src), code=code)
    if result.channels != dstCn:
        raise error(f"cvtColor: dstCn must be 0 or {result.channels} for this code, got {dstCn}")
    return call.output(result, dst)
