import numpy as np
import pytest
from oracle import PLACES, assert_same, check, check_batch, ours, refuses, rejects
from pictures import F32, F64, I16, U8, U16, images, noise, photo


def by_sorting(src, side):
    padded = np.pad(src, [(side // 2,) * 2] * 2 + [(0, 0)] * (src.ndim - 2), "edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, (side, side), (0, 1)), (-2, -1)).astype(src.dtype)


def test_small_squares():
    for src in images([U8, U16, I16, F32], [1, 2, 3, 4, 5]):
        for side in [1, 3, 5]:
            check(lambda cv, a, side=side: cv.medianBlur(a, side), src)


def test_large_squares():
    for src in [*images([U8], [1, 3, 4]), (noise((60, 70)) > 128).astype(U8) * 255]:
        for side in [7, 9, 15, 31, 101]:
            check(lambda cv, a, side=side: cv.medianBlur(a, side), src)


@pytest.mark.parametrize("index", range(4))
def test_views_on_devices(device, index):
    src, side = [(photo(1), 5), (photo(3, U8, (140, 90)), 31), (noise((37, 131), F32), 3), (noise((9, 50), I16), 3)][
        index
    ]
    check(lambda cv, a: cv.medianBlur(a, side), src, device=device, place=PLACES[index])


def test_batches():
    for side in [3, 7]:
        check_batch(lambda cv, a, side=side: cv.medianBlur(a, side), noise((2, 30, 32, 3)), device="cpu")


def test_the_largest_square(device):
    """Stripes make the median swing from end to end at every row."""
    src = np.zeros((400, 2, 2), U8)
    src[::2] = 255
    src[..., 1] = noise((400, 2))
    assert_same(ours(lambda cv, a: cv.medianBlur(a, 255), src, device=device), by_sorting(src, 255))


def test_mistakes():
    src = noise((9, 11))
    rejects(lambda cv, a: cv.medianBlur(a, 4), src, match="ksize must be odd and from 1 to 255, got 4")
    rejects(lambda cv, a: cv.medianBlur(a, 7), noise((9, 11), F32), match="above 5 needs a src of u8")
    rejects(lambda cv, a: cv.medianBlur(a, 3), noise((9, 11), F64), match="got f64")
    refuses(lambda cv, a: cv.medianBlur(a, 257), src, match="got 257")
