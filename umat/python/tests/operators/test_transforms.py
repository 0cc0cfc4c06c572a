"""The matrices and maps that the warps take."""

from functools import partial

import cv2
import numpy as np
import pytest
from oracle import assert_same, check, ours, refuses, rejects, theirs
from pictures import F32, F64

import umat

check_on_host = partial(check, launches=False)
CAMERA = np.array([[121.5, 0, 83.2], [0, 119.0, 58.7], [0, 0, 1]])
LENS = np.array([-0.21, 0.07, 0.002, -0.001, 0.01, 0.02, -0.01, 0.003, 0.001, -0.002, 0.003, 0.001, 0.02, -0.03])
SQUARE = np.float32([[0, 0], [640, 0], [640, 480], [0, 480]])


def test_rotations(rng):
    for x, y, angle, scale in rng.uniform(-720, 720, (50, 4)):
        arguments = (x, y), angle, scale / 300
        check_on_host(lambda cv, arguments=arguments: cv.getRotationMatrix2D(*arguments), tolerance=1e-10)


def test_inverses(rng):
    for dtype, tolerance in [(F64, 1e-12), (F32, 1e-5)]:
        for matrix in [np.eye(2, 3) + rng.uniform(-0.4, 0.4, (2, 3)), np.ones((2, 3))]:
            check_on_host(lambda cv, m: cv.invertAffineTransform(m), matrix.astype(dtype), tolerance=tolerance)


def test_transforms_from_points(rng):
    for _ in range(50):
        src, dst = ((SQUARE + rng.integers(-100, 100, (4, 2))).astype(F32) for _ in range(2))
        check_on_host(lambda cv, a, b: cv.getAffineTransform(a, b), src[:3], dst[:3, None], tolerance=1e-9)
        check_on_host(lambda cv, a, b: cv.getPerspectiveTransform(a, b), src, dst, tolerance=1e-9)


def test_the_origin_may_go_to_infinity():
    src = np.float32([[1, 1], [2, 1], [2, 2], [1, 3]])
    dst = np.float32([[1 / x, y / x] for x, y in src])
    assert_same(cv2.perspectiveTransform(src[None], umat.getPerspectiveTransform(src, dst))[0], dst, 1e-6)


@pytest.mark.parametrize("count", [0, 4, 5, 8, 12, 14])
def test_undistortion_maps(count):
    rotation, projection = (
        cv2.Rodrigues(np.array([0.02, -0.05, 0.1]))[0],
        np.c_[CAMERA * [[0.9], [0.8], [1]], [7, 0, 0]],
    )
    for arguments in [(None, None), (rotation, CAMERA), (np.eye(3), projection)]:

        def maps(cv, kind, arguments=arguments):
            return cv.initUndistortRectifyMap(CAMERA, LENS[:count] if count else None, *arguments, (163, 120), kind)

        check_on_host(partial(maps, kind=cv2.CV_32FC1), tolerance=2e-5)
        pairs, nothing = ours(partial(maps, kind=cv2.CV_32FC2), launches=False)
        assert nothing is None
        assert_same(pairs, theirs(partial(maps, kind=cv2.CV_32FC2))[0], 2e-5)
        check_on_host(partial(maps, kind=cv2.CV_16SC2))


def test_mistakes():
    line = np.float32([[0, 0], [1, 1], [5, 0], [3, 3]])
    rejects(lambda cv: cv.getAffineTransform(SQUARE, SQUARE), match=r"src must be 3 x 2 coordinates, got the shape \(4")
    refuses(lambda cv: cv.getRotationMatrix2D(5, 1, 1), match="center must be")
    refuses(lambda cv: cv.getAffineTransform(line[[0, 1, 3]], SQUARE[:3]), match="three points of src lie on one line")
    refuses(lambda cv: cv.getPerspectiveTransform(SQUARE, line), match="three points of dst lie on one line")
    refuses(lambda cv: cv.getPerspectiveTransform(SQUARE, line * np.nan), match="must be finite")

    def maps(cv, lens=LENS, camera=CAMERA, size=(8, 6), kind=cv2.CV_32FC1):
        return cv.initUndistortRectifyMap(camera, lens, None, None, size, kind)

    rejects(partial(maps, lens=LENS[:3]), match="4, 5, 8, 12 or 14 coefficients, or none, got 3")
    rejects(partial(maps, kind=cv2.CV_64F), match="m1type must be")
    refuses(partial(maps, size=(1 << 20, 1 << 20)), match="size must be from 1 to")
    refuses(partial(maps, camera=np.zeros((3, 3))), match="must be invertible")
