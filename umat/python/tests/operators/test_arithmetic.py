"""The operations that share `add`'s operands."""

from itertools import product

import cv2
import numpy as np
import pytest
from oracle import PLACES, assert_same, calling, check, check_batch, ours, refuses, rejects
from pictures import (
    ALL_TYPES,
    F16,
    F32,
    F64,
    I16,
    I32,
    U8,
    U16,
    depth,
    images,
    mask_for,
    noise,
    photo,
    wide_noise,
)

NAMES = ["subtract", "absdiff", "min", "max", "multiply", "divide"]
#: cv2 rounds a scalar to f16 for f16 arrays.
TYPES = [dtype for dtype in ALL_TYPES if dtype != F16]


def pair(first, second=None, shape=(9, 71)):
    return wide_noise(shape, first, 1), wide_noise(shape, first if second is None else second, 2)


def saturated(values, dtype):
    limits = np.iinfo(dtype)
    return np.clip(np.rint(values), limits.min, limits.max).astype(dtype)


@pytest.mark.parametrize("name", NAMES)
def test_images(name):
    for src in images(ALL_TYPES, (1, 3, 4)):
        # OpenCV takes an array of four elements or fewer for a scalar.
        if src.size > 4:
            check(lambda cv, a, b: getattr(cv, name)(a, b), src, noise(src.shape, src.dtype, 99))


@pytest.mark.parametrize("name", NAMES)
def test_scalars_on_either_side(name):
    for dtype, scalar in product(TYPES, [3, 0.5, 1.1, 100.25, (7, 100, 30, 0), (0.3, 1.5, 2.25)]):
        src = wide_noise((9, 71, 3), dtype)
        src[src == 0] = 1
        scalar = scalar if isinstance(scalar, tuple) else (scalar,) * 3
        if name in ("min", "max"):
            # cv2 would take a tuple for a column.
            scalar = np.float64(scalar[:3])
        check(calling(name, scalar), src)
        check(lambda cv, a, scalar=scalar: getattr(cv, name)(scalar, a), src)


@pytest.mark.parametrize("name", ["add", "absdiff", "multiply", "max", "bitwise_or", "compare", "inRange"])
def test_small_arrays_reach_the_channels_that_they_do_in_cv2(name):
    for shape in [(), (1,), (1, 1), (3,), (3, 1)]:
        numbers = np.arange(100, 100 + np.prod(shape, dtype=int), dtype=U8).reshape(shape)
        later = {"compare": [numbers, cv2.CMP_LT], "inRange": [np.zeros_like(numbers), numbers]}.get(name, [numbers])
        check(calling(name, *later), noise((7, 9, 3)))


def test_scalars_outside_the_type_are_not_saturated_first():
    src = np.uint8([[0, 5, 100, 200, 255]])
    assert_same(ours(lambda cv, a: cv.absdiff(a, -10), src), np.uint8([[10, 15, 110, 210, 255]]))
    check(lambda cv, a: cv.subtract(300, a), src)
    check(lambda cv, a: cv.subtract(a, -10), src)
    check(lambda cv, a: cv.multiply(a, -1, dtype=cv.CV_16S), src)


def test_every_mix_of_types():
    for first, second, result in product(ALL_TYPES, repeat=3):
        check(calling("subtract", dtype=depth(result)), *pair(first, second))


@pytest.mark.parametrize("name", ["multiply", "divide"])
def test_scales_and_result_types(name):
    for dtype, result, scale in product(ALL_TYPES, [None, U8, I16, F32], [1 / 255, -3.7]):
        code = -1 if result is None else depth(result)
        a, b = pair(dtype)
        if dtype != I32 or name == "divide" or result != F32:
            check(calling(name, scale=scale, dtype=code), a, b)


def test_products_are_true(device):
    a, b = pair(U16)
    assert_same(
        ours(lambda cv, a, b: cv.multiply(a, b, dtype=cv.CV_32S), a, b, device=device), saturated(a * 1.0 * b, I32)
    )


def test_division_by_zero(device):
    a, b = np.uint8([[0, 7, 255, 9, 9]]), np.uint8([[0, 0, 0, 2, 6]])
    check(lambda cv, a, b: cv.divide(a, b), a, b, device=device)
    check(lambda cv, a, b: cv.divide(a, b, dtype=cv.CV_32F), a, b, device=device)
    check(lambda cv, a, b: cv.divide(a, b), a.astype(F32), b.astype(F32), device=device)
    check(lambda cv, b: cv.divide(200, b), b, device=device)


def test_i32_saturates(device):
    ends = np.int32([-(2**31), -(2**31) + 1, -2, -1, 0, 1, 2**31 - 2, 2**31 - 1])
    a, b = np.meshgrid(ends, ends)
    for name in ["subtract", "absdiff", "multiply"]:
        check(calling(name), a, b, device=device)


def test_a_number_is_preferred_to_nan(device):
    a, b = np.float32([[np.nan, 1, np.nan, 2, 3]]), np.float32([[5, np.nan, np.nan, 3, 2]])
    assert_same(ours(lambda cv, a, b: cv.min(a, b), a, b, device=device), np.fmin(a, b))


def test_add_weighted():
    for src in images([U8, U16, I16, F32, F64], (1, 3)):
        tolerance = {"f": 1e-6, "d": 1e-15}.get(src.dtype.char, 1)
        if src.size > 4:
            other = noise(src.shape, src.dtype, 99)
            check(lambda cv, a, b: cv.addWeighted(a, 0.7, b, 0.3, -0.5), src, other, tolerance=tolerance)
    # cv2 fuses the whole of rows that fill its vectors.
    check(lambda cv, a, b: cv.addWeighted(a, 1.5, b, -0.4, 10, dtype=cv.CV_32F), *pair(U8, shape=(8, 256)))


@pytest.mark.parametrize("index", range(4))
def test_views_on_devices(device, index):
    a, b = pair([U8, I16, U8, F32][index], shape=(37, 128, 4 - index))
    call = [
        lambda cv, a, b, mask: cv.addWeighted(a, 0.75, b, 0.25, 3),
        lambda cv, a, b, mask: cv.subtract((7, -200, 30), a, b, mask),
        lambda cv, a, b, mask: cv.multiply(a, 1.1),
        lambda cv, a, b, mask: cv.divide(a, b, scale=0.3),
    ][index]
    check(call, a, b, mask_for(a), device=device, place=PLACES[index])


def test_batches(device):
    check_batch(lambda cv, a, b: cv.absdiff(a, b), *pair(U8, shape=(2, 21, 35, 3)), device=device, layout="NCHW")


@pytest.mark.parametrize("where", [None, "cpu"])
def test_arrays_are_stretched_as_in_cv2(where):
    src = photo(3, size=(5, 7))
    for other in [src[:1], src[:, :1], src[..., 0], src[0, :, 0]]:
        check(lambda cv, a, b: cv.multiply(a, b, scale=0.01), src, other, device=where)
        check(lambda cv, a, b: cv.absdiff(b, a), src, other, device=where)


def test_types_that_differ_give_cv2s():
    for name, types in product(["add", "subtract", "absdiff", "max"], ["Bf", "fB", "Bh", "Bb", "fd"]):
        check(calling(name), *pair(*types))


def test_mistakes():
    src = noise((9, 11))
    rejects(lambda cv, a: cv.absdiff(a, a[2:]), src, match="one shape")
    refuses(lambda cv, a: cv.multiply(a, a, scale=np.inf), src, match="scale must be finite")
    rejects(lambda cv, a: cv.addWeighted(a, "1", a, 1, 0), src, match="alpha must be a number")
