"""`UMat.astype`. cv2 has no `convertTo`, but `normalize` calls it, with a factor and a shift that follow from the range."""

from itertools import product

import cv2
import numpy as np
import pytest
from oracle import PLACES, assert_same, ours
from pictures import ALL_TYPES, F16, F32, F64, I8, I16, I32, PIXEL_TYPES, U8, U16, depth, images, noise, wide_noise

RANGES = {U8: (-20, 300), U16: (-500, 70000), F32: (-1, 1)}


def check_scaled(src, dtype, low, high, device="cpu", **where):
    least, most = float(src.min()), float(src.max())
    narrow = (lambda number: float(np.float32(number))) if dtype == F32 else float
    alpha = narrow((high - low) * (1 / (most - least)) if most > least else 0)
    beta = narrow(narrow(low) - narrow(least * alpha))
    got = ours(lambda cv, a: a.astype(dtype, alpha=alpha, beta=beta), src, device=device, **where)
    assert_same(got, cv2.normalize(src, None, low, high, cv2.NORM_MINMAX, depth(dtype)))


def check_unscaled(src, dtype, device="cpu"):
    got = ours(lambda cv, a: a.astype(dtype), src, device=device)
    assert_same(got, cv2.add(src, np.zeros_like(src), dtype=depth(dtype)))


def test_images():
    for src, dtype in product(images(), PIXEL_TYPES):
        check_scaled(src, dtype, *RANGES[dtype])


def test_every_pair_of_types():
    for first, dtype in product(ALL_TYPES, repeat=2):
        check_scaled(wide_noise((8, 128), first), dtype, -300, 40000)
        check_unscaled(wide_noise((8, 128), first), dtype)


@pytest.mark.parametrize("index", range(4))
def test_views_on_devices(device, index):
    src, dtype = noise((37, 131, 3), PIXEL_TYPES[index % 3]), PIXEL_TYPES[(index + 2) % 3]
    check_scaled(src, dtype, *RANGES[dtype], device=device, place=PLACES[index])


def test_other_types_on_devices(accelerator):
    for first, dtype in [(I8, F16), (F16, I16), (I32, I32), (F64, F32), (I16, F64)]:
        check_scaled(wide_noise((8, 128), first), dtype, -300, 40000, accelerator)
    for first, dtype in [(F32, F16), (F64, I8), (I32, U16), (I32, F32)]:
        check_unscaled(wide_noise((8, 128), first), dtype, accelerator)


@pytest.mark.parametrize("dtype", [U8, I16, I32], ids=str)
def test_nan_becomes_zero_and_infinities_saturate(device, dtype):
    """Here umat differs from OpenCV on purpose."""
    src = np.tile(np.float32([np.nan, np.inf, -np.inf, 3e9, -3e9, 0.5, 1.5, -2.5]), 17)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    expected = np.tile(np.array([0, high, low, high, low, 0, 2, max(low, -2)], dtype), 17)
    assert_same(ours(lambda cv, a: a.astype(dtype), src, device=device), expected)
