"""Resizing and warping."""

from ._constants import INTER_LINEAR
from ._native import Operator
from ._types import Array, Image, Size

__all__ = ["resize"]

_resize = Operator("resize")


def resize(
    src: Image,
    dsize: Size | None,
    dst: "Array | None" = None,
    fx: float = 0,
    fy: float = 0,
    interpolation: int = INTER_LINEAR,
) -> Image:
    """Resizes an image to `dsize`, a width and a height; or if that is None or (0, 0), by the factors `fx` and `fy`."""
    return _resize(src, dst=dst, size=dsize, fx=fx, fy=fy, interpolation=interpolation)
