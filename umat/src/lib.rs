//! OpenCV's image operations on any accelerator.
