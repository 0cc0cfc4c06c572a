"""Filters."""

from ._arguments import BORDER_KIND, check_hint
from ._constants import ALGO_HINT_DEFAULT, BORDER_DEFAULT
from ._native import Operator
from ._types import Array, Image, Size

__all__ = ["GaussianBlur"]

_gaussian_blur = Operator("gaussian_blur")


def GaussianBlur(
    src: Image,
    ksize: Size | None,
    sigmaX: float,
    dst: "Array | None" = None,
    sigmaY: float = 0,
    borderType: int = BORDER_DEFAULT,
    hint: int = ALGO_HINT_DEFAULT,
) -> Image:
    """Blurs an image with a Gaussian kernel.

    Each side of `ksize` is odd, or is 0 to follow from sigma. A `sigmaX` of 0 follows from `ksize`, and a `sigmaY` of 0
    takes `sigmaX`.
    """
    if hint:
        check_hint("GaussianBlur", hint)
    return _gaussian_blur(src, dst=dst, ksize=ksize, sigma=sigmaX, sigma_y=sigmaY, border=borderType & BORDER_KIND)
