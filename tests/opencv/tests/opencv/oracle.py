"""Evaluates expressions on arrays with OpenCV, for `oracle.rs`.

A request is a line with the number of arrays and the expression, and then the arrays, which it calls `a`, `b` and
`c`. An array is a line with its type and shape, and then its bytes. The reply is an array, or a line that starts
with `error`.
"""

import importlib.util
import sys
from pathlib import Path

import cv2
import numpy as np

TYPES = {"u8": "u1", "i8": "i1", "u16": "u2", "i16": "i2", "i32": "i4", "f16": "f2", "f32": "f4", "f64": "f8"}


def photograph(name: str, dtype: str, channels: int) -> np.ndarray:
    """One of scikit-image's photographs, over the range of u8 or u16, or in 0..1."""
    package = importlib.util.find_spec("skimage")
    assert package and package.origin, "scikit-image is not installed"
    colour = cv2.imread(str(Path(package.origin).parent / "data" / name))
    assert colour is not None, f"scikit-image has no {name}"
    pixels = np.dstack([colour, colour[::-1, ::-1, 1]])[..., :channels]
    if dtype == "u16":
        return pixels.astype("u2") << 8 | pixels[::-1]
    return pixels.astype("f4") / 255 if dtype == "f32" else pixels


def read_array() -> np.ndarray:
    name, *sides = sys.stdin.buffer.readline().decode().split()
    dtype, shape = np.dtype(TYPES[name]), [int(side) for side in sides]
    return np.frombuffer(sys.stdin.buffer.read(dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape).copy()


def encode(array: np.ndarray) -> bytes:
    name = next(name for name, code in TYPES.items() if array.dtype == code)
    return f"{name} {' '.join(map(str, array.shape))}\n".encode() + array.tobytes()


def main() -> None:
    cv2.ipp.setUseIPP(False)
    cv2.setNumThreads(1)
    while request := sys.stdin.buffer.readline().decode():
        count, expression = request.split(" ", 1)
        arrays = {name: read_array() for name in "abc"[: int(count)]}
        try:
            reply = encode(eval(expression, {"cv2": cv2, "np": np, "photograph": photograph, **arrays}))
        except Exception as error:
            reply = f"error {error!r}\n".encode()
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


main()
