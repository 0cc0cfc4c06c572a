import cv2
import numpy as np
import pytest
from oracle import PLACES, assert_same, check, check_batch, cropped, ours, refuses, rejects
from pictures import F32, F64, I16, I32, U8, U16, images, noise, photo

import umat

BORDERS = [cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_REFLECT_101]
OPS = [cv2.MORPH_ERODE, cv2.MORPH_DILATE, cv2.MORPH_OPEN, cv2.MORPH_CLOSE]
OPS += [cv2.MORPH_GRADIENT, cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT]
ELLIPSE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 7))
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
LOPSIDED = np.array([[0, 0, 7, 0], [1, 0, 0, 0]], U8)
KERNELS = [np.ones(shape, U8) for shape in [(3, 3), (1, 1), (2, 5), (8, 9), (1, 32), (45, 70)]]
KERNELS += [ELLIPSE, CROSS, LOPSIDED]


def test_images(rng):
    for src in images([U8, U16, I16, F32, F64]):
        for kernel in KERNELS:
            name, anchor = rng.choice(["erode", "dilate"]), [(-1, -1), (kernel.shape[1] - 1, 0)][rng.integers(2)]
            named = {"anchor": anchor, "iterations": rng.choice([1, 1, 1, 0, 3]), "borderType": rng.choice(BORDERS)}
            if rng.integers(2):
                named |= {"borderType": cv2.BORDER_CONSTANT, "borderValue": [0.5, (100.5, 0.25, 300)][rng.integers(2)]}
            check(lambda cv, a, name=name, kernel=kernel, named=named: getattr(cv, name)(a, kernel, **named), src)


def test_every_side():
    src = noise((70, 80), U16)
    for side in range(1, 70):
        check(lambda cv, a, side=side: cv.erode(a, np.ones((side, 1), U8)), src)
        check(lambda cv, a, side=side: cv.dilate(a, np.ones((1, side), U8)), src)


def test_combinations(rng):
    for src in images([U8, I16, F32], [1, 3]):
        for op in OPS:
            kernel, iterations = KERNELS[rng.choice([0, 2, 6, 7])], rng.choice([1, 2])
            check(lambda cv, a, d=(op, kernel), n=iterations: cv.morphologyEx(a, *d, iterations=n), src)


def test_hit_or_miss():
    src = (noise((40, 50)) > 128).astype(U8) * 255
    for kernel in [[[0, 1, 0], [1, -1, 1], [0, 1, 0]], [[1, 1]], [[-1], [0], [-1]], [[0, 0]]]:
        check(lambda cv, a, kernel=kernel: cv.morphologyEx(a, cv.MORPH_HITMISS, np.array(kernel)), src)


@pytest.mark.parametrize("index", range(3))
def test_views(index):
    src = [photo(), photo(1), noise((37, 131), F32)][index]
    kernel = [KERNELS[0], KERNELS[3], ELLIPSE][index]
    check(lambda cv, a: cv.dilate(a, kernel, borderValue=(90, 0.5)), src, device="cpu", place=PLACES[index])


def test_large_rectangles(device):
    check(lambda cv, a: cv.erode(a, np.ones((101, 75), U8)), photo(1), device=device)
    check(lambda cv, a: cv.erode(a, None, iterations=2500), noise((3, 64)), device=device)


def test_devices(device):
    check(lambda cv, a: cv.dilate(a, CROSS), photo(1), device=device)
    check(lambda cv, a: cv.morphologyEx(a, cv.MORPH_TOPHAT, None), noise((720, 1280)), device=device)
    check_batch(
        lambda cv, a: cv.morphologyEx(a, cv.MORPH_CLOSE, None), noise((2, 9, 32, 3)), device=device, layout="NCHW"
    )


def test_in_place():
    src = noise((33, 48))
    for call in [lambda cv, a: cv.erode(a, None, a), lambda cv, a: cv.morphologyEx(a, cv.MORPH_GRADIENT, None, a)]:
        image = umat.UMat(src, "cpu")
        assert call(umat, image) is image
        assert_same(image, call(cv2, src.copy()))


def test_a_number_is_preferred_to_a_nan():
    src = np.array([[3, np.nan, 1, np.nan, np.nan, np.nan, 2]], F32)
    got = ours(lambda cv, a: cv.erode(a, None, borderType=cv.BORDER_REPLICATE), src, device="cpu", place=cropped)
    assert_same(got, np.array([[3, 1, 1, 1, np.nan, 2, 2]], F32))


def test_many_channels():
    src = noise((9, 11, 7))
    check(lambda cv, a: cv.erode(a, CROSS), src)
    check(lambda cv, a: cv.dilate(a, None, borderValue=(200,) * 4, iterations=2), src)
    refuses(lambda cv, a: cv.dilate(a, None, borderValue=(1, 2)), src, match="border_value must be one number")


def test_structuring_elements():
    for shape in [cv2.MORPH_RECT, cv2.MORPH_CROSS, cv2.MORPH_ELLIPSE, cv2.MORPH_DIAMOND]:
        for size in [*((width, height) for width in range(1, 13) for height in range(1, 13)), (101, 101), (200, 45)]:
            for anchor in [(-1, -1), (size[0] - 1, 0)]:
                check(lambda cv, a=(shape, size, anchor): cv.getStructuringElement(*a), launches=False)


def test_other_spellings():
    src = noise((9, 11, 3))
    check(lambda cv, a: cv.erode(a, (5, 5)), src)
    check(lambda cv, a: cv.erode(a, np.ones((3, 4))), src)
    check(lambda cv, a: cv.dilate(a, None, anchor=(0, 0), iterations=2), src)
    check(lambda cv, a: cv.dilate(a, np.array([], U8)), src)
    check(lambda cv, a: cv.dilate(a, CROSS.T[::-1], borderValue=(np.finfo(F64).max,) * 4), src)
    check(lambda cv, a: cv.morphologyEx(a, cv.MORPH_OPEN, None, anchor=(0, 0)), src)


def test_mistakes():
    src = noise((9, 11))
    for iterations in [1, 2]:
        rejects(lambda cv, a, n=iterations: cv.erode(a, CROSS, anchor=(3, 0), iterations=n), src, match="anchor must")
    rejects(lambda cv, a: cv.erode(a, CROSS), noise((9, 11), I32), match="erode: src must be .* got i32")
    rejects(lambda cv, a: cv.morphologyEx(a, 8, CROSS), src, match="op must be one of")
    rejects(lambda cv, a: cv.morphologyEx(a, cv.MORPH_HITMISS, CROSS), noise((9, 11), F32), match="src of u8")
    rejects(lambda cv: cv.getStructuringElement(4, (3, 3)), match="shape must be one of")
    rejects(lambda cv: cv.getStructuringElement(0, (0, 3)), match="ksize must be from 1")
    refuses(lambda cv: cv.getStructuringElement(0, 3), match="ksize must be a pair")
    refuses(lambda cv, a: cv.erode(a, CROSS * 0), src, match="a cell that is not 0")
    refuses(lambda cv, a: cv.erode(a, CROSS, iterations=-1), src, match="iterations must be")
    refuses(lambda cv, a: cv.erode(a, CROSS, iterations=10**9), src, match="iterations must be at most 4095")
