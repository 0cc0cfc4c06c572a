"""Draws the inputs of `pipelines.py`, with cv2."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# With IPP, the drawings would differ a little from one processor to another.
cv2.ipp.setUseIPP(False)

SIZE = WIDTH, HEIGHT = 640, 480
CAMERA = np.array([[520, 0, WIDTH / 2], [0, 520, HEIGHT / 2], [0, 0, 1]])
DISTORTION = np.array([-0.3, 0.08, 0, 0, 0])
PALETTE = np.array([(30, 30, 30), (60, 70, 220), (200, 130, 30), (70, 160, 40), (170, 60, 150)], np.uint8)


def corners_of(size: tuple[int, int]) -> Array:
    """Clockwise from the top left."""
    return np.array([(0, 0), (size[0], 0), size, (0, size[1])], np.float32)


def room(time: float | None = 0) -> Array:
    """A tiled wall with three balls in front of it, or with no time, none."""
    rows, columns = np.indices((HEIGHT, WIDTH))
    is_dark = (rows // 60 + columns // 64) % 2 == 1
    image = np.where(is_dark[..., None], (175, 190, 200), (225, 235, 240)).astype(np.uint8)
    if time is not None:
        balls = [((110, 130), (90, 20), 55), ((480, 150), (-10, 110), 70), ((200, 380), (120, -30), 45)]
        for (start, speed, radius), colour in zip(balls, PALETTE[1:], strict=False):
            centre = [round(place + step * time) for place, step in zip(start, speed, strict=True)]
            cv2.circle(image, centre, radius, colour.tolist(), cv2.FILLED, cv2.LINE_AA)
    return image


def background() -> Array:
    """The empty room, as motion detection keeps it."""
    small = cv2.resize(room(None), (WIDTH // 2, HEIGHT // 2), interpolation=cv2.INTER_AREA)
    return cv2.blur(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), (5, 5)).astype(np.float32)


def through_lens(image: Array) -> Array:
    """As `CAMERA` sees it, with `DISTORTION`."""
    points = np.indices(SIZE, np.float32).transpose(2, 1, 0).reshape(-1, 1, 2)
    straight = cv2.undistortPoints(points, CAMERA, DISTORTION, P=CAMERA).reshape(HEIGHT, WIDTH, 2)
    return cv2.remap(image, straight[..., 0], straight[..., 1], cv2.INTER_LINEAR)


def to_nv12(image: Array) -> Array:
    """As a video decoder gives it."""
    luma, chroma = np.split(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), [len(image)])
    return np.vstack([luma, chroma.reshape(2, -1).T.reshape(chroma.shape)])


def document() -> tuple[Array, Array]:
    """A tilted page in uneven light, and its corners."""
    page = np.full((HEIGHT, WIDTH, 3), (225, 240, 245), np.uint8)
    for line, text in enumerate(["One call,", "any device,", "the same pixels."]):
        cv2.putText(page, text, (50, 140 + 120 * line), cv2.FONT_HERSHEY_DUPLEX, 2.2, (70, 40, 30), 4, cv2.LINE_AA)
    corners = np.array([(150, 70), (560, 110), (600, 430), (50, 370)], np.float32)
    photo = cv2.warpPerspective(
        page, cv2.getPerspectiveTransform(corners_of(SIZE), corners), SIZE, borderValue=(50, 80, 120)
    )
    light = np.linspace(1, 0.4, WIDTH)[:, None]
    grain = np.random.default_rng(0).normal(0, 4, (HEIGHT, WIDTH, 1))
    return (photo * light + grain).clip(0, 255).astype(np.uint8), corners
