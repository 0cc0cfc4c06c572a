//! To and from the `image` and `ndarray` crates.

use image::{GrayImage, Luma, Rgb, RgbImage, Rgba};
use ndarray::{Array2, Ix3, array, s};
use umat::{ChannelOrder, ErrorKind, UMat};
use umat_runtime_tests::{Late, Model, start};

use crate::calls::*;

#[test]
fn an_image_takes_the_channel_order_that_is_asked_for() {
    start();
    let picture = RgbImage::from_raw(2, 1, vec![1, 2, 3, 4, 5, 6]).unwrap();
    let [rgb, bgr] = [ChannelOrder::Rgb, ChannelOrder::Bgr].map(|order| UMat::from_image(&picture, order).unwrap());
    assert_eq!(
        (bgr.shape(), bytes(&rgb), bytes(&bgr)),
        (&[1, 2, 3][..], vec![1, 2, 3, 4, 5, 6], vec![3, 2, 1, 6, 5, 4])
    );
    let planar = bgr.permute([2, 0, 1]).unwrap().upload(&Late::new(Model::Discrete).device()).unwrap();
    assert_eq!(planar.to_image::<Rgb<u8>>(ChannelOrder::Bgr).unwrap(), picture);

    let translucent = image::ImageBuffer::from_pixel(1, 1, Rgba([1u16, 2, 3, 4]));
    assert_eq!(UMat::from_image(&translucent, ChannelOrder::Bgr).unwrap().to_vec::<u16>().unwrap(), [3, 2, 1, 4]);
    assert_eq!(UMat::from_image(&GrayImage::new(3, 2), ChannelOrder::Bgr).unwrap().shape(), [2, 3]);
    assert_error(bgr.to_image::<Luma<u8>>(ChannelOrder::Bgr), ErrorKind::InvalidArgument, &["1x2x3"]);
    assert_error(bgr.to_image::<Rgb<u16>>(ChannelOrder::Bgr), ErrorKind::InvalidArgument, &["holds u8, not u16"]);
}

#[test]
fn an_array_with_any_strides_keeps_its_order() {
    start();
    let array = array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let row = array.row(0);
    for view in [
        array.view(),
        array.t(),
        array.slice(s![..;-1, ..;2]),
        row.broadcast((2, 3)).unwrap(),
        array.slice(s![..0, ..]),
    ] {
        let back: Array2<f32> = UMat::from_ndarray(&view).unwrap().to_ndarray().unwrap();
        assert_eq!(back, view);
    }
    assert_error(
        UMat::from_ndarray(&array).unwrap().to_ndarray::<f32, Ix3>(),
        ErrorKind::InvalidArgument,
        &["3 dimensions"],
    );
}
