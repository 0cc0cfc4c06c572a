use super::ColorCode;
use super::options::{functions, options};

functions! {
    /// Converts u8, u16 and f32 images to another colour format, as OpenCV's `cvtColor` does.
    ///
    /// A code alone serves as the options. The result has the input's layout, except that gray from HWC is HW, and
    /// colour from HW is HWC.
    ///
    /// ```
    /// use umat::{ColorCode, UMat};
    ///
    /// let blue_and_red = UMat::from_slice(&[255u8, 0, 0, 0, 0, 255], [1, 2, 3])?;
    /// let gray = umat::cvt_color(&blue_and_red, ColorCode::BgrToGray)?;
    /// assert_eq!(gray.shape(), [1, 2]);
    /// assert_eq!(gray.to_vec::<u8>()?, [29, 76]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    cvt_color, cvt_color_into, CvtColor
}

options! {
    /// The options of [`cvt_color`].
    CvtColor for cvt_color {
        code: ColorCode;
    }
}

impl CvtColor {
    /// This conversion.
    pub const fn new(code: ColorCode) -> Self {
        let mut options = Self::UNSET;
        options.code = Some(code);
        options
    }
}

impl From<ColorCode> for CvtColor {
    fn from(code: ColorCode) -> Self {
        Self::new(code)
    }
}
