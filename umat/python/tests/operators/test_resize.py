"""Resizing by nearest neighbour and linearly."""

import cv2
import numpy as np
import pytest
from oracle import PLACES, check, check_batch, rejects
from pictures import ALL_TYPES, F32, F64, U8, U16, image_shape, images, noise, photo

NEAREST, LINEAR = cv2.INTER_NEAREST, cv2.INTER_LINEAR


def check_resize(src, target, interpolation, **where):
    """The target is a size if it is integers, and otherwise factors."""
    arguments = (target,) if isinstance(target[0], int) else (None, None, *target)
    tolerance = {U16: 1, F32: 2e-4}.get(src.dtype, 0) if interpolation == LINEAR else 0
    return check(lambda cv, a: cv.resize(a, *arguments, interpolation=interpolation), src, tolerance=tolerance, **where)


@pytest.mark.parametrize("interpolation", [NEAREST, LINEAR])
def test_images(interpolation):
    for src in images():
        height, width = src.shape[:2]
        targets = [(1, 1), (224, 224), (701, 13), (width, height), (1.37, 0.81)]
        if min(width, height) >= 3:
            targets += [(0.5, 0.5), (width // 2, height // 2), (width // 3, height // 3), (0.5, 2.0)]
        for target in targets:
            check_resize(src, target, interpolation)


def test_other_types_and_many_channels():
    for dtype in ALL_TYPES:
        check_resize(noise((17, 23, 3), dtype), (50, 11), NEAREST)
    for target in [(50, 11), (0.5, 0.5)]:
        check_resize(noise((18, 23, 7)), target, LINEAR)


def test_a_factor_is_not_worked_out_again_from_the_rounded_size():
    by_factor, by_size = (check_resize(noise((4, 55)), target, LINEAR) for target in [(0.5, 0.5), (28, 2)])
    assert by_factor.shape == by_size.shape
    assert not np.array_equal(by_factor, by_size)


@pytest.mark.parametrize("index", range(4))
def test_views_on_devices(device, index):
    src, target, interpolation = [
        (photo(), (1.37, 0.81), LINEAR),
        (noise((37, 131, 2), F32), (23, 100), LINEAR),
        (noise((23, 29, 3), U16), (400, 7), LINEAR),
        (noise((17, 23, 5), F64), (50, 11), NEAREST),
    ][index]
    check_resize(src, target, interpolation, device=device, place=PLACES[index])


def test_whole_ratios_on_devices(accelerator):
    for dtype, size, channels in [(U8, (40, 128), 3), (U8, (7, 55), 1), (U8, (18, 22), 2), (U16, (11, 31), 4)]:
        check_resize(noise(image_shape(size, channels), dtype), (0.5, 0.5), LINEAR, device=accelerator)
    check_resize(noise((36, 192, 3)), (64, 12), LINEAR, device=accelerator)


def test_batches(device):
    check_batch(lambda cv, a: cv.resize(a, (50, 11)), noise((2, 21, 35, 3)), device=device, layout="NCHW")


def test_mistakes():
    src = noise((9, 11))
    rejects(lambda cv, a: cv.resize(a, (0, 0)), src, match="needs a size")
    rejects(lambda cv, a: cv.resize(a, (4.5, 3)), src, match="size must be a pair of integers")
    rejects(lambda cv, a: cv.resize(a, (4, 3), interpolation=99), src, match="interpolation must be")
    rejects(lambda cv, a: cv.resize(a[:0], (4, 3)), src, match="src must have from 1")
