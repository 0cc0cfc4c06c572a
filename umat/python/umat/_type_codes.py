"""OpenCV's codes for an element type with a number of channels."""

CV_8U, CV_8UC1, CV_8UC2, CV_8UC3, CV_8UC4 = 0, 0, 32, 64, 96
CV_8S, CV_8SC1, CV_8SC2, CV_8SC3, CV_8SC4 = 1, 1, 33, 65, 97
CV_16U, CV_16UC1, CV_16UC2, CV_16UC3, CV_16UC4 = 2, 2, 34, 66, 98
CV_16S, CV_16SC1, CV_16SC2, CV_16SC3, CV_16SC4 = 3, 3, 35, 67, 99
CV_32S, CV_32SC1, CV_32SC2, CV_32SC3, CV_32SC4 = 4, 4, 36, 68, 100
CV_32F, CV_32FC1, CV_32FC2, CV_32FC3, CV_32FC4 = 5, 5, 37, 69, 101
CV_64F, CV_64FC1, CV_64FC2, CV_64FC3, CV_64FC4 = 6, 6, 38, 70, 102
CV_16F, CV_16FC1, CV_16FC2, CV_16FC3, CV_16FC4 = 7, 7, 39, 71, 103


def CV_MAKETYPE(depth: int, cn: int) -> int:
    """The code for `cn` channels of this depth."""
    return (depth & 31) + ((cn - 1) << 5)


def CV_8UC(channels: int) -> int:
    """The code for this many channels of `CV_8U`."""
    return CV_MAKETYPE(CV_8U, channels)


def CV_8SC(channels: int) -> int:
    """The code for this many channels of `CV_8S`."""
    return CV_MAKETYPE(CV_8S, channels)


def CV_16UC(channels: int) -> int:
    """The code for this many channels of `CV_16U`."""
    return CV_MAKETYPE(CV_16U, channels)


def CV_16SC(channels: int) -> int:
    """The code for this many channels of `CV_16S`."""
    return CV_MAKETYPE(CV_16S, channels)


def CV_32SC(channels: int) -> int:
    """The code for this many channels of `CV_32S`."""
    return CV_MAKETYPE(CV_32S, channels)


def CV_32FC(channels: int) -> int:
    """The code for this many channels of `CV_32F`."""
    return CV_MAKETYPE(CV_32F, channels)


def CV_64FC(channels: int) -> int:
    """The code for this many channels of `CV_64F`."""
    return CV_MAKETYPE(CV_64F, channels)


def CV_16FC(channels: int) -> int:
    """The code for this many channels of `CV_16F`."""
    return CV_MAKETYPE(CV_16F, channels)
