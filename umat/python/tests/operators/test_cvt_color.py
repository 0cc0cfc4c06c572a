"""The conversions that reorder channels or make gray."""

import cv2
import pytest
from oracle import PLACES, check, check_batch, refuses, rejects
from pictures import F32, U16, images, noise, photo

FROM_GRAY = [cv2.COLOR_GRAY2BGR, cv2.COLOR_GRAY2BGRA]
TO_GRAY = [cv2.COLOR_BGR2GRAY, cv2.COLOR_RGB2GRAY, cv2.COLOR_BGRA2GRAY, cv2.COLOR_RGBA2GRAY]
FROM_COLOR = [*range(cv2.COLOR_BGR2BGRA, cv2.COLOR_BGRA2RGBA + 1), *TO_GRAY]


def check_code(src, code, **where):
    tolerance = 1e-6 if src.dtype == F32 and code in TO_GRAY else 0
    check(lambda cv, a: cv.cvtColor(a, code), src, tolerance=tolerance, **where)


def test_images():
    for src in images(channels=(1, 3, 4)):
        for code in FROM_GRAY if src.ndim == 2 else FROM_COLOR:
            check_code(src, code)


@pytest.mark.parametrize("index", range(4))
def test_views_on_devices(device, index):
    src, code = [
        (photo(), cv2.COLOR_BGR2GRAY),
        (noise((37, 131, 3)), cv2.COLOR_BGR2RGBA),
        (noise((23, 29), U16), cv2.COLOR_GRAY2BGRA),
        (noise((20, 32, 4), F32), cv2.COLOR_RGBA2GRAY),
    ][index]
    check_code(src, code, device=device, place=PLACES[index])


def test_batches(device):
    check_batch(lambda cv, a: cv.cvtColor(a, cv.COLOR_BGR2GRAY), noise((2, 21, 35, 3)), device=device, layout="NCHW")


def test_the_number_of_channels_is_checked():
    src = noise((5, 7, 3))
    check(lambda cv, a: cv.cvtColor(a, cv.COLOR_BGR2BGRA, dstCn=4), src)
    refuses(lambda cv, a: cv.cvtColor(a, cv.COLOR_BGR2GRAY, dstCn=3), src, match="cannot give 3 channels")
    rejects(lambda cv, a: cv.cvtColor(a, cv.COLOR_BGR2GRAY), src[..., 0], match="needs 3 or 4 channels, got 1")
    rejects(lambda cv, a: cv.cvtColor(a, 999), src, match="code must be")
