"""A user's machine: an empty folder away from the checkout, and none of umat's settings."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

BLUR = """
import sys, numpy as np, umat as cv
with cv.strict():
    result = cv.GaussianBlur(cv.UMat(np.load("image.npy"), sys.argv[1]), (11, 11), 3)
assert result.device.backend == sys.argv[1] and cv.stats(result.device)["launches"] > 0
np.save("blurred.npy", result.get())
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "environment/bin/python"
        image = np.random.default_rng(0).integers(0, 256, (90, 121, 3), np.uint8)
        np.save(folder / "image.npy", image)
        cv2.ipp.setUseIPP(False)
        self.expected = cv2.GaussianBlur(image, (11, 11), 3)

    def run(self, *command, fails=False, **settings):
        """Gives all that the command printed."""
        clean = {name: value for name, value in os.environ.items() if not name.startswith(("UMAT_", "PYTHON", "PYO3_"))}
        environment = {**clean, "UMAT_CACHE_DIR": self.folder / "cache", **settings}
        finished = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        assert (finished.returncode != 0) == fails, finished.stdout + finished.stderr
        return finished.stdout + finished.stderr

    def pip_install(self, *arguments, **settings):
        if not self.python.exists():
            self.run(sys.executable, "-m", "venv", "environment")
        self.run(self.python, "-m", "pip", "install", "--disable-pip-version-check", *arguments, **settings)

    def blur_in_python(self, device, fails=False):
        output = self.run(self.python, "-c", BLUR, device, fails=fails)
        return output if fails else self.check_result()

    def blur_by_command(self, umat, device):
        self.run(
            umat, "run", "image.npy", "blurred.npy", "gaussian_blur:ksize=11,sigma=3", "--device", device, "--strict"
        )
        self.check_result()

    def check_result(self):
        np.testing.assert_array_equal(np.load(self.folder / "blurred.npy"), self.expected)
        (self.folder / "blurred.npy").unlink()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
