"""Runs the command in the current folder, which is the test's own."""

import os
import subprocess
from pathlib import Path

import numpy as np

UMAT = os.environ["UMAT_TEST_COMMAND"]
DTYPES = ["u1", "i1", "u2", "i2", "i4", "f2", "f4", "f8"]


def attempt(*arguments, device="cpu"):
    command = [UMAT, "run", *arguments, "--device", device, "--strict"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run(*arguments, device="cpu"):
    done = attempt(*arguments, device=device)
    assert done.returncode == 0, (arguments, done.stderr)
    return done.stdout


def refused(source, target, expected):
    Path(target).write_text("precious")
    done = attempt(source, target)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and expected in done.stderr, (source, target, done)
    assert Path(target).read_text() == "precious"


def same(actual, expected, what, within=0):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (what, actual.dtype, actual.shape)
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=0, atol=within, err_msg=what)


def reads_as(name, expected, within=0):
    run(name, "read.npy")
    same(np.load("read.npy"), expected, name, within)


def noise(channels, dtype=np.uint8):
    shape = (21, 35) if channels == 1 else (21, 35, channels)
    generator = np.random.default_rng(channels)
    if np.issubdtype(dtype, np.floating):
        return generator.normal(size=shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def swapped(image):
    """RGB as BGR, or the reverse."""
    image = np.asarray(image)
    return image[..., [2, 1, 0, 3][: image.shape[2]]] if image.ndim == 3 and image.shape[2] > 2 else image
