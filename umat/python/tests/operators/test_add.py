from itertools import product

import numpy as np
import pytest
from oracle import PLACES, assert_same, check, check_batch, ours, refuses, rejects
from pictures import ALL_TYPES, F16, F32, F64, I8, I16, I32, U8, U16, depth, images, mask_for, noise, wide_noise


def check_types(first, second, dtype, **where):
    a, b = wide_noise((9, 71), first, 1), wide_noise((9, 71), second, 2)
    check(lambda cv, a, b: cv.add(a, b, dtype=depth(dtype)), a, b, **where)


def test_images():
    for src in images():
        other = noise(src.shape, src.dtype, 99)
        check(lambda cv, a, b: cv.add(a, b), src, other)
        check(lambda cv, a, b, c, mask: cv.add(a, b, c, mask), src, other, other[::-1], mask_for(src))
        # OpenCV takes an array of four elements or fewer for another scalar.
        if src.size > 4:
            check(lambda cv, a: cv.add(a, (7, -200, 30, 70000)), src)
            check(lambda cv, a: cv.add(a, (0.5, -1.5, 2.25, 100.5)), src)


def test_every_mix_of_types():
    for types in product(ALL_TYPES, repeat=3):
        check_types(*types)


def test_mixed_types_on_devices(accelerator):
    for types in [[I8] * 3, [I32] * 3, [F16] * 3, [F64] * 3, [U8, I8, I16], [U16, F32, U8], [I32, U8, F32]]:
        check_types(*types, device=accelerator)


@pytest.mark.parametrize("index", range(4))
def test_views_on_devices(device, index):
    a, b = (noise((37, 131, 4 - index), [U8, U16, U8, F32][index], seed) for seed in (1, 2))
    call = [
        lambda cv, a, b, mask: cv.add(a, b),
        lambda cv, a, b, mask: cv.add(a, b, b, mask),
        lambda cv, a, b, mask: cv.add(a, (7, -200, 30, 70000)),
        lambda cv, a, b, mask: cv.add(0.5, a, b, mask),
    ][index]
    check(call, a, b, mask_for(a), device=device, place=PLACES[index])


def test_batches(device):
    check_batch(lambda cv, a: cv.add(a, (1, 20, 200)), noise((2, 21, 35, 3)), device=device, layout="NCHW")


@pytest.mark.parametrize(
    "scalar",
    [5, 5.5, (5,), (5, 6), np.float64(3), np.array([5.0]), np.array([[5.0, 6, 7]]), np.uint8([5, 6, 7])],
    ids=repr,
)
def test_spellings_of_a_scalar(scalar):
    check(lambda cv, a: cv.add(a, scalar), noise((5, 7, 3)))
    check(lambda cv, a: cv.add(scalar, a), noise((5, 7, 3)))


def test_short_arrays_of_one_shape_are_not_scalars():
    """cv2 takes both for scalars, and gives four doubles."""
    assert_same(ours(lambda cv, a, b: cv.add(a, b), np.uint8([250]), np.uint8([10])), np.uint8([255]))


def test_mistakes():
    src = noise((9, 11))
    rejects(lambda cv, a: cv.add(a, a[1:]), src, match="one shape")
    refuses(lambda cv, a: cv.run("add", a, a.astype(F32)), src, match="dtype must name")
    rejects(lambda cv, a: cv.add(a, a, mask=a[1:]), src, match="mask must have")
    rejects(lambda cv, a: cv.add(a, (1, 2, 3, 4, 5)), src, match="at most 4 numbers")
