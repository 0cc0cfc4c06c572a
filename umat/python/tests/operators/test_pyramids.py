import cv2
import pytest
from oracle import PLACES, check, check_batch, rejects
from pictures import F32, F64, I16, U8, U16, images, noise, photo

TYPES = [U8, U16, I16, F32, F64]
BORDERS = [cv2.BORDER_REFLECT_101, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_WRAP]


def check_level(function, src, *arguments, **where):
    tolerance = 1e-6 if src.dtype.kind == "f" else 0
    check(lambda cv, a: getattr(cv, function)(a, None, *arguments), src, tolerance=tolerance, **where)


def test_down():
    for src in images(TYPES):
        for border in BORDERS:
            check_level("pyrDown", src, None, border)
        # cv2 centres a column that lies wholly beyond the image on the wrong pixel.
        for offset in [0, 1]:
            check_level("pyrDown", src, (max(src.shape[1] // 2, 1), max(src.shape[0] // 2 + offset, 1)))


def test_up():
    for src in images(TYPES):
        check_level("pyrUp", src)
        # cv2 leaves the extra column of a one-column image unset.
        for offset in [-1, 1] if src.shape[1] > 1 else [-1]:
            check_level("pyrUp", src, [2 * side + offset for side in src.shape[1::-1]])


@pytest.mark.parametrize("index", range(2))
def test_on_devices(device, index):
    src, where = [photo(), noise((37, 131), F32)][index], {"device": device, "place": PLACES[index]}
    check_level("pyrDown", src, None, BORDERS[-index], **where)
    check_level("pyrUp", src, **where)


def test_batches():
    check_batch(lambda cv, a: cv.pyrUp(cv.pyrDown(a)), noise((2, 21, 35, 3)), layout="NCHW")


def test_mistakes():
    src = noise((9, 11))
    rejects(lambda cv, a: cv.pyrDown(a, dstsize=(3, 5)), src, match="within a pixel of half 11x9, got 3x5")
    rejects(lambda cv, a: cv.pyrUp(a, dstsize=(24, 18)), src, match="within a pixel of twice 11x9, got 24x18")
    rejects(lambda cv, a: cv.pyrDown(a, borderType=cv.BORDER_CONSTANT), src, match="got constant")
    rejects(lambda cv, a: cv.pyrUp(a, borderType=cv.BORDER_REPLICATE), src, match="must be BORDER_DEFAULT")
    rejects(lambda cv, a: cv.pyrDown(a), src.astype("i4"), match="src must be u8, u16, i16")
