"""A UMat's operators and masks."""

import operator

import cv2
import numpy as np
import pytest
from oracle import assert_same, our_code
from pictures import F32, I16, mask_for, noise

import umat
from umat import UMat

A, B = noise((9, 11, 3), seed=1), noise((9, 11, 3), seed=2)
FUNCTIONS = {
    "add": cv2.add,
    "sub": cv2.subtract,
    "mul": cv2.multiply,
    "truediv": cv2.divide,
    "and": cv2.bitwise_and,
    "or": cv2.bitwise_or,
    "xor": cv2.bitwise_xor,
}


def as_mask(truths):
    return truths.astype(np.uint8) * 255


@pytest.mark.parametrize("name", FUNCTIONS)
def test_arithmetic_is_opencvs(name):
    apply, in_place, function = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__"), FUNCTIONS[name]
    for other, array in [(UMat(B, "cpu"), B), (B, B), (77, np.full_like(A, 77)), (np.uint8(3), np.full_like(A, 3))]:
        mat = UMat(A, "cpu")
        with our_code():
            results = [apply(mat, other), apply(other, mat), in_place(mat, other)]
        assert all(type(result) is UMat for result in results) and results[2] is mat
        assert_same(results, [function(A, array), function(array, A), function(A, array)])


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons_give_masks(name):
    apply = getattr(operator, name)
    for other in [B, int(A[0, 0, 0]), 100.5, -1, 300, B.astype(F32) + 0.5]:
        assert_same(apply(UMat(A), other), as_mask(apply(A.astype(float), other)))
        assert_same(apply(other, UMat(A)), as_mask(apply(other, A.astype(float))))


def test_an_expression_stays_on_its_device(device):
    a, b = UMat(A, device), UMat(B, device)
    with our_code(device):
        result = ((a - b) * 2 + (1, 2, 3)) & ~(a > b[0])
    assert result.device == a.device
    assert_same(result, cv2.add(cv2.multiply(cv2.subtract(A, B), 2), (1, 2, 3)) & ~as_mask(A > B[0]))


def test_one_operand():
    array = np.int16([-32768, -3, 0, 200])
    mat = UMat(array)
    assert [it.tolist() for it in (-mat, +mat, abs(mat), mat**2, ~mat)] == [
        [32767, 3, 0, -200],
        array.tolist(),
        [32767, 3, 0, 200],
        [32767, 9, 0, 32767],
        (~array).tolist(),
    ]


def test_a_number_keeps_the_type_and_arrays_promote_as_in_numpy():
    assert_same(UMat(np.uint8([1, 3, 200])) * 1.5, np.uint8([2, 4, 255]))
    assert_same(UMat(A) - UMat(B.astype(F32)), A - B.astype(F32))
    assert_same(UMat(A) + B.view(np.int8), A.astype(I16) + B.view(np.int8))
    mat = UMat(A)
    mat -= B.astype(F32)
    assert_same(mat, cv2.subtract(A, B))


def test_shapes_broadcast_and_the_layout_is_kept():
    planes, mean = noise((3, 4, 5), F32), np.float32([0.1, 0.2, 0.3])[:, None, None]
    mat = UMat(planes, layout="CHW")
    for result in [mat - mean, mat - UMat(mean), -(UMat(mean) - mat)]:
        assert result.layout == "CHW"
        assert_same(result, planes - mean)
    assert_same(UMat(planes[0, :, :1]) * UMat(planes[0, 0]), planes[0, :, :1] * planes[0, 0])
    with pytest.raises(ValueError, match="broadcast"):
        mat + planes[1:]


def test_a_sequence_that_is_not_for_the_channels_is_an_array():
    for array, sequence in [(A[:3, :4, 0], [1, 2, 3, 4]), (A[:3, :3], [[1], [2], [3]])]:
        assert (UMat(array) + sequence).tolist() == (array + np.array(sequence)).tolist()


def test_augmented_assignment_to_a_view(device):
    mat, expected = UMat(A, device), A.copy()
    mat[2:5, 1:] += 100
    expected[2:5, 1:] = cv2.add(A[2:5, 1:], 100)
    assert_same(mat, expected)


def test_other_objects_are_not_operands():
    assert operator.ne(UMat(A), None) is True and operator.eq(UMat(A), "a") is False
    with pytest.raises(TypeError):
        UMat(A) + "a"
    with pytest.raises(TypeError):
        UMat(A) ** UMat(A)
    with pytest.raises(TypeError):
        hash(UMat(A))


def test_assigning_through_a_mask(device):
    mat, expected, mask = UMat(A, device), A.copy(), mask_for(A) > 0
    with our_code(device):
        mat[mat > 200] = 7
        mat[UMat(mask_for(A), device)] = (1, 2, 300)
        mat[~mask & (A[..., 0] > 99)] = UMat(B, device)
        mat[mask[:, 0]] = 0.6
    expected[expected > 200] = 7
    expected[mask] = (1, 2, 255)
    np.copyto(expected, B, where=(~mask & (A[..., 0] > 99))[..., None])
    expected[mask[:, 0]] = 1
    assert_same(mat, expected)


def test_a_mask_of_an_images_size_serves_every_plane_and_image():
    batch, mask = noise((2, 3, 9, 11)), mask_for(A) > 0
    for value in [5, np.full_like(batch, 5)]:
        mat = UMat(batch, layout="NCHW")
        mat[mask] = value
        assert_same(mat, np.where(mask, np.uint8(5), batch))


def test_wrong_masks():
    mat = UMat(A)
    with pytest.raises(umat.error, match="mask must have"):
        mat[np.ones((9, 10), bool)] = 0
    with pytest.raises(IndexError, match="bool or uint8"):
        mat[mat.astype(F32)] = 0
    with pytest.raises(IndexError, match="only be assigned to"):
        mat[mat > 3]
