//! Moving the pixels of images of any type and channels.

use umat_hal_api::ops;

use super::call::{Call, calls};
use super::{Flip, Rotation};
use crate::{Error, Layout, Result, UMat};

calls! {
    /// Mirrors each image, as OpenCV's `flip` does.
    flip, flip_into(src: &UMat; direction: Flip) => Call::new(&ops::flip::SPEC, &[Some(src)]).with("direction", direction)?;

    /// Turns each image, as OpenCV's `rotate` does.
    ///
    /// ```
    /// use umat::{Rotation, UMat};
    ///
    /// let turned = umat::rotate(&UMat::from_slice(&[1u8, 2, 3, 4, 5, 6], [2, 3])?, Rotation::Clockwise)?;
    /// assert_eq!((turned.shape(), turned.to_vec::<u8>()?), (&[3, 2][..], vec![4, 1, 5, 2, 6, 3]));
    /// # Ok::<(), umat::Error>(())
    /// ```
    rotate, rotate_into(src: &UMat; rotation: Rotation)
    => Call::new(&ops::rotate::SPEC, &[Some(src)]).with("rotation", rotation)?;

    /// Exchanges each image's rows and columns. Pixels keep their channels.
    transpose, transpose_into(src: &UMat;) => Call::new(&ops::transpose::SPEC, &[Some(src)]);

    /// Copies images into another layout, which may add an axis or drop one of size 1.
    ///
    /// ```
    /// use umat::{Layout, UMat};
    ///
    /// let planes = umat::to_layout(&UMat::from_slice(&[1u8, 2, 3, 4, 5, 6], [1, 2, 3])?, Layout::NCHW)?;
    /// assert_eq!((planes.shape(), planes.to_vec::<u8>()?), (&[1, 3, 1, 2][..], vec![1, 4, 2, 5, 3, 6]));
    /// # Ok::<(), umat::Error>(())
    /// ```
    to_layout, to_layout_into(src: &UMat; layout: Layout)
    => Call::new(&ops::to_layout::SPEC, &[Some(src)]).with("layout", layout)?;
}

/// A copy of each channel, as OpenCV's `split` gives them: HW from one image, and in the batch's layout from a batch.
///
/// One pass makes them all, as disjoint views of one new allocation.
///
/// ```
/// use umat::UMat;
///
/// let channels = umat::split(&UMat::from_slice(&[1u8, 2, 3, 4, 5, 6], [1, 2, 3])?)?;
/// assert_eq!(channels[1].to_vec::<u8>()?, [2, 5]);
/// assert_eq!(umat::merge(&[&channels[2], &channels[0]])?.to_vec::<u8>()?, [3, 1, 6, 4]);
/// # Ok::<(), umat::Error>(())
/// ```
pub fn split(src: &UMat) -> Result<Vec<UMat>> {
    let planes = to_layout(src, Layout::NCHW).map_err(|error: Error| error.context("split"))?;
    let channel = |index| {
        let plane = planes.slice(1, index..=index)?;
        match src.layout() {
            Layout::NCHW => Ok(plane),
            Layout::NHWC => plane.permute([0, 2, 3, 1]),
            _ => plane.select(0, 0)?.select(0, 0),
        }
    };
    (0..planes.shape()[1]).map(channel).collect()
}
