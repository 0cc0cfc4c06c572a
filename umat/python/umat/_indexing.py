"""NumPy's basic indexing, which gives views."""

from operator import index
from types import EllipsisType
from typing import SupportsIndex, TypeAlias

import numpy as np

from ._native import Tensor

_Item: TypeAlias = SupportsIndex | slice | EllipsisType | None
Key: TypeAlias = _Item | tuple[_Item, ...]


def view(tensor: Tensor, key: Key) -> Tensor:
    """The elements that integers, slices, `...` and `None` select."""
    items = key if isinstance(key, tuple) else (key,)
    ellipses = sum(item is Ellipsis for item in items)
    if ellipses > 1:
        raise IndexError("an index can have only one `...`")
    shape = tensor.shape
    spare = len(shape) - (len(items) - ellipses - sum(item is None for item in items))
    if spare < 0:
        raise IndexError(f"there are {len(shape) - spare} indices for {len(shape)} dimensions")
    axis, sizes = 0, list(reversed(shape))
    for item in items:
        if item is None:
            tensor = tensor.insert_axis(axis)
            axis += 1
        elif isinstance(item, EllipsisType):
            del sizes[len(sizes) - spare :]
            axis += spare
        elif isinstance(item, slice):
            span = range(sizes.pop())[item]
            tensor = tensor.slice(axis, span.start if span else 0, len(span), span.step if len(span) > 1 else 1)
            axis += 1
        else:
            tensor = tensor.select(axis, _position(item, len(shape) - len(sizes), sizes.pop()))
    return tensor


def _position(item: SupportsIndex, axis: int, size: int) -> int:
    if isinstance(item, bool | np.bool_) or not hasattr(item, "__index__") or np.ndim(item) > 0:  # type: ignore[arg-type]
        raise IndexError(
            f"a UMat takes integers, slices, `...` and None, got {type(item).__name__}; "
            "a mask can only be assigned to, so for anything else call get() first"
        )
    position = index(item)
    if not -size <= position < size:
        raise IndexError(f"index {position} is outside axis {axis}, which has {size} elements")
    return position % size
