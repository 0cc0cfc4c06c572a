import cv2
import numpy as np
import pytest
from oracle import PLACES, check, check_batch, ours, rejects, theirs
from pictures import F32, U8, images, noise, photo

MEAN, GAUSSIAN = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.ADAPTIVE_THRESH_GAUSSIAN_C


def test_images(rng):
    for src in images([U8], [1]):
        for method, side in [*((MEAN, side) for side in [3, 11, 15, 17, 101]), *((GAUSSIAN, side) for side in [3, 9])]:
            for kind in [cv2.THRESH_BINARY, cv2.THRESH_BINARY_INV]:
                arguments = (rng.choice([255, 100.5, 1000]), method, kind, side, rng.choice([0, 2, 2.5, -3.5, 255]))
                check(lambda cv, a, arguments=arguments: cv.adaptiveThreshold(a, *arguments), src)


@pytest.mark.parametrize("side", [11, 75])
def test_wide_gaussians_differ_only_at_ties(side):
    def call(cv, a):
        return cv.adaptiveThreshold(a, 255, GAUSSIAN, cv.THRESH_BINARY, side, 2)

    src = photo(1)
    means = cv2.GaussianBlur(src.astype(float), (side, side), 0, borderType=cv2.BORDER_REPLICATE)
    differs = ours(call, src, device="cpu") != theirs(call, src)
    assert np.all(np.abs(means[differs] % 1 - 0.5) < 255e-6)


@pytest.mark.parametrize("index", range(2))
def test_views(index):
    side = [11, 3][index]
    check(lambda cv, a: cv.adaptiveThreshold(a, 255, MEAN, 1, side, 2), photo(1), device="cpu", place=PLACES[index])


def test_batches(device):
    check_batch(lambda cv, a: cv.adaptiveThreshold(a, 255, MEAN, 0, 11, 2), noise((3, 18, 32, 1)), device=device)


def test_mistakes():
    def call(method=MEAN, kind=0, side=3):
        return lambda cv, a: cv.adaptiveThreshold(a, 255, method, kind, side, 0)

    src = noise((9, 11))
    rejects(call(side=4), src, match="block_size must be odd and from 3 to 4095, got 4")
    rejects(call(side=1), src, match="got 1")
    rejects(call(method=2), src, match="method must be one of mean, gaussian")
    rejects(call(kind=cv2.THRESH_TRUNC), src, match="THRESH_BINARY or THRESH_BINARY_INV")
    rejects(call(), noise((9, 11, 3)), match="1 channel, got 3")
    rejects(call(), noise((9, 11), F32), match="src must be u8, got f32")
