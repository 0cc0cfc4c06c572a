//! A few numbers about each image, as small arrays that stay on the device until they are read.

use umat_hal_api::ops::{self, moments};

use super::NormKind;
use super::call::{Call, calls, pair_calls};
use crate::UMat;

calls! {
    /// Sums each channel, as f64 of shape `[channels]`. The sums of integers are exact.
    ///
    /// Here and in the other statistics, a batch gives the results a leading axis, and a tensor that is no image counts
    /// as one channel. `mask` is u8 of the images' size, and selects the pixels where it is not zero.
    ///
    /// ```
    /// use umat::UMat;
    ///
    /// let pixels = UMat::from_slice(&[1u8, 2, 3, 200, 200, 200], [1, 2, 3])?;
    /// assert_eq!(umat::sum_elems(&pixels, None)?.to_vec::<f64>()?, [201.0, 202.0, 203.0]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    sum_elems, sum_elems_into(src: &UMat; mask: Option<&UMat>) => Call::new(&moments::SUM_ELEMS, &[Some(src), mask]);

    /// Each channel's mean, in the form of [`sum_elems`]. It is 0 if the mask selects nothing.
    mean, mean_into(src: &UMat; mask: Option<&UMat>) => Call::new(&moments::MEAN, &[Some(src), mask]);

    /// Counts the elements of one channel that are not zero, as an i32 for each image.
    count_non_zero, count_non_zero_into(src: &UMat; mask: Option<&UMat>)
    => Call::new(&ops::count_non_zero::SPEC, &[Some(src), mask]);

    /// The norm of all channels together, as an f64 for each image.
    norm, norm_into(src: &UMat; kind: NormKind, mask: Option<&UMat>)
    => Call::new(&ops::norm::SPEC, &[Some(src), None, mask]).with("kind", kind)?;

    /// The [`norm`] of the difference of two arrays of one type and shape. The difference does not saturate.
    ///
    /// ```
    /// use umat::{NormKind, UMat};
    ///
    /// let (a, b) = (UMat::from_slice(&[0u8, 10], [2])?, UMat::from_slice(&[3u8, 6], [2])?);
    /// assert_eq!(umat::distance(&a, &b, NormKind::L2, None)?.to_vec::<f64>()?, [5.0]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    distance, distance_into(src1: &UMat, src2: &UMat; kind: NormKind, mask: Option<&UMat>)
    => Call::new(&ops::norm::SPEC, &[Some(src1), Some(src2), mask]).with("kind", kind)?;

    /// The [`distance`], divided by the norm of `src2`, as with OpenCV's `NORM_RELATIVE`.
    relative_distance, relative_distance_into(src1: &UMat, src2: &UMat; kind: NormKind, mask: Option<&UMat>)
    => Call::new(&ops::norm::SPEC, &[Some(src1), Some(src2), mask]).with("kind", kind)?.with("relative", true)?;
}

pair_calls! {
    /// Each channel's mean and standard deviation, both in the form of [`sum_elems`].
    mean_std_dev, mean_std_dev_into(src: &UMat; mask: Option<&UMat>) => Call::new(&moments::MEAN_STD_DEV, &[Some(src), mask]);

    /// The least and the greatest element of one channel, as f64, and the `[x, y]` where each first occurs, as i32.
    ///
    /// NaN is left out. If nothing remains, the values are 0 and the coordinates −1.
    ///
    /// ```
    /// use umat::UMat;
    ///
    /// let (values, locations) = umat::min_max_loc(&UMat::from_slice(&[5u8, 9, 2, 9], [2, 2])?, None)?;
    /// assert_eq!(values.to_vec::<f64>()?, [2.0, 9.0]);
    /// assert_eq!(locations.to_vec::<i32>()?, [0, 1, 1, 0]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    min_max_loc, min_max_loc_into(src: &UMat; mask: Option<&UMat>) => Call::new(&ops::min_max_loc::SPEC, &[Some(src), mask]);
}
