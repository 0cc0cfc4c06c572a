"""Finding and choosing devices, and the life of a process."""

import os
import pickle
from pathlib import Path

import child
import pytest

import umat

OPENCL_PLUGIN = Path(os.environ["UMAT_PLUGIN_PATH"], "libumat_backend_opencl.so")


def test_a_device_is_its_name(accelerator):
    cpu, *others = umat.devices()
    assert (cpu, str(cpu), cpu.backend, cpu.kind) == ("cpu", "cpu", "cpu", "cpu")
    device = umat.UMat(1, 1, umat.CV_8U, device=accelerator).device
    assert device in others and type(str(device)) is str
    assert device.product and device.driver and device.memory_bytes > 0
    assert pickle.loads(pickle.dumps(device)).product == device.product


def test_stats_count_each_device(accelerator):
    mat = umat.UMat(8, 8, umat.CV_8U, device=accelerator)
    before = [umat.stats(name)["launches"] for name in ("cpu", accelerator, None)]
    umat.add(mat, mat)
    umat.synchronize(accelerator)
    assert [umat.stats(name)["launches"] for name in ("cpu", accelerator, None)] == [
        before[0],
        before[1] + 1,
        before[2] + 1,
    ]
    assert all(f"`{key}`" in umat.stats.__doc__ for key in umat.stats())


def test_work_on_the_cpu_loads_no_plugin_and_no_cv2():
    code = """
        import sys
        cv.GaussianBlur(cv.UMat(cv.add(np.ones((4, 4), np.uint8), 1), "cpu"), (3, 3), 0).get()
        print("umat_backend" in open("/proc/self/maps").read(), "cv2" in sys.modules)
    """
    assert child.run(code) == "False False"


def test_a_missing_backend_names_its_package():
    code = """
        for make in [lambda: cv.UMat(np.ones(3), "cuda:0"), lambda: cv.add(np.ones(9), 1)]:
            try:
                make()
            except cv.error as error:
                print(error)
    """
    by_name, by_setting = child.run(code, UMAT_PLUGIN_PATH=None, UMAT_DEVICE="vulkan").splitlines()
    assert by_name.endswith("`pip install umat-hal-cuda`")
    assert by_setting.startswith("UMAT_DEVICE") and by_setting.endswith("`pip install umat-hal-vulkan`")


def test_any_package_can_bring_a_backend_and_a_broken_one_only_warns(tmp_path):
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme/__init__.py").write_text("raise SystemExit('it must not be imported')")
    (tmp_path / "acme" / OPENCL_PLUGIN.name).symlink_to(OPENCL_PLUGIN)
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[umat.backends]\nbroken = absent\nopencl = acme\n")
    code = """
        import sys, warnings
        sys.path.append(sys.argv[1])
        with warnings.catch_warnings(record=True) as caught:
            print(*sorted({device.backend for device in cv.devices()}))
        print(*[warning.message for warning in caught])
    """
    backends, warning = child.run(code, tmp_path, UMAT_PLUGIN_PATH=None).splitlines()
    assert backends == "cpu opencl"
    assert "cannot use the backend 'broken'" in warning


def test_the_opencl_switches_act_on_our_devices():
    code = """
        def show():
            print(cv.ocl.haveOpenCL(), cv.ocl.useOpenCL(), cv.UMat(np.ones(3)).device.backend)
        show()
        if cv.ocl.haveOpenCL():
            assert cv.UMat.context() and cv.UMat.queue()
        cv.ocl.setUseOpenCL(False)
        show()
        cv.ocl.setUseOpenCL(True)
        show()
        cv.ocl.finish()
    """
    assert child.run(code, UMAT_DEVICE="opencl").splitlines() == [
        "True True opencl",
        "True False cpu",
        "True True opencl",
    ]
    assert child.run(code, UMAT_PLUGIN_PATH=None).splitlines() == ["False False cpu"] * 3


def test_a_forked_child_keeps_the_cpu_and_exit_needs_no_wait(accelerator):
    code = """
        import os, threading
        image = np.ones((300, 300, 3), np.uint8)
        frame = cv.add(cv.UMat(image), 1)
        cv.add(cv.UMat(image, "cpu"), 1)
        if os.fork() == 0:
            try:
                cv.add(frame, 1)
            except cv.error as error:
                print("fork" in str(error), cv.add(cv.UMat(image, "cpu"), 1).get().max(), flush=True)
            os._exit(0)
        os.wait()
        kept = [cv.add(frame, 1) for _ in range(100)], cv.UMat(image, "cpu").__dlpack__(), cv.from_dlpack(image)
    """
    assert child.run(code, UMAT_DEVICE=accelerator) == "True 2"


def test_errors_have_cv2s_members():
    with pytest.raises(umat.error) as caught:
        umat.UMat(2**31, 2**30, umat.CV_8U, device="cpu")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.code, error.msg, error.err) == (umat.error, -4, str(caught.value), str(caught.value))
