import numpy as np
import pytest
from oracle import PLACES, assert_same, check, our_code, ours, rejects
from pictures import F32, F64, noise

import umat


def operands(sizes, dtype, flags, rng):
    rows, depth, columns = sizes
    shapes = [(rows, depth), (depth, columns), (rows, columns)]
    return [2 * noise(shape[:: -1 if flags >> bit & 1 else 1], dtype, rng) - 1 for bit, shape in enumerate(shapes)]


def tolerance(dtype, depth):
    return 4 * np.finfo(dtype).eps * (depth + 2)


def check_gemm(sizes, dtype, flags, rng, **where):
    def product(cv, a, b, c):
        return cv.gemm(a, b, -0.7, c, 1.5, flags=flags)

    check(product, *operands(sizes, dtype, flags, rng), tolerance=tolerance(dtype, sizes[1]), **where)


@pytest.mark.parametrize("dtype", [F32, F64])
def test_sizes_and_transposes(dtype, rng):
    for sizes in [(1, 1, 1), (3, 3, 3), (1, 70, 9), (200, 1, 3), (130, 257, 67), (65, 300, 500)]:
        for flags in range(8):
            check_gemm(sizes, dtype, flags, rng)


@pytest.mark.parametrize("index", range(2))
def test_on_devices(device, index, rng):
    check_gemm((67, 45, 130), [F32, F64][index], [2, 5][index], rng, device=device, place=PLACES[index])


def test_a_large_product(device, rng):
    a, b, _ = operands((1030, 261, 1100), F32, 0, rng)
    check(lambda cv, a, b: cv.gemm(a, b, 1, None, 0), a, b, tolerance=tolerance(F32, 261), device=device)


def test_long_sums_of_one_sign_stay_accurate(device):
    """One running sum in float32 is up to 3e-3 off here."""
    a, b = noise((40, 4096), F32, 1), noise((4096, 48), F32, 2)
    got = ours(lambda cv, a, b: cv.gemm(a, b, 1, None, 0), a, b, device=device)
    assert_same(got.astype(F64), a.astype(F64) @ b.astype(F64), 4096 * np.finfo(F32).eps)


def test_an_addend_is_optional_and_unread_without_a_factor(rng):
    a, b, c = operands((5, 4, 3), F32, 0, rng)
    for addend, beta in [(None, 1), (c * np.nan, 0)]:
        check(lambda cv, a, b, c=addend, beta=beta: cv.gemm(a, b, 2, c, beta), a, b, tolerance=tolerance(F32, 4))


def test_adding_in_place(rng):
    def accumulate(cv, a, b, c):
        cv.gemm(a, b, 1, c, 1, c)
        return c

    check(accumulate, *operands((16, 16, 16), F32, 0, rng), tolerance=tolerance(F32, 16))


def test_one_matrix_serves_a_batch(device):
    batch, single = noise((3, 70, 20), F32), noise((20, 9), F32)
    with our_code(device):
        result = umat.gemm(umat.UMat(batch, device, layout="CHW"), single, 1, None, 0)
    assert_same(result.get(), batch @ single, tolerance(F32, 20))


def test_mistakes():
    a, b = noise((4, 3), F32), noise((3, 5), F32)
    rejects(lambda cv, a: cv.gemm(a, a, 1, None, 0), a, match="as many columns as src2 has rows.*got 4x3 and 4x3")
    rejects(lambda cv, a: cv.gemm(a, b.astype(F64), 1, None, 0), a, match="src2 must be f32, as src1 is, got f64")
    rejects(lambda cv, a: cv.gemm(a, b, 1, a, 1), a, match="src3 must be 4x5")
    rejects(lambda cv, a: cv.gemm(a, a, 1, None, 0), noise((3, 3)), match="src1 must be f32 or f64, got u8")
    rejects(lambda cv, a: cv.gemm(a, a, 1, None, 0), noise((3, 3, 3), F32), match="a matrix of one channel")
