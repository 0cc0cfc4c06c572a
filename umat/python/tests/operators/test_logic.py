"""Bits, comparisons and masks."""

from itertools import product

import numpy as np
import pytest
from oracle import PLACES, assert_same, calling, check, check_batch, ours, refuses, rejects, theirs
from pictures import ALL_TYPES, F16, F32, F64, I8, I16, I32, U8, images, mask_for, noise, photo, wide_noise

import umat

COMPARISONS = [np.equal, np.greater, np.greater_equal, np.less, np.less_equal, np.not_equal]


def scalar_for(image):
    """cv2 would take a tuple for a column."""
    return np.array([1.5, -3, 300, 9][: image.shape[2]]) if image.size > image.shape[0] * image.shape[1] else 1.5


def check_bits(call, *arrays, **where):
    """Logic on floats makes NaNs, whose bits must agree too."""
    expected = theirs(call, *arrays)
    got = ours(call, *arrays, **where)
    assert (got.dtype, got.shape, got.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


@pytest.mark.parametrize("name", ["bitwise_and", "bitwise_or", "bitwise_xor"])
def test_bits(name):
    for dtype, shape in product(ALL_TYPES, [(9, 71), (5, 13, 3), (7, 5, 4)]):
        a, b = wide_noise(shape, dtype, 1), wide_noise(shape, dtype, 2)
        check_bits(lambda cv, a, b: getattr(cv, name)(a, b), a, b)
        check_bits(lambda cv, a, b, mask: getattr(cv, name)(a, b, mask=mask), a, b, mask_for(a))
        check_bits(lambda cv, a: getattr(cv, name)(a, 77), a)
        check_bits(lambda cv, a: getattr(cv, name)(a, scalar_for(a)), a)
        check_bits(lambda cv, a, b, mask: cv.bitwise_not(a, b, mask), a, b, mask_for(a))


@pytest.mark.parametrize("index", range(4))
def test_bits_on_devices(device, index):
    a, b = (wide_noise((37, 131, 4 - index), [I8, F16, F64, F32][index], seed) for seed in (1, 2))
    scalar = scalar_for(a)

    def call(cv, a, b, mask):
        return cv.bitwise_xor(a, scalar, b, mask)

    check_bits(call, a, b, mask_for(a), device=device, place=PLACES[index])


def test_an_unaligned_view_and_itself(device):
    view = umat.UMat(noise((8, 24)), device)[:, 1:17]
    assert_same(umat.bitwise_and(view, view), noise((8, 24))[:, 1:17])


def test_comparisons():
    for src, code in product(images(ALL_TYPES, (1, 3)), range(6)):
        other = np.where(noise(src.shape) < 80, src, noise(src.shape, src.dtype, 99))
        if src.size > 4:
            check(calling("compare", code), src, other)


@pytest.mark.parametrize("dtype", [U8, I8, I16, I32, F64], ids=str)
def test_comparisons_with_scalars_are_exact(dtype):
    src = np.concatenate([np.arange(-3, 9), [100, 127, 16777217]]).astype(dtype)[None]
    scalars = [4, 4.5, 4.0000001, -0.5, -1, 255.5, 16777217, 16777216.5, 1e30, -np.inf, np.nan]
    for (code, holds), scalar in product(enumerate(COMPARISONS), scalars):
        wide = src.astype(F64)
        assert_same(ours(calling("compare", scalar, code), src), holds(wide, scalar) * np.uint8(255))
        assert_same(
            ours(lambda cv, a, scalar=scalar, code=code: cv.compare(scalar, a, code), src),
            holds(scalar, wide) * np.uint8(255),
        )


def test_comparisons_on_devices(device):
    floats = np.float32([[0.1, 0.2, np.nan, -np.inf, 0.1, 0]])
    check(lambda cv, a: cv.compare(a, 0.1, cv.CMP_NE), floats, device=device)
    check(lambda cv, a: cv.compare(a, 127.5, cv.CMP_LE), photo(1), device=device, place=PLACES[1])


def test_in_range():
    for src in images([dtype for dtype in ALL_TYPES if dtype != F16]):
        top = 1 if src.dtype.kind == "f" else np.iinfo(src.dtype).max
        channels = np.atleast_3d(src).shape[2]
        lower, upper = (tuple(top * part for part in parts) for parts in [(0.1, -0.2, 0.2, 0), (0.7, 0.9, 1, 0.8)])
        if src.size > 4:
            check(calling("inRange", lower[:channels], upper[:channels]), src)
            check(lambda cv, a, b: cv.inRange(a, np.minimum(a, b), b), src, noise(src.shape, src.dtype, 99))


def test_in_range_rounds_bounds_and_does_not_clamp_them(device):
    src = np.arange(256, dtype=U8).reshape(16, 16)
    for lower, upper in [(256, 300), (-5, -0.4), (-5, -1), (1.4, 4.5), (200, 100), (-1e9, 1e9)]:
        check(calling("inRange", lower, upper), src, device=device)


def test_in_range_on_devices(device):

    def call(cv, a):
        return cv.inRange(a, np.array([20, 50, 70]), np.array([130, 255, 180]))

    check(call, photo(), device=device, place=PLACES[1])
    check_batch(call, noise((2, 21, 35, 3)), device=device, layout="NCHW")
    check(lambda cv, a: cv.inRange(a, 0, 1), np.float32([[0, 1, np.nan, 1.1, 0.5]]), device=device)


def test_copy_to():
    for src in images(ALL_TYPES, (1, 3, 4)):
        check(lambda cv, a, mask: cv.copyTo(a, mask), src, mask_for(src))
        check(lambda cv, a, mask, b: cv.copyTo(a, mask, b), src, mask_for(src), noise(src.shape, src.dtype, 99))
    check(lambda cv, a, mask: cv.copyTo(a, mask), noise((9, 11, 3)), noise((9, 11, 3), seed=1) & 1)
    check(lambda cv, a: cv.copyTo(a, None), noise((9, 11, 7)))


def test_masked_writes_on_devices(device):
    src = photo()
    check(lambda cv, a, mask, b: cv.copyTo(a, mask, b), src, mask_for(src), src[::-1], device=device, place=PLACES[1])
    target, mask = umat.UMat(src, device), umat.UMat(mask_for(src), device)
    with umat.strict():
        umat.run("set_to", mask, dst=target, value=(1.5, 300, -4), shape=src.shape, layout="hwc")
    assert_same(target, np.where(mask_for(src)[..., None] != 0, np.uint8([2, 255, 0]), src))


def test_mistakes():
    src = noise((9, 11, 3))
    refuses(lambda cv, a: cv.bitwise_and(a, a.astype(F32)), src, match="u8 and f32, but must have one type")
    rejects(lambda cv, a: cv.compare(a, a, 9), src, match="comparison must be one of")
    rejects(lambda cv, a: cv.inRange(a, a, (1, 2, 3)), src, match="two tensors or two scalars")
    rejects(lambda cv, a: cv.inRange(a, a[1:], a[1:]), src, match="one shape")
    rejects(lambda cv, a: cv.copyTo(a, a[1:, :, 0]), src, match="mask must have")
    rejects(lambda cv, a: cv.bitwise_not(a, mask=a[..., 0].astype(F32)), src, match="mask must be u8")
