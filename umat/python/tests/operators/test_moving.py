"""Flips, turns, borders, and taking apart and joining."""

from itertools import product

import numpy as np
import pytest
from oracle import PLACES, assert_same, calling, check, check_batch, cropped, our_code, refuses, rejects
from pictures import ALL_TYPES, F32, F64, I16, U8, U16, images, noise, photo, wide_noise

import umat

TURNS = [
    *[lambda cv, a, code=code: cv.flip(a, code) for code in (0, 1, -1)],
    *[lambda cv, a, code=code: cv.rotate(a, code) for code in range(3)],
    lambda cv, a: cv.transpose(a),
]


def test_flips_and_turns():
    for src, turn in product(images([U8, I16, F32, F64]), TURNS):
        check(turn, src)
    for code in (0, 7, -7):
        check(calling("flip", code), noise((9, 35, 7)))
    check(TURNS[3], noise((70, 131, 6)))


@pytest.mark.parametrize("index", range(4))
def test_turns_on_devices(device, index):
    src = [photo(1), photo(), noise((37, 131, 2), F32), noise((45, 67), U16)][index]
    check(TURNS[[3, 2, 5, 6][index]], src, device=device, place=PLACES[index])


def test_batches(device):
    check_batch(TURNS[5], noise((2, 21, 35, 3)), device=device, layout="NCHW")
    check_batch(
        lambda cv, a: cv.copyMakeBorder(a, 1, 2, 3, 4, 0, value=(1, 2, 3)),
        noise((2, 5, 35, 3)),
        device=device,
        layout="NCHW",
    )


def test_a_flip_onto_itself(device):
    check(lambda cv, a: cv.flip(a, 1, a), noise((113, 113, 3)), device=device)


def test_more_rows_than_a_grid_holds(device):
    src = noise((1_048_561, 4))
    assert_same(check(TURNS[6], src, device=device), src.T)
    assert_same(check(TURNS[6], src.T, device=device), src)


def test_borders():
    for src, border in product(images([U8, I16, F64], (1, 3, 4)), range(5)):
        for widths in [(1, 2, 3, 4), (0, 0, 0, 0), (60, 0, 0, 140)]:
            check(calling("copyMakeBorder", *widths, border, value=(1.5, -300, 70000, 4)), src)
    check(lambda cv, a: cv.copyMakeBorder(a, 1, 1, 1, 1, cv.BORDER_CONSTANT, value=7), photo())
    check(lambda cv, a: cv.copyMakeBorder(a, 2, 1, 0, 3, cv.BORDER_CONSTANT, value=(9,) * 4), noise((5, 7, 6)))


def test_borders_on_devices(device):
    check(
        lambda cv, a: cv.copyMakeBorder(a, 5, 0, 7, 600, cv.BORDER_REFLECT_101), photo(), device=device, place=cropped
    )
    check(lambda cv, a: cv.copyMakeBorder(a, 2, 2, 2, 2, 0, value=-0.1), noise((9, 36), F32), device=device)


def test_split_and_merge():
    for dtype, channels in product(ALL_TYPES, [1, 2, 3, 4, 5, 9]):
        src = wide_noise((19, 71, channels), dtype)
        planes = check(lambda cv, a: cv.split(a), src)
        check(lambda cv, *planes: cv.merge(planes), *planes)
    check(lambda cv, a, b: cv.merge([a, b]), photo(), photo()[..., 1])
    check(lambda cv, a, b: cv.merge([b, b, b, b, b, a]), noise((5, 7, 2)), noise((5, 7)))


def test_split_and_merge_on_devices(device):
    check(lambda cv, a: cv.merge(cv.split(a)[::-1]), photo(), device=device, place=cropped)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_a_batch_splits_into_batches(layout):
    src, axis = noise((2, 3, 3, 3)), layout.index("C")
    channels = umat.split(umat.UMat(src, "cpu", layout=layout))
    assert_same(channels, tuple(np.split(src, 3, axis)))
    assert {channel.layout for channel in channels} == {layout}
    assert_same(umat.merge(channels), src)


@pytest.mark.parametrize("count", [1, 2, 4, 5, 11])
def test_concatenation(count):
    for dtype, channels in [(U8, 1), (U8, 3), (F64, 2), (U16, 5)]:
        parts = [noise((9, 1 + 13 * index % 40, channels), dtype, index) for index in range(count)]
        check(lambda cv, *parts: cv.hconcat(parts), *parts)
        check(lambda cv, *parts: cv.vconcat(parts), *[part.transpose(1, 0, 2) for part in parts])


def test_parts_change_places(device):
    src = noise((60, 128, 3))
    image = umat.UMat(src, device)
    with our_code(device):
        umat.hconcat([image[:, 48:], image[:, :48]], image)
        umat.vconcat([image[start : start + 10] for start in range(50, -1, -10)], image)
    assert_same(image, np.roll(src, -48, 1).reshape(6, 10, -1, 3)[::-1].reshape(src.shape))


def test_layouts(device):
    for src in [noise((16, 35, 3)), noise((9, 35, 5), F32)][: 2 if device == "cpu" else 1]:
        with our_code(device):
            planes = umat.UMat(src, device).to_layout("NCHW")
            back = planes.to_layout("HWC")
        assert (planes.layout, planes.isContinuous(), back.layout) == ("NCHW", True, "HWC")
        assert_same((planes, back), (src.transpose(2, 0, 1)[None], src))


def test_mistakes():
    src = noise((9, 11, 3))
    refuses(lambda cv, a: cv.transpose(a, (2, 0, 1)), src, match="order of axes")
    refuses(lambda cv, a: cv.rotate(a, 5), src, match="rotation must be one of")
    rejects(lambda cv, a: cv.copyMakeBorder(a, -1, 0, 0, 0, 0), src, match="top must be from 0")
    rejects(lambda cv, a: cv.copyMakeBorder(a, 1, 1, 1, 1, 9), src, match="border must be one of")
    rejects(lambda cv, a: cv.hconcat([a, a[1:]]), src, match="may differ only in their columns")
    rejects(lambda cv, a: cv.vconcat([a] * 5 + [a.astype(F32)]), src, match="got 9x11x3 u8 and 9x11x3 f32")
    rejects(lambda cv, a: cv.merge([a, a[1:]]), src, match="may differ only in their channels")
    refuses(lambda cv: cv.hconcat([]), match="at least one image")
    refuses(lambda cv, a: cv.UMat(a, "cpu").to_layout("HW"), src, match="room for its batch and channels")
