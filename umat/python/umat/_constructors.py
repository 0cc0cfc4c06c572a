"""The forms of `UMat(...)`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _elements, _indexing
from ._arguments import scalar
from ._constants import USAGE_ALLOCATE_SHARED_MEMORY, USAGE_DEFAULT
from ._devices import CPU, resolve
from ._error import error
from ._native import Tensor
from ._types import Scalar, Size

#: What `UMat()` holds. As an argument it stands for no array.
NOTHING = Tensor.zeros(CPU, 0, (0, 0))
#: OpenCV's `Range::all()`.
_WHOLE_RANGE = (-(2**31), 2**31 - 1)


def without_array(device: str | None, *arguments: Any, **named: Any) -> Tensor:
    """cv2's forms that make a matrix from its size and type, or make nothing."""
    if "size" in named or (arguments and isinstance(arguments[0], Sequence)):
        return _of_size(device, *arguments, **named)
    if len(arguments) + len(named) > 1:
        return _of_sides(device, *arguments, **named)
    _check_usage(*arguments, **named)
    return NOTHING


def _check_usage(usageFlags: int = USAGE_DEFAULT) -> None:
    """The flags advise where to allocate, which in umat the device decides."""
    if not isinstance(usageFlags, int) or not 0 <= usageFlags < 2 * USAGE_ALLOCATE_SHARED_MEMORY:
        raise error(f"UMat: expected an array, a size and a type, or USAGE flags; got {usageFlags!r}")


def _of_size(device: str | None, size: Size, *arguments: Any, **named: Any) -> Tensor:
    if len(size) != 2:
        raise error(f"UMat: size must be a width and a height, got {size!r:.80}")
    return _of_sides(device, size[1], size[0], *arguments, **named)


def _of_sides(device: str | None, rows: int, cols: int, type: int, *rest: Any, **named: Any) -> Tensor:
    # As in cv2, one integer after the type is flags, not a value.
    if len(rest) == 1 and isinstance(rest[0], int) and not named:
        return _filled(device, rows, cols, type, usageFlags=rest[0])
    return _filled(device, rows, cols, type, *rest, **named)


def _filled(
    device: str | None, rows: int, cols: int, type: int, s: Scalar | None = None, usageFlags: int = USAGE_DEFAULT
) -> Tensor:
    _check_usage(usageFlags)
    if min(rows, cols, type) < 0:
        raise error(f"UMat: rows, cols and type must not be negative, got {rows}, {cols} and {type}")
    more_channels, depth = divmod(type, 32)
    tensor = Tensor.zeros(resolve(device), depth, (rows, cols, more_channels + 1) if more_channels else (rows, cols))
    if s is not None:
        if more_channels > 3:
            raise error(f"UMat: a scalar fills at most 4 channels, got {more_channels + 1}")
        tensor.fill(_elements.saturated(np.array(scalar(s, "s")[: more_channels + 1]), depth).tobytes())
    return tensor


def region(
    tensor: Tensor,
    rowRange: Any = None,
    colRange: Sequence[int] | None = None,
    *,
    roi: Sequence[int] | None = None,
    ranges: Sequence[Sequence[int]] | None = None,
) -> Tensor:
    """cv2's forms that take a part of a matrix: two ranges, a rectangle, or a list of ranges."""
    if sum(form is not None for form in (rowRange, roi, ranges)) != 1 or (colRange is not None and rowRange is None):
        raise error("UMat: give rowRange and perhaps colRange, or roi, or ranges")
    if rowRange is not None and colRange is None and np.shape(rowRange) != (2,):
        roi, ranges = (rowRange, None) if np.ndim(rowRange) == 1 else (None, rowRange)
    elif rowRange is not None:
        ranges = [rowRange, _WHOLE_RANGE if colRange is None else colRange]
    if ranges is None:
        if roi is None or len(roi) != 4:
            raise error(f"UMat: roi must be x, y, width and height, got {roi!r:.80}")
        x, y, width, height = roi
        ranges = [(y, y + height), (x, x + width)]
    # A batch or planes come before the rows, and are kept whole.
    first = max(tensor.layout.find("H"), 0) if len(ranges) == 2 else 0
    sizes = tensor.shape[first : first + len(ranges)]
    spans = [(0, size) if tuple(span) == _WHOLE_RANGE else span for span, size in zip(ranges, sizes, strict=False)]
    if len(spans) < len(ranges) or not all(0 <= a <= b <= size for (a, b), size in zip(spans, sizes, strict=True)):
        raise error(f"UMat: the ranges {list(ranges)} reach outside shape {tensor.shape}")
    return _indexing.view(tensor, (*[slice(None)] * first, *(slice(*span) for span in spans)))
