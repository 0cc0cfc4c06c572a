import cv2
import numpy as np
from oracle import assert_same, check, check_batch, cropped, ours, refuses, rejects, theirs
from pictures import F32, U8, U16, images, noise, photo

# The diameter, and the sigmas of colour (for 0..255) and of distance.
SETTINGS = [(5, 50, 50), (9, 75, 75), (0, 20, 1.7), (1, 30, 3), (4, 300, 0.4), (7, 0, 3), (7, 30, 0), (15, 10, 5)]
BORDERS = [cv2.BORDER_REFLECT_101, cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_WRAP]


def smooth(cv, a):
    return cv.bilateralFilter(a, 9, 75, 75)


def test_images():
    for first, src in enumerate(images([U8, F32], [1, 3])):
        unit, tolerance = (1, 1) if src.dtype == U8 else (255, 1e-5)
        # For floats, cv2 looks differences up in a table that a constant border lies outside.
        borders = BORDERS if src.dtype == U8 else [BORDERS[0], *BORDERS[2:]]
        for index, (d, color, space) in enumerate(SETTINGS, first):
            arguments = (d, color / unit, space, None, borders[index % len(borders)])
            check(lambda cv, a, arguments=arguments: cv.bilateralFilter(a, *arguments), src, tolerance=tolerance)


def test_differences_are_rare():
    assert np.mean(ours(smooth, photo()) != theirs(smooth, photo())) < 1e-3


def test_devices_agree_exactly(accelerator):
    for src in [photo(3, U8, (90, 131)), noise((50, 64))]:
        assert_same(check(smooth, src, tolerance=1, device=accelerator, place=cropped), ours(smooth, src))


def test_batches_of_planes():
    check_batch(smooth, noise((2, 18, 35, 3), F32) * 200, tolerance=200e-5, device="cpu", layout="NCHW")


def test_mistakes():
    rejects(smooth, noise((9, 11, 4)), match="1 or 3 channels, got 4")
    rejects(smooth, noise((9, 11), U16), match="src must be u8 or f32, got u16")
    refuses(lambda cv, a: cv.bilateralFilter(a, 0, 10, 1e9), noise((9, 11)), match="must be at most 361")
