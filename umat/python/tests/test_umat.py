"""A UMat's constructors, views and assignment, against cv2's and NumPy's."""

import copy

import cv2
import numpy as np
import pytest
from oracle import assert_same
from pictures import ALL_TYPES, F32, I16, noise

import umat
from umat import UMat

IMAGE = noise((6, 8, 3))
IMAGE.flags.writeable = False


@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
def test_an_array_is_copied_both_ways(device, dtype):
    array = noise((5, 7, 2), dtype)[::-1]
    original, mat = array.copy(), UMat(array, device)
    array[...] = 0
    mat.get()[...] = 0
    np.asarray(mat)[...] = 0
    assert_same(mat.get(), original)
    assert (mat.shape, mat.ndim, mat.size, mat.dtype, mat.nbytes, len(mat)) == (
        (5, 7, 2),
        3,
        70,
        dtype,
        array.nbytes,
        5,
    )


@pytest.mark.parametrize("shape", [(), (0,), (5,), (0, 0), (3, 0, 2), (2, 1, 2, 1, 2, 1, 2, 3)], ids=str)
def test_any_rank_and_no_elements(device, shape):
    array = np.asarray(noise(shape, I16))
    assert_same(UMat(array, device).copy().get(), array)


def test_it_describes_itself():
    mat = UMat(IMAGE, "cpu")
    assert repr(mat) == "UMat(shape=(6, 8, 3), dtype=uint8, layout='HWC', device='cpu')"
    assert (mat.transpose(2, 0, 1).layout, mat[None].layout, mat[..., 0].layout) == ("CHW", "NHWC", "HW")
    assert (mat.channels, UMat(IMAGE, layout="CHW").channels, mat[..., 0].channels) == (3, 6, 1)
    assert mat[::-1].strides == IMAGE[::-1].strides
    with pytest.raises(umat.error, match="layout NCHW has 4 dimensions"):
        UMat(IMAGE, layout="NCHW")


@pytest.mark.parametrize(
    "make",
    [
        lambda cv: cv.UMat(2, 3, cv.CV_8UC3, (1, 2.5, 300)),
        lambda cv: cv.UMat(2, 3, cv.CV_16SC2, 7.0),
        lambda cv: cv.UMat((2, 3), cv.CV_32FC1, (0.5,), cv.USAGE_DEFAULT),
        lambda cv: cv.UMat(rows=2, cols=3, type=cv.CV_64FC4, s=(1, 2, 3, 4)),
        lambda cv: cv.UMat(size=(2, 3), type=cv.CV_8U, s=(9,)),
        lambda cv: cv.UMat(cv.UMat(IMAGE)),
        lambda cv: cv.UMat(cv.UMat(IMAGE), (1, 3)),
        lambda cv: cv.UMat(cv.UMat(IMAGE), (1, 3), (2, 7)),
        lambda cv: cv.UMat(cv.UMat(IMAGE), (2, 1, 5, 4)),
        lambda cv: cv.UMat(cv.UMat(IMAGE), [(0, 6), (2, 7)]),
        lambda cv: cv.UMat(m=cv.UMat(IMAGE), roi=(0, 0, 8, 6)),
        lambda cv: cv.UMat(cv.UMat(IMAGE), rowRange=(1, 2), colRange=(3, 5)),
    ],
)
def test_cv2s_constructors(make):
    ours, theirs = make(umat), make(cv2)
    assert_same(ours.get(), theirs.get())
    assert (ours.offset, ours.isContinuous(), ours.isSubmatrix()) == (
        theirs.offset,
        theirs.isContinuous(),
        theirs.isSubmatrix(),
    )


def test_a_new_matrix_is_zeros_and_an_empty_one_is_none(device):
    assert_same(UMat(2, 3, umat.CV_32FC(5), umat.USAGE_DEFAULT, device=device).get(), np.zeros((2, 3, 5), F32))
    assert UMat().get() is None and UMat(umat.USAGE_DEFAULT).get() is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None,), "must be a NumPy array or a UMat, got NoneType"),
        ((-1, 3, 0), "must not be negative"),
        ((2, 3, 11), "no type of depth 11"),
        ((2, 3), "type"),
        ((2**40, 2**40, 0), "larger than"),
        ((IMAGE, (4, 0, 5, 1)), "reach outside"),
        ((IMAGE, (3, 2), (0, 1)), "reach outside"),
        ((IMAGE, "cpu", "CHW"), "arguments are named"),
        ((IMAGE, "tpu"), 'no backend is named "tpu"'),
    ],
)
def test_wrong_constructions(arguments, message):
    with pytest.raises((umat.error, TypeError), match=message):
        UMat(*arguments)


def test_a_part_shares_and_a_copy_does_not(device):
    mat, expected = UMat(IMAGE, device), IMAGE.copy()
    copies = [mat.copy(), copy.copy(mat), copy.deepcopy(mat), mat.astype(mat.dtype)]
    UMat(mat, (2, 1, 5, 4)).fill(9)
    expected[1:5, 2:7] = 9
    assert_same(mat, expected)
    assert_same(copies, [IMAGE] * 4)
    assert mat.to(device) is mat and mat.astype(np.uint8, copy=False) is mat


def test_moving_between_devices(accelerator):
    there = UMat(IMAGE, "cpu").to(accelerator)
    assert (there.device.backend, there[::2].to("cpu").device) == (accelerator.partition(":")[0], "cpu")
    assert_same(UMat(there[::2], device="cpu"), IMAGE[::2])


def random_key(rng, shape):
    def bound(size):
        return None if rng.random() < 0.4 else int(rng.integers(-size - 2, size + 3))

    def item(size):
        if rng.random() < 0.3:
            return int(rng.integers(-size, size))
        return slice(bound(size), bound(size), rng.choice([None, 1, 2, -1, -3, 100]))

    items = [item(size) for size in shape]
    start, stop = sorted(rng.integers(0, len(items) + 1, 2))
    items[start:stop] = [...]
    items.insert(rng.integers(0, len(items) + 1), None)
    return tuple(item for item in items if item is not None or rng.random() < 0.5)


def test_indexing_and_assigning_as_in_numpy(device, rng):
    array = noise((4, 5, 6, 3), I16)
    mat = UMat(array, device)
    for _ in range(300 if device == "cpu" else 6):
        key = random_key(rng, array.shape)
        assert_same(mat[key], array[key])
        shape = array[key].shape
        value = rng.choice([7, 0]) or noise(shape[rng.integers(0, len(shape) + 1) :], I16, rng)
        array[key] = value
        mat[key] = UMat(np.asarray(value, I16), device) if rng.random() < 0.5 else value
        assert_same(mat, array)


def test_assigned_values_round_and_saturate(device):
    mat = UMat(np.zeros((5, 3), np.uint8), device)
    mat[0], mat[1], mat[2], mat[3] = 300, (-5, 2.5, 3.5), np.float32([0.6, 1e9, np.nan]), UMat(np.int16([[-1, 1, 256]]))
    mat[4] = np.array([2**40, -(2**40), 1])
    assert mat.tolist() == [[255] * 3, [0, 2, 4], [1, 255, 0], [0, 1, 255], [255, 0, 1]]


def test_assigning_from_an_overlapping_view(device):
    mat, expected = UMat(IMAGE, device), IMAGE.copy()
    mat[1:], expected[1:] = mat[:-1], IMAGE[:-1]
    assert_same(mat, expected)


@pytest.mark.parametrize("key", [6, -7, (0, 0, 0, 0), (..., ...), 1.0, True, [0, 1], np.arange(2), "a"], ids=repr)
def test_wrong_indices(key):
    with pytest.raises(IndexError):
        UMat(IMAGE)[key]


def test_a_value_of_another_shape_is_refused():
    with pytest.raises(umat.error, match="cannot be repeated to fill"):
        UMat(IMAGE)[0] = IMAGE[0, 1:]


def test_reshaping_and_transposing(device):
    mat = UMat(IMAGE, device)
    for change in [
        lambda a: a.reshape(-1),
        lambda a: a.reshape((2, -1, 3)),
        lambda a: a[:, 1:].reshape(-1, 3),
        lambda a: a[:0].reshape(-1, 3),
        lambda a: a.reshape(np.array([9, 16])),
        lambda a: a.T,
        lambda a: a.transpose(),
        lambda a: a.transpose(-1, 0, 1),
        lambda a: np.transpose(a, (1, 0, 2)),
        lambda a: np.transpose(a),
        lambda a: np.reshape(a, (8, 18)),
    ]:
        assert_same(change(mat).get(), change(IMAGE))
    mat.reshape(-1)[0] = 1
    assert mat[0, 0, 0].item() == 1
    for shape in [(5, -1), (-1, -1), (-2, -72), (0, -1)]:
        with pytest.raises(ValueError, match="cannot become"):
            mat.reshape(shape)


def test_as_numbers_and_sequences(device):
    mat = UMat(IMAGE, device)
    assert (int(mat[1, 2, 0]), float(mat[1, 2, 1]), bool(mat[1, 2, 2])) == (*IMAGE[1, 2, :2], IMAGE[1, 2, 2] != 0)
    assert [int(value) for value in mat[1, 2]] == IMAGE[1, 2].tolist()
    assert (str(mat[1, 2, 0]), f"{mat[1, 2, 0]:4}", str(mat)) == (str(IMAGE[1, 2, 0]), f"{IMAGE[1, 2, 0]:4}", repr(mat))
    assert np.mean(mat) == IMAGE.mean()
    with pytest.raises(ValueError, match="one element"):
        bool(mat)


def test_numpy_shares_only_on_the_cpu(accelerator):
    mat = UMat(IMAGE, "cpu")
    np.asarray(mat[::-1], copy=False)[0] = 5
    assert_same(mat[-1], np.full((8, 3), 5, np.uint8))
    with pytest.raises(ValueError, match="is a copy"):
        np.asarray(mat.to(accelerator), copy=False)


def test_a_handle_names_the_whole_buffer(device):
    mat = UMat(IMAGE, device)
    assert mat.handle(umat.ACCESS_READ) == mat[2:].handle(umat.ACCESS_RW) != 0
    assert mat[2:].offset == 2 * mat.strides[0]
