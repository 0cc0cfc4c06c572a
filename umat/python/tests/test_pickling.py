"""Pickles, and Dask, which needs them."""

import pickle
from pathlib import Path

import child
import cv2
import numpy as np
import pytest
from oracle import assert_same
from pictures import ALL_TYPES, noise, photo

import umat

# Every later release must read this, and so it must never be changed.
VERSION_1 = (
    b"\x80\x03cumat._pickling\nload\n(K\x01X\x03\x00\x00\x00<i2K\x01K\x02K\x02\x87X\x03\x00\x00\x00CHW"
    b"X\x07\x00\x00\x00cuda:99C\x08\x01\x00\xfe\xff\x00\x01\x04\x00tR."
)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_round_trip_keeps_everything(device, protocol):
    mat = umat.UMat(noise((3, 4, 6), np.float32), device, layout="CHW")[:, 1:]
    back = pickle.loads(pickle.dumps(mat, protocol))
    assert (back.device, back.layout) == (mat.device, "CHW")
    assert_same(back, mat.get())


def test_every_type_and_odd_shapes():
    for dtype in ALL_TYPES:
        for shape in [(), (0, 3), (5,), (1, 2, 1, 2, 3)]:
            array = np.asarray(noise(shape, dtype))
            assert_same(pickle.loads(pickle.dumps(umat.UMat(array), 5)), array)
    assert pickle.loads(pickle.dumps(umat.UMat())).get() is None


def test_the_elements_can_travel_beside_the_pickle():
    buffers = []
    pickled = pickle.dumps(umat.UMat(photo()), 5, buffer_callback=buffers.append)
    assert len(pickled) < 200
    assert_same(pickle.loads(pickled, buffers=buffers), photo())


def test_version_1_is_read_even_without_its_device():
    mat = pickle.loads(VERSION_1)
    assert (mat.device, mat.layout) == (umat.default_device(), "CHW")
    assert_same(mat, np.int16([[[1, -2], [256, 4]]]))


def test_a_later_version_asks_for_an_upgrade():
    with pytest.raises(pickle.UnpicklingError, match="format 2; upgrade umat"):
        pickle.loads(VERSION_1.replace(b"(K\x01", b"(K\x02"))


def test_the_dask_example_on_two_workers(tmp_path):
    (tmp_path / "in").mkdir()
    originals = {f"{index}.png": np.roll(photo(), 40 * index, axis=1) for index in range(6)}
    for name, image in originals.items():
        cv2.imwrite(str(tmp_path / "in" / name), image)
    code = """
        import sys
        from pathlib import Path
        sys.path.append(sys.argv[1])
        from dask_folder import Client, load, process, shrink, start

        folder = Path(sys.argv[2])
        with start(["opencl", "vulkan"]) as cluster, Client(cluster) as client:
            assert len(process(client, folder / "in", folder / "out")) == 6
            first = client.submit(load, folder / "in/0.png", workers=[0], pure=False)
            second = client.submit(shrink, first, workers=[1], pure=False)
            for worker, image in enumerate([first, second]):
                print(client.submit(lambda image: image.device.backend, image, workers=[worker]).result())
            assert np.array_equal(second.result().get(), cv.imread(str(folder / "out/0.png")))
    """
    assert child.run(code, Path(__file__).parents[1] / "examples", tmp_path, UMAT_STRICT=1).split() == [
        "opencl",
        "vulkan",
    ]
    for name, image in originals.items():
        scale = 256 / image.shape[1]
        expected = cv2.resize(cv2.GaussianBlur(image, (0, 0), 0.5 / scale), None, fx=scale, fy=scale)
        assert_same(cv2.imread(str(tmp_path / "out" / name)), expected)
