//! The same pixels everywhere.
//!
//! Tests with `cv2` in their names hold the CPU backend against OpenCV, run by the Python in `UMAT_TEST_PYTHON`. The
//! others hold each device in `UMAT_TEST_DEVICES` against the CPU backend, with no fallback. They need no file beside
//! this program, so `--skip cv2` runs on any machine.

mod array;
mod call;
mod devices;
mod functions;
mod ops;
mod oracle;
mod pitfalls;
