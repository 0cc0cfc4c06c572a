import cv2
import numpy as np
import pytest
from oracle import PLACES, assert_same, check, check_batch, cropped, ours, refuses, rejects
from pictures import F32, F64, I8, I16, I32, U8, U16, depth, images, noise, photo

BORDERS = [cv2.BORDER_REFLECT_101, cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT]
SIZES = [(3, 3), (5, 5), (1, 1), (1, 2), (4, 7), (16, 16), (9, 1), (31, 33), (20, 40), (101, 75)]


def check_blur(src, size, border=cv2.BORDER_DEFAULT, anchor=(-1, -1), **where):
    area = size[0] * size[1]
    is_exact = src.dtype == U8 and (area % 2 or area <= 256)
    tolerance = {F32: 1e-6, F64: 1e-13}.get(src.dtype, 0 if is_exact else 1)
    check(lambda cv, a: cv.blur(a, size, None, anchor, border), src, tolerance=tolerance, **where)


def test_images():
    for first, src in enumerate(images([U8, U16, I16, F32, F64])):
        for index, size in enumerate(SIZES, first):
            check_blur(src, size, BORDERS[index % 4], (-1, -1) if index % 3 else (size[0] - 1, 0))


def test_every_small_area():
    src = noise((40, 96))
    for area in range(3, 257):
        check_blur(src, next((area // side, side) for side in range(16, 0, -1) if area % side == 0))


def test_sums_are_exact():
    for src in [*images([U8, U16, I16], [1, 3]), noise((30, 41), I16).astype(I32)]:
        for size in [(2, 3), (19, 17)]:
            sums = check(lambda cv, a, size=size: cv.boxFilter(a, cv.CV_64F, size, normalize=False), src)
            for dtype in [U8, I16, U16, I32, F32]:
                expected = sums if dtype == F32 else sums.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
                got = ours(lambda cv, a, d=dtype, size=size: cv.boxFilter(a, depth(d), size, normalize=False), src)
                assert_same(got, expected.astype(dtype))


def test_means_in_other_types():
    for src, dtype, tolerance in [(photo(), F32, 255e-6), (photo(), F64, 1e-12), (photo(1, F32), F64, 1e-12)]:
        check(lambda cv, a, dtype=dtype: cv.boxFilter(a, depth(dtype), (7, 12)), src, tolerance=tolerance)


@pytest.mark.parametrize("index", range(2))
def test_views_on_devices(device, index):
    src = [photo(), photo(1)][index]
    check_blur(src, [(3, 3), (11, 9)][index], BORDERS[index], device=device, place=PLACES[index])


def test_large_rectangles(device):
    check_blur(noise((540, 960)), (101, 101), device=device)
    check_blur(noise((3, 64)), (1001, 201), device=device)
    check_batch(lambda cv, a: cv.blur(a, (35, 41)), noise((2, 30, 48, 1)), device=device)


def test_white_stays_white():
    for dtype, size in [(U8, (2, 1)), (U8, (4095, 4095)), (U16, (201, 201))]:
        white = np.full((5, 35), np.iinfo(dtype).max, dtype)
        assert_same(ours(lambda cv, a, size=size: cv.blur(a, size), white), white)


def test_a_wild_value_spoils_only_its_windows():
    src = np.ones((90, 131), F32)
    src[30, 50] = np.nan
    spoiled = np.isnan(ours(lambda cv, a: cv.blur(a, (40, 35)), src, device="cpu", place=cropped))
    assert_same(spoiled, cv2.dilate(np.isnan(src).astype(U8), np.ones((35, 40), U8)) > 0)


def test_wrapping():
    src = noise((20, 30, 3))
    tiled = cv2.blur(cv2.copyMakeBorder(src, *[25] * 4, cv2.BORDER_WRAP), (51, 9))
    assert_same(ours(lambda cv, a: cv.blur(a, (51, 9), borderType=cv.BORDER_WRAP), src), tiled[25:-25, 25:-25])


def test_mistakes():
    src = noise((9, 11))
    rejects(lambda cv, a: cv.blur(a, (0, 3)), src, match="blur: ksize must be from 1 to 4095, got 0x3")
    rejects(lambda cv, a: cv.blur(a, (3, 3), anchor=(1, 3)), src, match="anchor must lie inside")
    rejects(lambda cv, a: cv.blur(a, (3, 3)), noise((9, 11), I8), match="got i8")
    refuses(lambda cv, a: cv.boxFilter(a, cv.CV_8U, (3, 3)), noise((9, 11), F32), match="dtype must be f32 or f64")
