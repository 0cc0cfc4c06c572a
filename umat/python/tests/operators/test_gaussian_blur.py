import cv2
import numpy as np
import pytest
from oracle import PLACES, assert_same, check, check_batch, cropped, ours, rejects
from pictures import F32, F64, I16, U8, U16, images, noise, photo

# The size, sigma and the vertical sigma.
KERNELS = [
    ((3, 3), 0, 0),
    ((5, 5), 1.1, 0),
    ((11, 11), 3, 0),
    ((7, 1), 0, 0),
    ((1, 9), 0, 0),
    ((3, 13), 0.7, 2.5),
    ((0, 0), 1.3, 0),
    ((5, 5), 0, 0),
    ((15, 0), 0, 0.8),
    ((1, 1), 0, 0),
    ((5, 7), 0.05, 0),
    ((9, 9), 500, 0),
    ((101, 61), 0, 0),
]
BORDERS = [cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_WRAP, cv2.BORDER_REFLECT_101]


def check_blur(src, kernel, border, **where):
    size, sigma, sigma_y = kernel
    tolerance = {I16: 1, F32: 1e-6, F64: 1e-14}.get(src.dtype, 0)

    def blur(cv, a):
        return cv.GaussianBlur(a, size, sigma, None, sigma_y, border)

    if border == cv2.BORDER_WRAP and src.dtype not in (U8, U16):
        # OpenCV wraps only in fixed point, so the image is tiled instead.
        tiled = cv2.GaussianBlur(cv2.copyMakeBorder(src, *[50] * 4, border), size, sigma, None, sigma_y)
        assert_same(ours(blur, src, **where), tiled[50:-50, 50:-50], tolerance)
    else:
        check(blur, src, tolerance=tolerance, **where)


def test_images():
    for first, src in enumerate(images([U8, U16, I16, F32, F64])):
        for index, kernel in enumerate(KERNELS):
            check_blur(src, kernel, BORDERS[(first + index) % len(BORDERS)])


@pytest.mark.parametrize("index", range(4))
def test_views_on_devices(device, index):
    src = [photo(), photo(1, U16), noise((37, 131, 4), F32), noise((45, 301, 2))][index]
    check_blur(src, KERNELS[2 * index + 2], BORDERS[4 - index], device=device, place=PLACES[index])


def test_a_full_hd_frame(device):
    check_blur(noise((1080, 1920, 3)), KERNELS[1], cv2.BORDER_DEFAULT, device=device)


def test_kernels_larger_than_the_image(device):
    check_blur(noise((3, 4, 3)), KERNELS[2], cv2.BORDER_REFLECT, device=device)
    check_blur(noise((20, 33, 7)), ((301, 101), 0, 0), cv2.BORDER_DEFAULT, device=device, place=cropped)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_batches(device, layout):
    check_batch(lambda cv, a: cv.GaussianBlur(a, (5, 5), 1.1), noise((3, 18, 35, 3)), device=device, layout=layout)


def test_other_spellings():
    src = noise((9, 11, 3))
    check(lambda cv, a: cv.GaussianBlur(a, None, 1.5), src)
    check(lambda cv, a: cv.GaussianBlur(a, (-1, -2), 1.5), src)
    check(lambda cv, a: cv.GaussianBlur(a, [np.int64(5), 3], np.float32(1.5)), src)
    check(lambda cv, a: cv.GaussianBlur(a, np.array([5, 3]), 2, hint=cv.ALGO_HINT_ACCURATE), src)
    check(lambda cv, a: cv.GaussianBlur(a, (5, 5), 0, borderType=cv.BORDER_REFLECT | cv.BORDER_ISOLATED), src)


def test_mistakes():
    src = noise((9, 11), U8)
    rejects(lambda cv, a: cv.GaussianBlur(a, (10, 10), 0), src, match="ksize must be odd, got 10x10")
    rejects(lambda cv, a: cv.GaussianBlur(a, (0, 0), 0), src, match="ksize or a positive sigma")
    rejects(lambda cv, a: cv.GaussianBlur(a, 3, 0), src, match="ksize must be a pair of integers, got 3")
    rejects(lambda cv, a: cv.GaussianBlur(a, (3.0, 3), 0), src, match="ksize must be a pair of integers")
    rejects(lambda cv, a: cv.GaussianBlur(a, (3, 3), "1"), src, match="sigma must be a number")
    rejects(lambda cv, a: cv.GaussianBlur(a, (3, 3), 0, borderType=7), src, match="border must be one of")
    rejects(lambda cv: cv.GaussianBlur(None, (3, 3), 0), match="src is required")
