"""`umat.run`."""

import subprocess
from pathlib import Path

import child
import cv2
import numpy as np
import pytest
from oracle import assert_same, our_code, refuses
from pictures import mask_for, noise

import umat

IMAGE = noise((12, 17, 3))


def test_attributes_as_values_and_as_text(device):
    expected = cv2.GaussianBlur(IMAGE, (5, 5), 2, borderType=cv2.BORDER_REPLICATE)
    for attributes in [{"ksize": 5, "sigma": 2, "border": "replicate"}, {"ksize": "5x5", "sigma": "2", "border": 1}]:
        with our_code(device):
            assert_same(umat.run("org.opencv.gaussian_blur", umat.UMat(IMAGE, device), **attributes), expected)


@pytest.mark.parametrize("dtype", ["f32", "float32", np.float32, np.dtype("f4"), umat.CV_32F, umat.CV_32FC3], ids=repr)
def test_spellings_of_a_type(dtype):
    assert_same(umat.run("convert_to", IMAGE[..., :1], dtype=dtype), IMAGE[..., :1].astype(np.float32))


def test_inputs_and_outputs_by_name():
    dst, mask = IMAGE.copy(), mask_for(IMAGE)
    assert umat.run("add", src2=IMAGE, mask=mask, scalar=[1, 2, 3], dst=dst) is dst
    assert_same(dst, cv2.add(IMAGE, (1, 2, 3), IMAGE.copy(), mask))


def test_mistakes():
    endless = []
    endless.append(endless)
    for arguments, named, message in [
        (["sharpen", IMAGE], {}, 'no operator is named "sharpen"'),
        (["convert_to", IMAGE], {"gain": 2}, 'no attribute is named "gain"'),
        (["convert_to", IMAGE], {"dtype": "complex64"}, "dtype must be one of"),
        (["convert_to", IMAGE], {"alpha": endless}, "alpha must be a number"),
        (["convert_to", IMAGE], {"alpha": [1, 2]}, "alpha must be a number"),
        (["convert_to", IMAGE], {"src": IMAGE}, "src is given twice"),
        (["convert_to", IMAGE], {"dst": IMAGE[1:].copy()}, "dst must be 12x17x3 u8"),
        (["convert_to", IMAGE], {"dst": 0}, "dst is not an array"),
        (["gaussian_blur", IMAGE, IMAGE], {}, "its inputs are src; got 2"),
        (["gaussian_blur", IMAGE], {"ksize": 2**70}, "ksize must be"),
    ]:
        refuses(lambda cv, arguments=arguments, named=named: cv.run(*arguments, **named), match=message)


def test_a_plugins_own_operator(tmp_path):
    example = Path(__file__).parents[3] / "backends/example-c"
    subprocess.run(["make", "--silent", "-C", example, f"OUT={tmp_path}"], check=True)
    code = """
        image = cv.UMat(np.arange(16, dtype=np.uint8).reshape(4, 4), "example")
        halved = cv.run("com.example.binning", image)
        print(halved.device, halved.tolist(), cv.run("binning", image, factor=4).tolist(), cv.stats()["fallbacks"])
        print(cv.resize(image, (1, 1)).device, cv.stats()["fallbacks"])
        try:
            with cv.strict():
                cv.resize(image, (1, 1))
        except cv.error as error:
            print(error.code)
    """
    lines = child.run(code, UMAT_PLUGIN_PATH=tmp_path).splitlines()
    assert lines == ["example:0 [[3, 5], [11, 13]] [[8]] 0", "example:0 1", "-213"]
