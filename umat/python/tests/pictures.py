"""Inputs for tests: seeded noise, and photographs from scikit-image."""

from functools import cache

import numpy as np
import skimage.data

U8, I8, U16, I16, I32, F32, F64, F16 = ALL_TYPES = [
    np.dtype(name) for name in ["u1", "i1", "u2", "i2", "i4", "f4", "f8", "f2"]
]
#: The types in which most of OpenCV's image functions work.
PIXEL_TYPES = [U8, U16, F32]
#: Sizes that fill whole vectors, that leave a rest, and that are smaller than any kernel.
SIZES = [(48, 64), (37, 131), (1, 1), (1, 19), (23, 1), (2, 3)]


def depth(dtype):
    """OpenCV's depth code."""
    return ALL_TYPES.index(np.dtype(dtype))


def image_shape(size, channels):
    return (*size, channels) if channels > 1 else tuple(size)


def noise(shape, dtype=U8, seed=0):
    """Integers over their whole range, or floats in 0..1. `seed` may be a generator."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return rng.random(shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def wide_noise(shape, dtype, seed=0):
    """Values of every magnitude and both signs, with halves and the limits of each integer type among them."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    scale = rng.choice([-1.0, 1.0], shape) * 2.0 ** rng.integers(0, 15 if dtype == F16 else 30, shape, endpoint=True)
    forms = [
        scale + rng.integers(-3, 4, shape) / 2,
        np.floor(scale * rng.random(shape)) + 0.5,
        scale * rng.random(shape),
    ]
    values = np.choose(rng.integers(0, 3, shape), forms)
    return (values if dtype.kind == "f" else values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)).astype(dtype)


def mask_for(image, seed=0):
    """A u8 mask of the image's size. About half of it is zero, and the rest has any other value."""
    values = noise(image.shape[:2], U8, seed)
    return values * (values & 1)


@cache
def photo(channels=3, dtype=U8, size=None):
    """A read-only photograph of 300x451 in BGR order, or of 512x512 in gray; or its middle part of this size."""
    image = skimage.data.camera() if channels == 1 else skimage.data.chelsea()[..., [2, 1, 0, 1][:channels]]
    if size:
        top, left = ((whole - part) // 2 for whole, part in zip(image.shape, size, strict=False))
        image = image[top : top + size[0], left : left + size[1]]
    dtype = np.dtype(dtype)
    image = np.ascontiguousarray(image / 255 * (1 if dtype.kind == "f" else np.iinfo(dtype).max))
    image = (image if dtype.kind == "f" else image.round()).astype(dtype)
    image.flags.writeable = False
    return image


def images(dtypes=PIXEL_TYPES, channels=(1, 2, 3, 4)):
    """For each type and number of channels: a part of a photograph, noise in two sizes, and noise in one tiny size."""
    for index, (dtype, count) in enumerate((dtype, count) for dtype in dtypes for count in channels):
        yield photo(count, dtype, (120, 163))
        for size in [*SIZES[:2], SIZES[2 + index % 4]]:
            yield noise(image_shape(size, count), dtype, index)
