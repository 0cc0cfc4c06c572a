import os

import cv2
from command import run, same, swapped
from skimage import data

DEVICES = ["cpu", *os.environ["UMAT_TEST_DEVICES"].split(",")]
PHOTO = swapped(data.chelsea())

cv2.ipp.setUseIPP(False)


def check(steps, expected):
    cv2.imwrite("photo.png", PHOTO)
    for device in DEVICES:
        name = device.replace(":", "-") + ".png"
        lines = [line.split() for line in run("photo.png", name, *steps, device=device).splitlines()]
        same(cv2.imread(name, cv2.IMREAD_UNCHANGED), expected, device)
        for step in steps:
            assert any(words[0] == step.split(":")[0] and words[3].startswith(device) for words in lines), lines


def the_blur_is_opencvs_on_every_device():
    check(["gaussian_blur:ksize=11,sigma=3"], cv2.GaussianBlur(PHOTO, (11, 11), 3))


def steps_follow_one_another():
    expected = cv2.cvtColor(cv2.resize(cv2.add(PHOTO, PHOTO), (133, 77)), cv2.COLOR_BGR2GRAY)
    check(["add:src2=photo.png", "resize:size=133x77", "cvt_color:code=bgr2gray"], expected)
