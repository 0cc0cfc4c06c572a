use umat::Border;
use umat::DType::{F32, U8, U16};

use crate::array::Array;
use crate::call::Call;
use crate::devices::{self, Place};
use crate::oracle::Oracle;

/// The width, the height, sigma and the vertical sigma.
const KERNELS: [(u32, u32, f64, f64); 13] = [
    (3, 3, 0.0, 0.0),
    (5, 5, 1.1, 0.0),
    (11, 11, 3.0, 0.0),
    (7, 1, 0.0, 0.0),
    (1, 9, 0.0, 0.0),
    (3, 13, 0.7, 2.5),
    (0, 0, 1.3, 0.0),
    (5, 5, 0.0, 0.0),
    (15, 0, 0.0, 0.8),
    (1, 1, 0.0, 0.0),
    (5, 7, 0.05, 0.0),
    (9, 9, 500.0, 0.0),
    (101, 61, 0.0, 0.0),
];

fn blur((width, height, sigma, sigma_y): (u32, u32, f64, f64), border: Border, src: &Array) -> Call<'_> {
    Call::new(&format!("gaussian_blur:ksize={width}x{height},sigma={sigma},sigma_y={sigma_y},border={border}"), src)
}

#[test]
fn images_match_cv2() {
    let mut oracle = Oracle::start();
    for (image, src) in oracle.images().iter().enumerate() {
        for (index, kernel @ (width, height, sigma, sigma_y)) in KERNELS.into_iter().enumerate() {
            let border = Border::ALL[(image + index) % Border::ALL.len()];
            let arguments = format!("({width}, {height}), {sigma}, None, {sigma_y}");
            let expression = match border {
                // OpenCV does not wrap floats, so the image is tiled instead.
                Border::Wrap if src.dtype == F32 => {
                    format!("cv2.GaussianBlur(cv2.copyMakeBorder(a, *[50] * 4, 3), {arguments})[50:-50, 50:-50]")
                }
                _ => format!("cv2.GaussianBlur(a, {arguments}, {})", border as i32),
            };
            oracle.check(&blur(kernel, border, src), &expression, if src.dtype == F32 { 1e-6 } else { 0.0 });
        }
    }
}

#[test]
fn images_match_on_devices() {
    for (index, (src, place)) in devices::images().into_iter().chain(devices::arrangements()).enumerate() {
        let border = Border::ALL[index % Border::ALL.len()];
        devices::check(&blur(KERNELS[index % KERNELS.len()], border, &src), place);
    }
}

#[test]
fn a_full_hd_frame_matches_on_devices() {
    let src = Array::noise(U8, &[1080, 1920, 3], 1);
    for kernel in [(11, 11, 3.0, 0.0), (5, 5, 1.1, 0.0)] {
        devices::check(&blur(kernel, Border::Reflect101, &src), Place::Dense);
    }
}

#[test]
fn kernels_larger_than_the_image_match_on_devices() {
    for (&border, dtype) in Border::ALL.iter().zip([U8, U16, F32, U8, U8]) {
        devices::check(&blur((11, 11, 3.0, 0.0), border, &Array::noise(dtype, &[3, 4, 3], 1)), Place::Dense);
    }
    let many_channels = Array::noise(U8, &[20, 33, 7], 2);
    devices::check(&blur((301, 101, 0.0, 0.0), Border::Reflect101, &many_channels), Place::Cropped);
}
