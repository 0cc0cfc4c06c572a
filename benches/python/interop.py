"""umat beside PyTorch, CuPy and CV-CUDA on one NVIDIA GPU: that memory is shared in order, and what a small call costs.

It needs umat's wheels and PyTorch, and leaves out a peer that is not installed. The status is 1 if a check fails.
"""

import argparse
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

import umat as cv

torch: Any = import_module("torch")
SIDE = 64
#: About 20 µs of a busy stream before each write, so that work which is not ordered after it reads stale pixels.
DELAY_CYCLES = 40_000


def expect(holds: object, what: str) -> None:
    if not holds:
        raise AssertionError(what)


def pytorch_round_trip(rounds: int) -> str:
    """Each round has new tensors, so both libraries' pools reuse memory that the other has just used."""
    with torch.cuda.stream(torch.cuda.Stream()):
        base = torch.randint(0, 100, (256, 256, 3), dtype=torch.uint8, device="cuda")
        blurred = torch.as_tensor(cv.GaussianBlur(base.cpu().numpy(), (5, 5), 1.1), device="cuda")
        wrong = torch.zeros((), dtype=torch.int64, device="cuda")
        for index in range(rounds):
            torch.cuda._sleep(DELAY_CYCLES)
            sent = base + index % 150
            frame = cv.from_dlpack(sent)
            result = cv.GaussianBlur(frame, (5, 5), 1.1)
            received = torch.from_dlpack(result)
            if index < 3:
                expect(frame.handle(cv.ACCESS_READ) + frame.offset == sent.data_ptr(), "the import is a copy")
                expect(result.handle(cv.ACCESS_READ) + result.offset == received.data_ptr(), "the export is a copy")
            del sent, frame, result
            torch.cuda._sleep(DELAY_CYCLES)
            wrong += (received != blurred + index % 150).any()
            del received
        expect(wrong.item() == 0, f"{wrong.item()} of {rounds} rounds were wrong")
    return f"{rounds} rounds right"


def umat_is_the_slow_side(rounds: int) -> str:
    """A consumer that did not wait would read the result long before a large blur has written it."""
    with torch.cuda.stream(torch.cuda.Stream()):
        wrong = torch.zeros((), dtype=torch.int64, device="cuda")
        for index in range(rounds // 20):
            sent = torch.full((2160, 3840, 3), index % 251, dtype=torch.uint8, device="cuda")
            received = torch.from_dlpack(cv.GaussianBlur(cv.from_dlpack(sent), (31, 31), 0))
            wrong += (received[-1] != index % 251).any()
        expect(wrong.item() == 0, f"{wrong.item()} rounds were wrong")
    return f"{rounds // 20} rounds right"


def pytorch_views(_rounds: int) -> str:
    """On the default stream: a permuted batch, a slice at an odd address, and a write into PyTorch's memory."""
    batch = torch.randint(0, 256, (2, 3, 45, 67), dtype=torch.uint8, device="cuda")
    expected = cv.GaussianBlur(batch.permute(0, 2, 3, 1).cpu().numpy(), (5, 5), 0)
    permuted = cv.GaussianBlur(cv.from_dlpack(batch.permute(0, 2, 3, 1)), (5, 5), 0)
    expect(np.array_equal(torch.from_dlpack(permuted).cpu().numpy(), expected), "a permuted tensor")
    planar = cv.GaussianBlur(cv.from_dlpack(batch, layout="NCHW"), (5, 5), 0)
    expect(np.array_equal(torch.from_dlpack(planar.transpose(0, 2, 3, 1)).cpu().numpy(), expected), "an NCHW tensor")
    part = batch[1, 2, 1:, 3:]
    expected = cv.GaussianBlur(part.cpu().numpy(), (5, 5), 0)
    shared = cv.from_dlpack(part)
    cv.GaussianBlur(shared, (5, 5), 0, dst=shared)
    expect(np.array_equal(torch.from_dlpack(shared).cpu().numpy(), expected), "a slice, in place")
    expect(np.array_equal(part.cpu().numpy(), expected), "the slice's owner")
    return "right"


def cupy_round_trip(rounds: int) -> str:
    cupy: Any = import_module("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        pixels = np.random.default_rng(0).integers(0, 100, (1080, 1920, 3), np.uint8)
        base, blurred = cupy.asarray(pixels), cupy.asarray(cv.GaussianBlur(pixels, (5, 5), 1.1))
        wrong = cupy.zeros((), np.int64)
        for index in range(rounds // 5):
            sent = base + np.uint8(index % 150)
            frame = cv.from_dlpack(sent)
            if index == 0:
                expect(cupy.from_dlpack(frame).data.ptr == sent.data.ptr, "the round trip is a copy")
            wrong += (cupy.from_dlpack(cv.GaussianBlur(frame, (5, 5), 1.1)) != blurred + np.uint8(index % 150)).any()
        expect(int(wrong) == 0, f"{int(wrong)} rounds were wrong")
    return f"{rounds // 5} rounds right"


def small_calls() -> dict[tuple[str, str], Callable[[], object]]:
    """Each operation in each library that has it as one call. All allocate their result."""
    tensor = torch.randint(0, 256, (SIDE, SIDE, 3), dtype=torch.uint8, device="cuda")
    planes = tensor.permute(2, 0, 1)[None].float().contiguous()
    frame, floats = cv.UMat(tensor.cpu().numpy(), "cuda"), cv.UMat(planes.cpu().numpy(), "cuda", layout="NCHW")
    interpolate = torch.nn.functional.interpolate
    calls: dict[tuple[str, str], Callable[[], object]] = {
        ("add", "umat"): lambda: cv.add(frame, frame),
        ("add", "PyTorch"): lambda: torch.add(tensor, tensor),
        ("resize f32", "umat"): lambda: cv.resize(floats, (48, 48)),
        ("resize f32", "PyTorch"): lambda: interpolate(planes, (48, 48), mode="bilinear"),
        ("resize u8", "umat"): lambda: cv.resize(frame, (48, 48)),
        ("to gray", "umat"): lambda: cv.cvtColor(frame, cv.COLOR_BGR2GRAY),
        ("Gaussian 5x5", "umat"): lambda: cv.GaussianBlur(frame, (5, 5), 1.1),
    }
    if find_spec("cvcuda"):
        cvcuda: Any = import_module("cvcuda")
        image, to_gray, linear = cvcuda.as_tensor(tensor, "HWC"), cvcuda.ColorConversion.BGR2GRAY, cvcuda.Interp.LINEAR
        calls["resize u8", "CV-CUDA"] = lambda: cvcuda.resize(image, (48, 48, 3), linear)
        calls["to gray", "CV-CUDA"] = lambda: cvcuda.cvtcolor(image, to_gray)
        calls["Gaussian 5x5", "CV-CUDA"] = lambda: cvcuda.gaussian(image, (5, 5), (1.1, 1.1))
    return calls


def call_costs(rounds: int) -> str:
    """Wall-clock time for a run of calls and the wait after it. The libraries take turns, and the median run counts."""
    calls, count = small_calls(), rounds // 5
    times: dict[tuple[str, str], list[float]] = {key: [] for key in calls}
    for _ in range(10):
        for key, call in calls.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(count):
                call()
            cv.synchronize()
            torch.cuda.synchronize()
            times[key].append((time.perf_counter() - start) / count * 1e6)
    # The first run compiles.
    costs = {key: statistics.median(runs[1:]) for key, runs in times.items()}
    for (operation, library), cost in sorted(costs.items()):
        print(f"  {operation:14}{library:9}{cost:6.2f} µs")
    ahead = [f"{peer}'s {name}" for (name, peer), cost in costs.items() if cost < costs[name, "umat"]]
    expect(not ahead, f"umat costs more than {', '.join(ahead)}")
    return f"under {' and '.join(sorted({library for _, library in costs} - {'umat'}))}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10_000)
    rounds = parser.parse_args().rounds
    print(f"{torch.cuda.get_device_name()}, umat {cv.__version__}, PyTorch {torch.__version__}")
    checks = [call_costs, pytorch_round_trip, umat_is_the_slow_side, pytorch_views]
    status = 0
    for check in checks + ([cupy_round_trip] if find_spec("cupy") else []):
        try:
            with cv.strict():
                print(f"{check.__name__}: {check(rounds)}", flush=True)
        except Exception:  # noqa: BLE001 (the other checks still run)
            print(f"{check.__name__}: FAILED\n{traceback.format_exc()}", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
