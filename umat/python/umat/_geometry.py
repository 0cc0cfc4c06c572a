"""Resizing and warping."""

from ._arguments import BORDER_KIND, check_hint, scalar
from ._constants import (
    ALGO_HINT_DEFAULT,
    BORDER_CONSTANT,
    BORDER_DEFAULT,
    BORDER_TRANSPARENT,
    INTER_LINEAR,
    INTER_MAX,
    WARP_INVERSE_MAP,
    WARP_RELATIVE_MAP,
)
from ._error import error
from ._native import Operator
from ._transforms import matrix_of
from ._types import Array, Image, Scalar, Size

__all__ = ["pyrDown", "pyrUp", "remap", "resize", "warpAffine", "warpPerspective"]

_resize = Operator("resize")
_warp_affine = Operator("warp_affine")
_warp_perspective = Operator("warp_perspective")
_remap = Operator("remap")
_pyr_down = Operator("pyr_down")
_pyr_up = Operator("pyr_up")


def resize(
    src: Image,
    dsize: Size | None,
    dst: "Array | None" = None,
    fx: float = 0,
    fy: float = 0,
    interpolation: int = INTER_LINEAR,
    *,
    antialias: bool = False,
) -> Image:
    """Resizes an image to `dsize`, a width and a height; or if that is None or (0, 0), by the factors `fx` and `fy`.

    With `antialias`, INTER_LINEAR and INTER_CUBIC give the pixels of Pillow's BILINEAR and BICUBIC.
    """
    return _resize(src, dst=dst, size=dsize, fx=fx, fy=fy, interpolation=interpolation, antialias=antialias)


def warpAffine(
    src: Image,
    M: Array,
    dsize: Size | None,
    dst: "Array | None" = None,
    flags: int = INTER_LINEAR,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Scalar | None = None,
    hint: int = ALGO_HINT_DEFAULT,
) -> Image:
    """Warps an image by a 2x3 matrix. `flags` is INTER_NEAREST, _LINEAR or _CUBIC, perhaps with WARP_INVERSE_MAP."""
    return _warp_affine(
        src,
        matrix=matrix_of(M, "warpAffine: M", (2, 3)),
        size=dsize,
        **_sampling("warpAffine", dst, flags, borderMode, borderValue, hint),
        inverse=bool(flags & WARP_INVERSE_MAP),
    )


def warpPerspective(
    src: Image,
    M: Array,
    dsize: Size | None,
    dst: "Array | None" = None,
    flags: int = INTER_LINEAR,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Scalar | None = None,
    hint: int = ALGO_HINT_DEFAULT,
) -> Image:
    """Warps an image by a 3x3 matrix. The other arguments are those of `warpAffine`."""
    return _warp_perspective(
        src,
        matrix=matrix_of(M, "warpPerspective: M", (3, 3)),
        size=dsize,
        **_sampling("warpPerspective", dst, flags, borderMode, borderValue, hint),
        inverse=bool(flags & WARP_INVERSE_MAP),
    )


def remap(
    src: Image,
    map1: Array,
    map2: "Array | None",
    interpolation: int,
    dst: "Array | None" = None,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Scalar | None = None,
    hint: int = ALGO_HINT_DEFAULT,
) -> Image:
    """Samples an image at the coordinates that the maps hold, in floats or in cv2's fixed point.

    Maps that are NumPy arrays are uploaded on every call, so make UMats of those that serve many frames.
    """
    return _remap(
        src,
        map1,
        None if getattr(map2, "size", None) == 0 else map2,
        **_sampling("remap", dst, interpolation, borderMode, borderValue, hint),
        relative=bool(interpolation & WARP_RELATIVE_MAP),
    )


def _sampling(
    function: str, dst: "Array | None", flags: int, border: int, value: Scalar | None, hint: int
) -> dict[str, object]:
    """The arguments that the warps share."""
    check_hint(function, hint)
    if not (hasattr(flags, "__index__") and hasattr(border, "__index__")):
        raise error(f"{function}: the interpolation and borderMode must be integers, got {flags!r} and {border!r}")
    is_transparent = border & BORDER_KIND == BORDER_TRANSPARENT
    return {
        "dst": dst,
        "background": dst if is_transparent else None,
        "interpolation": flags & INTER_MAX,
        "border": BORDER_CONSTANT if is_transparent else border & BORDER_KIND,
        "border_value": None if value is None or is_transparent else scalar(value, f"{function}: borderValue"),
    }


def pyrDown(
    src: Image, dst: "Array | None" = None, dstsize: Size | None = None, borderType: int = BORDER_DEFAULT
) -> Image:
    """Blurs an image and halves it, rounding its size up unless `dstsize` is given."""
    return _pyr_down(src, dst=dst, size=dstsize, border=borderType & BORDER_KIND)


def pyrUp(
    src: Image, dst: "Array | None" = None, dstsize: Size | None = None, borderType: int = BORDER_DEFAULT
) -> Image:
    """Doubles an image and blurs it. `dstsize` may be a pixel more or less than twice its size."""
    if borderType != BORDER_DEFAULT:
        raise error(f"pyrUp: borderType must be BORDER_DEFAULT, got {borderType!r}")
    return _pyr_up(src, dst=dst, size=dstsize)
