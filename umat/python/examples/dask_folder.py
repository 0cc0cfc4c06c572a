"""Makes a thumbnail of every image in a folder, with one Dask worker for each device.

pip install "umat-hal[all]" "dask[distributed]" opencv-python-headless
python dask_folder.py photos thumbnails --devices cuda:0 cuda:1
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from distributed import Client, LocalCluster, Worker, WorkerPlugin

import umat as cv

WIDTH = 256


class DevicePerWorker(WorkerPlugin):
    """On a cluster of several machines, start each worker with its own `UMAT_DEVICE` instead."""

    def __init__(self, devices: Sequence[str]) -> None:
        self.devices = devices

    def setup(self, worker: Worker) -> None:
        os.environ["UMAT_DEVICE"] = self.devices[int(str(worker.name))]


def start(devices: Sequence[str]) -> LocalCluster:
    """A cluster on this machine."""
    plugins = (DevicePerWorker(devices),)
    return LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=len(devices), threads_per_worker=2, dashboard_address="127.0.0.1:0", plugins=plugins
    )


def load(path: Path) -> cv.UMat:
    image = cv.imread(str(path))
    if image is None:
        raise ValueError(f"{path} is not an image")
    return cv.UMat(image)


def shrink(image: cv.UMat) -> cv.UMat:
    """If Dask moves the image here from another worker, it arrives on this worker's device."""
    scale = WIDTH / image.shape[1]
    return cv.resize(cv.GaussianBlur(image, (0, 0), max(0.5 / scale, 0.5)), None, fx=scale, fy=scale)


def save(image: cv.UMat, path: Path) -> str:
    if not cv.imwrite(str(path), image.get()):
        raise OSError(f"cannot write {path}")
    return f"{path} on {image.device}"


def process(client: Client, source: Path, destination: Path) -> list[str]:
    paths = sorted(path for path in source.iterdir() if path.suffix.lower() in (".png", ".jpg", ".jpeg"))
    destination.mkdir(parents=True, exist_ok=True)
    # With no name for the images in between, Dask frees each as soon as it has been used.
    saved = client.map(save, client.map(shrink, client.map(load, paths)), [destination / path.name for path in paths])
    return [future.result() for future in saved]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("destination", type=Path)
    parser.add_argument("--devices", nargs="+", required=True, help="one for each worker")
    arguments = parser.parse_args()
    with start(arguments.devices) as cluster, Client(cluster) as client:  # type: ignore[no-untyped-call]
        print(*process(client, arguments.source, arguments.destination), sep="\n")


if __name__ == "__main__":
    main()
