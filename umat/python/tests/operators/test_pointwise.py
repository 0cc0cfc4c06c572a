"""Functions of each element."""

from itertools import product

import numpy as np
import pytest
from oracle import PLACES, assert_same, calling, check, check_batch, cropped, ours, refuses, rejects, theirs
from pictures import ALL_TYPES, F32, F64, I8, I16, I32, U8, U16, images, mask_for, noise, photo, wide_noise

import umat

SPECIAL = [0, -0.0, 1, -2, np.nan, np.inf, -np.inf]


def ulps(got, exact):
    return (np.abs(got - exact) / np.spacing(np.abs(exact).astype(got.dtype))).max()


@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_exp_and_log_are_within_two_ulps(device, dtype, rng):
    reach = np.log(np.finfo(dtype).max) - 2
    x = (rng.uniform(-1, 1, (64, 512)) ** 5 * reach).astype(dtype)
    powers = ours(lambda cv, a: cv.exp(a), x, device=device)
    assert ulps(powers, np.exp(x.astype(np.longdouble))) <= 2
    powers[powers == 1] = np.finfo(dtype).smallest_subnormal * 3
    assert ulps(ours(lambda cv, a: cv.log(a), powers, device=device), np.log(powers.astype(np.longdouble))) <= 2
    for name in ["exp", "log"]:
        check(calling(name), np.array([[*SPECIAL, 1e4, -1e4]], dtype), tolerance=1e-6, device=device)


def test_against_cv2():
    for src in images([F32, F64], (1, 3)):
        tolerance = 8 * np.finfo(src.dtype).eps
        check(lambda cv, a: cv.sqrt(a), src)
        check(lambda cv, a: cv.exp(a), src, tolerance=tolerance)
        check(lambda cv, a: cv.log(a), src + 0.01, tolerance=tolerance)
        check(lambda cv, a, b: cv.magnitude(a, b), src, noise(src.shape, src.dtype, 99), tolerance=tolerance / 8)
        for power in [0, 1, 2, 3, 7, 0.5, 2.2, 1 / 2.2]:
            check(calling("pow", power), src, tolerance=tolerance)
        for power in [-1, -2, -0.5, -1.3]:
            check(calling("pow", power), src + 1, tolerance=tolerance)


def test_powers_of_integers():
    for dtype, power in product([U8, I8, U16, I16, I32], [0, 1, 2, 3, 5, -2]):
        check(calling("pow", power), np.arange(-60, 61).astype(dtype)[None])
    for dtype, power in product([U8, U16], [0.5, 0.8, 1.1]):
        check(calling("pow", power), noise((40, 50), dtype), tolerance=1)


def test_powers_on_devices(device):
    for power in [3, -2, 2.2]:
        check(calling("pow", power), np.float32([SPECIAL[:-1]]), tolerance=1e-6, device=device)
    gamma = ours(lambda cv, a: cv.pow(a, 0.8), photo(), device=device, place=cropped)
    assert_same(gamma, np.rint(photo() ** 0.8).astype(U8))
    x, y = wide_noise((8, 256), F32, 1), wide_noise((8, 256), F32, 2)
    check(lambda cv, a, b: cv.magnitude(a, b), x, y, device=device)


def test_convert_scale_abs(device):
    for dtype in ALL_TYPES if device == "cpu" else [I16]:
        for alpha, beta in [(1, 0), (0.013, -40.5), (-1.5, 0)]:
            src = wide_noise((8, 128, 3), dtype) // (1 if dtype != I32 else 1 << 16)
            check(calling("convertScaleAbs", alpha=alpha, beta=beta), src, device=device)


def test_accumulate_weighted():
    for src, dtype in product(images([U8, U16, F32], (1, 3)), [F32, F64]):
        top = 1 if src.dtype == F32 else np.iinfo(src.dtype).max
        average = noise(src.shape, dtype, 99) * dtype.type(top)
        for mask in [None, mask_for(src)]:
            tolerance = {255: 1e-4, 1: 1e-6, 65535: 257e-4}[top] if dtype == F32 else top * 1e-15
            check(lambda cv, a, b, m: cv.accumulateWeighted(a, b, 0.05, m), src, average, mask, tolerance=tolerance)


def test_an_average_is_updated_in_place(device):
    frames = noise((4, 24, 64, 3))
    average, expected = umat.UMat(frames[0].astype(F32), device), frames[0].astype(F32)
    for frame in frames[1:]:
        with umat.strict():
            assert umat.accumulateWeighted(frame, average, 0.1) is average
        expected = theirs(lambda cv, a, b: cv.accumulateWeighted(a, b, 0.1), frame, expected)
    assert_same(average, expected)
    on_host = frames[0].astype(F32)
    umat.accumulateWeighted(umat.UMat(frames[1], device), on_host, 0.5)
    assert_same(on_host, frames[:2].mean(0, F32))


def test_lut():
    for src, dtype in product(images([U8, I8, U16, I16], (1, 3, 4)), [U8, I16, F32, F64]):
        entries = 1 << 8 * src.itemsize
        check(lambda cv, a, table: cv.LUT(a, table), src, wide_noise(entries, dtype))
        if src.ndim == 3:
            check(lambda cv, a, table: cv.LUT(a, table), src, wide_noise((1, entries, src.shape[2]), dtype))
    for shape in [(256, 1), (1, 256), (16, 16), (256, 1, 3)]:
        check(lambda cv, a, table: cv.LUT(a, table), photo(), noise(shape))


def test_lut_on_devices(device):
    check(lambda cv, a, table: cv.LUT(a, table), photo(), noise((256, 1, 3)), device=device, place=PLACES[1])
    table = noise(65536, F32)
    check_batch(lambda cv, a: cv.LUT(a, table), noise((2, 9, 35, 3), I16), device=device, layout="NCHW")


def test_mistakes():
    src = noise((9, 11, 3))
    rejects(lambda cv, a: cv.sqrt(a), src, match="takes f16, f32 or f64, got u8")
    rejects(lambda cv, a: cv.magnitude(a, a[1:]), src.astype(F32), match="x and y must have one shape")
    refuses(lambda cv, a: cv.pow(a, np.nan), src, match="power must be finite")
    rejects(lambda cv, a: cv.LUT(a, noise(255)), src, match="256 entries")
    rejects(lambda cv, a: cv.LUT(a, noise((1, 256, 2))), src, match="one channel or one for each")
    rejects(lambda cv, a: cv.LUT(a.astype(F32), noise(256)), src, match="src must be u8")
    rejects(lambda cv, a: cv.accumulateWeighted(a, a, 0.5), src, match="must be f32 or f64, got u8")
    rejects(lambda cv, a: cv.accumulateWeighted(a, a[1:].astype(F32), 0.5), src, match="must have the shape of src")
    refuses(lambda cv, a: cv.accumulateWeighted(a, photo(3, F32, (9, 11)), 0.5), src, match="can be written")
