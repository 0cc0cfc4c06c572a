"""Making a network's input on one NVIDIA GPU: umat beside CV-CUDA.

It needs umat's wheels, PyTorch and scikit-image, and leaves out CV-CUDA if that is absent. Each result is checked against
separate calls on umat's CPU backend. A way that fails says so, and the others go on; the status is 1 if it was umat's.

Inputs are on the device already. "Device" is the time between two events, with the calls queued behind a sleeping
kernel, so it leaves out the host's share. "Wall" is the host's time from an idle device to a finished one.
"""

import argparse
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import CudaEvents, WallClock, measure

import umat as cv

torch: Any = import_module("torch")
cvcuda: Any = import_module("cvcuda") if find_spec("cvcuda") else None

PHOTOGRAPHS = [getattr(import_module("skimage.data"), name)() for name in ("astronaut", "chelsea", "coffee", "rocket")]
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

#: Sets a way up, and gives its call. That returns the result, on the device.
Setup = Callable[[], Callable[[], Any]]


@dataclass
class Workload:
    name: str
    expected: NDArray[np.floating[Any]]
    #: One level of a u8 pixel, in the result.
    level: float
    ours: dict[str, Setup]
    theirs: dict[str, Setup]


def picture(rng: np.random.Generator, width: int, height: int) -> NDArray[np.uint8]:
    """One of scikit-image's photographs, at this size."""
    return np.asarray(cv.resize(PHOTOGRAPHS[rng.integers(len(PHOTOGRAPHS))], (width, height)))


def photographs(device: str, interpolation: str) -> Workload:
    rng, side, code = np.random.default_rng(0), 224, getattr(cv, f"INTER_{interpolation}")
    images = [picture(rng, *rng.integers(300, 1001, 2).tolist()) for _ in range(256)]
    resized = np.stack([cv.resize(image, (side, side), interpolation=code, antialias=True) for image in images])
    expected = ((resized / 255 - MEAN) / STD).astype(np.float32).transpose(0, 3, 1, 2)

    def preprocess() -> Callable[[], Any]:
        batch, named = cv.ImageBatch(images, device), {"scale": 1 / 255, "mean": MEAN, "std": STD}
        return lambda: cv.preprocess(batch, (side, side), interpolation=code, antialias=True, **named)[0]  # type: ignore[arg-type]

    def peer(resize: str, is_tail_fused: bool) -> Callable[[], Any]:
        """The resize writes into the images of one tensor, so that nothing need be stacked."""
        count, interp = len(images), getattr(cvcuda.Interp, interpolation)
        source = cvcuda.as_images([torch.as_tensor(image, device="cuda") for image in images], cvcuda.Format.RGB8)
        small = torch.empty((count, side, side, 3), dtype=torch.uint8, device="cuda")
        targets, stacked = cvcuda.as_images(list(small), cvcuda.Format.RGB8), cvcuda.as_tensor(small, "NHWC")
        mean, factor = [255 * number for number in MEAN], [1 / (255 * number) for number in STD]
        per_channel = [_tensor(np.array([[[numbers]]], np.float32), "NHWC") for numbers in (mean, factor)]
        whole, unflipped = (
            _tensor(np.array([[[[0, 0, side, side]]]] * count, np.int32), "NHWC"),
            _tensor(np.full(count, 2, np.int32), "N"),
        )
        named = {"interp": interp} if resize == "pillowresize" else {"interpolation": interp, "antialias": True}
        planes, floats, result = (
            cvcuda.Tensor(expected.shape, dtype, "NCHW") for dtype in (np.uint8, np.float32, np.float32)
        )

        def call() -> Any:
            getattr(cvcuda, f"{resize}_into")(targets, source, **named)
            if is_tail_fused:
                return cvcuda.crop_flip_normalize_reformat_into(result, targets, whole, unflipped, *per_channel)
            cvcuda.convertto_into(floats, cvcuda.reformat_into(planes, stacked))
            return cvcuda.normalize_into(result, floats, mean, factor)

        return call

    tails = {"reformat, convertto, normalize": False, "crop_flip_normalize_reformat": True}
    theirs: dict[str, Setup] = {
        f"{resize}, {tail}": partial(peer, resize, is_fused)
        for resize in ("pillowresize", "hq_resize")
        for tail, is_fused in tails.items()
    }
    name = f"256 images of 300 to 1000 pixels a side to 224x224, antialiased {interpolation.lower()}, normalised"
    return Workload(name, expected, 1 / (255 * min(STD)), {"preprocess": preprocess}, theirs)


def video(device: str) -> Workload:
    rng, size = np.random.default_rng(1), (640, 360)
    frames = np.stack([picture(rng, 1920, 1080) for _ in range(32)])
    expected = (cv.resize(frames, size)[..., ::-1] / np.float32(255)).transpose(0, 3, 1, 2)

    def separate_calls(batch: cv.UMat) -> Any:
        return cv.dnn.blobFromImages(cv.resize(batch, size), 1 / 255, swapRB=True)

    def preprocess() -> Callable[[], Any]:
        batch = cv.UMat(frames, device)
        return lambda: cv.preprocess(batch, size, scale=1 / 255, swapRB=True)[0]

    def graph() -> Callable[[], Any]:
        batch = cv.UMat(frames, device)
        return partial(cv.Graph(separate_calls, batch), batch)

    def peer() -> Callable[[], Any]:
        source, result = _tensor(frames, "NHWC"), cvcuda.Tensor(expected.shape, np.float32, "NCHW")
        named = {"manip": cvcuda.ChannelManip.REVERSE, "scale": 1 / 255}
        return partial(
            cvcuda.resize_crop_convert_reformat_into, result, source, size, cvcuda.Interp.LINEAR, (0, 0), **named
        )

    ours: dict[str, Setup] = {
        "preprocess": preprocess,
        "separate calls in a Graph": graph,
        "separate calls": lambda: partial(separate_calls, cv.UMat(frames, device)),
    }
    return Workload(
        "32 x 1080p to 640x360 RGB f32 NCHW", expected, 1 / 255, ours, {"resize_crop_convert_reformat": peer}
    )


def _tensor(array: Any, layout: str) -> Any:
    return cvcuda.as_tensor(torch.as_tensor(array, device="cuda"), layout)


def finish() -> None:
    cv.synchronize()
    torch.cuda.synchronize()


def check(result: Any, workload: Workload) -> float:
    """The largest error, in levels of a u8 pixel. umat may have none, and a peer less than one on average."""
    finish()
    is_ours = isinstance(result, cv.UMat)
    got = result.get() if is_ours else torch.as_tensor(result.cuda(), device="cuda").cpu().numpy()
    errors = np.abs(got - workload.expected) / workload.level
    if not (errors.max() < 1e-3 if is_ours else errors.mean() < 1):
        raise AssertionError(f"it is off by {errors.mean():.3f} levels on average, and by up to {errors.max():.3f}")
    return float(errors.max())


def time_ways(
    library: str, ways: dict[str, Setup], workload: Workload, events: CudaEvents | None
) -> list[float | None]:
    """Prints a line for each way, and gives its best time, or None if it failed."""
    times: list[float | None] = []
    for name, setup in ways.items():
        try:
            call = setup()
            finish()
            error, spent = check(call(), workload), [measure([call], WallClock(finish))]
            # Events cannot time a call that waits for the device.
            with suppress(RuntimeError):
                spent += [measure([call], events)] if events else []
            figures = "".join(f"{figure:9.1f}" for figure in [error, *spent])
            print(f"  {library:8}{name:46}{figures}", flush=True)
            times.append(min(spent))
        except Exception:  # noqa: BLE001 (the other ways still run)
            print(f"  {library:8}{name}: FAILED\n{traceback.format_exc(limit=-2)}", flush=True)
            times.append(None)
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("device", nargs="?", default="cuda", help="umat's; on others than cuda only the wall counts")
    device, status = parser.parse_args().device, 0
    peer = f"CV-CUDA {cvcuda.__version__}" if cvcuda else "CV-CUDA is not installed, and is skipped"
    print(f"{torch.cuda.get_device_name()}, umat {cv.__version__} on {device}, {peer}")
    events = CudaEvents()
    torch.cuda.set_stream(torch.cuda.ExternalStream(events.stream))
    for make in (partial(photographs, device, "LINEAR"), partial(photographs, device, "CUBIC"), partial(video, device)):
        workload = make()
        print(f"{workload.name}\n{'error':>65}{'wall µs':>9}{'device':>9}")
        with cv.strict():
            ours = time_ways("umat", workload.ours, workload, events if device == "cuda" else None)
        status |= None in ours
        if cvcuda:
            with cvcuda.as_stream(torch.cuda.current_stream()):
                theirs = [spent for spent in time_ways("CV-CUDA", workload.theirs, workload, events) if spent]
            if theirs and ours[0]:
                print(f"  preprocess is {min(theirs) / ours[0]:.2f} times as fast as CV-CUDA's best way")
    return status


if __name__ == "__main__":
    sys.exit(main())
