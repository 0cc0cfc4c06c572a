//! The conversions' names and numbers.

use crate::ops::choice::choice;

/// A way to store colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Gray,
    Bgr,
    Rgb,
    Bgra,
    Rgba,
    YCrCb,
    Yuv,
    Hsv,
    HsvFull,
    Rggb,
    Grbg,
    Bggr,
    Gbrg,
    Nv12,
    Nv21,
    I420,
    Yv12,
    Yuy2,
    Uyvy,
    Yvyu,
}

macro_rules! codes {
    ($($variant:ident = $code:literal, $($text:literal)|+ => $from:ident, $to:ident;)*) => {
        choice! {
            /// A conversion. The values are those of OpenCV's `COLOR_` constants, where some have several names.
            ///
            /// A Bayer pattern is named by its top left 2×2 block. `HsvFull` spreads a u8 hue over 0..=255, not 0..180.
            #[allow(missing_docs)]
            ColorCode { $($variant = $code, $($text)|+;)* }
        }

        impl ColorCode {
            /// What it reads and what it writes.
            pub(super) fn forms(self) -> (Form, Form) {
                match self {
                    $(Self::$variant => (Form::$from, Form::$to),)*
                }
            }
        }
    };
}

codes! {
    BgrToBgra = 0, "bgr2bgra" | "rgb2rgba" => Bgr, Bgra;
    BgraToBgr = 1, "bgra2bgr" | "rgba2rgb" => Bgra, Bgr;
    BgrToRgba = 2, "bgr2rgba" | "rgb2bgra" => Bgr, Rgba;
    RgbaToBgr = 3, "rgba2bgr" | "bgra2rgb" => Rgba, Bgr;
    BgrToRgb = 4, "bgr2rgb" | "rgb2bgr" => Bgr, Rgb;
    BgraToRgba = 5, "bgra2rgba" | "rgba2bgra" => Bgra, Rgba;
    BgrToGray = 6, "bgr2gray" => Bgr, Gray;
    RgbToGray = 7, "rgb2gray" => Rgb, Gray;
    GrayToBgr = 8, "gray2bgr" | "gray2rgb" => Gray, Bgr;
    GrayToBgra = 9, "gray2bgra" | "gray2rgba" => Gray, Bgra;
    BgraToGray = 10, "bgra2gray" => Bgra, Gray;
    RgbaToGray = 11, "rgba2gray" => Rgba, Gray;
    BgrToYCrCb = 36, "bgr2ycrcb" => Bgr, YCrCb;
    RgbToYCrCb = 37, "rgb2ycrcb" => Rgb, YCrCb;
    YCrCbToBgr = 38, "ycrcb2bgr" => YCrCb, Bgr;
    YCrCbToRgb = 39, "ycrcb2rgb" => YCrCb, Rgb;
    BgrToHsv = 40, "bgr2hsv" => Bgr, Hsv;
    RgbToHsv = 41, "rgb2hsv" => Rgb, Hsv;
    BayerRggbToBgr = 46, "bayerrggb2bgr" | "bayerbg2bgr" | "bayerbggr2rgb" => Rggb, Bgr;
    BayerGrbgToBgr = 47, "bayergrbg2bgr" | "bayergb2bgr" | "bayergbrg2rgb" => Grbg, Bgr;
    BayerBggrToBgr = 48, "bayerbggr2bgr" | "bayerrg2bgr" | "bayerrggb2rgb" => Bggr, Bgr;
    BayerGbrgToBgr = 49, "bayergbrg2bgr" | "bayergr2bgr" | "bayergrbg2rgb" => Gbrg, Bgr;
    HsvToBgr = 54, "hsv2bgr" => Hsv, Bgr;
    HsvToRgb = 55, "hsv2rgb" => Hsv, Rgb;
    BgrToHsvFull = 66, "bgr2hsv_full" => Bgr, HsvFull;
    RgbToHsvFull = 67, "rgb2hsv_full" => Rgb, HsvFull;
    HsvFullToBgr = 70, "hsv2bgr_full" => HsvFull, Bgr;
    HsvFullToRgb = 71, "hsv2rgb_full" => HsvFull, Rgb;
    BgrToYuv = 82, "bgr2yuv" => Bgr, Yuv;
    RgbToYuv = 83, "rgb2yuv" => Rgb, Yuv;
    YuvToBgr = 84, "yuv2bgr" => Yuv, Bgr;
    YuvToRgb = 85, "yuv2rgb" => Yuv, Rgb;
    BayerRggbToGray = 86, "bayerrggb2gray" | "bayerbg2gray" => Rggb, Gray;
    BayerGrbgToGray = 87, "bayergrbg2gray" | "bayergb2gray" => Grbg, Gray;
    BayerBggrToGray = 88, "bayerbggr2gray" | "bayerrg2gray" => Bggr, Gray;
    BayerGbrgToGray = 89, "bayergbrg2gray" | "bayergr2gray" => Gbrg, Gray;
    Nv12ToRgb = 90, "yuv2rgb_nv12" => Nv12, Rgb;
    Nv12ToBgr = 91, "yuv2bgr_nv12" => Nv12, Bgr;
    Nv21ToRgb = 92, "yuv2rgb_nv21" => Nv21, Rgb;
    Nv21ToBgr = 93, "yuv2bgr_nv21" => Nv21, Bgr;
    Nv12ToRgba = 94, "yuv2rgba_nv12" => Nv12, Rgba;
    Nv12ToBgra = 95, "yuv2bgra_nv12" => Nv12, Bgra;
    Nv21ToRgba = 96, "yuv2rgba_nv21" => Nv21, Rgba;
    Nv21ToBgra = 97, "yuv2bgra_nv21" => Nv21, Bgra;
    Yv12ToRgb = 98, "yuv2rgb_yv12" => Yv12, Rgb;
    Yv12ToBgr = 99, "yuv2bgr_yv12" => Yv12, Bgr;
    I420ToRgb = 100, "yuv2rgb_i420" => I420, Rgb;
    I420ToBgr = 101, "yuv2bgr_i420" => I420, Bgr;
    Yv12ToRgba = 102, "yuv2rgba_yv12" => Yv12, Rgba;
    Yv12ToBgra = 103, "yuv2bgra_yv12" => Yv12, Bgra;
    I420ToRgba = 104, "yuv2rgba_i420" => I420, Rgba;
    I420ToBgra = 105, "yuv2bgra_i420" => I420, Bgra;
    Nv12ToGray = 106, "yuv2gray_420" | "yuv2gray_nv12" | "yuv2gray_nv21" | "yuv2gray_i420" | "yuv2gray_yv12" => Nv12, Gray;
    UyvyToRgb = 107, "yuv2rgb_uyvy" => Uyvy, Rgb;
    UyvyToBgr = 108, "yuv2bgr_uyvy" => Uyvy, Bgr;
    UyvyToRgba = 111, "yuv2rgba_uyvy" => Uyvy, Rgba;
    UyvyToBgra = 112, "yuv2bgra_uyvy" => Uyvy, Bgra;
    Yuy2ToRgb = 115, "yuv2rgb_yuy2" => Yuy2, Rgb;
    Yuy2ToBgr = 116, "yuv2bgr_yuy2" => Yuy2, Bgr;
    YvyuToRgb = 117, "yuv2rgb_yvyu" => Yvyu, Rgb;
    YvyuToBgr = 118, "yuv2bgr_yvyu" => Yvyu, Bgr;
    Yuy2ToRgba = 119, "yuv2rgba_yuy2" => Yuy2, Rgba;
    Yuy2ToBgra = 120, "yuv2bgra_yuy2" => Yuy2, Bgra;
    YvyuToRgba = 121, "yuv2rgba_yvyu" => Yvyu, Rgba;
    YvyuToBgra = 122, "yuv2bgra_yvyu" => Yvyu, Bgra;
    UyvyToGray = 123, "yuv2gray_uyvy" => Uyvy, Gray;
    Yuy2ToGray = 124, "yuv2gray_yuy2" | "yuv2gray_yvyu" => Yuy2, Gray;
    RgbToI420 = 127, "rgb2yuv_i420" => Rgb, I420;
    BgrToI420 = 128, "bgr2yuv_i420" => Bgr, I420;
    RgbaToI420 = 129, "rgba2yuv_i420" => Rgba, I420;
    BgraToI420 = 130, "bgra2yuv_i420" => Bgra, I420;
    RgbToYv12 = 131, "rgb2yuv_yv12" => Rgb, Yv12;
    BgrToYv12 = 132, "bgr2yuv_yv12" => Bgr, Yv12;
    RgbaToYv12 = 133, "rgba2yuv_yv12" => Rgba, Yv12;
    BgraToYv12 = 134, "bgra2yuv_yv12" => Bgra, Yv12;
    BayerRggbToBgra = 139, "bayerrggb2bgra" | "bayerbg2bgra" | "bayerbggr2rgba" => Rggb, Bgra;
    BayerGrbgToBgra = 140, "bayergrbg2bgra" | "bayergb2bgra" | "bayergbrg2rgba" => Grbg, Bgra;
    BayerBggrToBgra = 141, "bayerbggr2bgra" | "bayerrg2bgra" | "bayerrggb2rgba" => Bggr, Bgra;
    BayerGbrgToBgra = 142, "bayergbrg2bgra" | "bayergr2bgra" | "bayergrbg2rgba" => Gbrg, Bgra;
    RgbToUyvy = 143, "rgb2yuv_uyvy" => Rgb, Uyvy;
    BgrToUyvy = 144, "bgr2yuv_uyvy" => Bgr, Uyvy;
    RgbaToUyvy = 145, "rgba2yuv_uyvy" => Rgba, Uyvy;
    BgraToUyvy = 146, "bgra2yuv_uyvy" => Bgra, Uyvy;
    RgbToYuy2 = 147, "rgb2yuv_yuy2" => Rgb, Yuy2;
    BgrToYuy2 = 148, "bgr2yuv_yuy2" => Bgr, Yuy2;
    RgbToYvyu = 149, "rgb2yuv_yvyu" => Rgb, Yvyu;
    BgrToYvyu = 150, "bgr2yuv_yvyu" => Bgr, Yvyu;
    RgbaToYuy2 = 151, "rgba2yuv_yuy2" => Rgba, Yuy2;
    BgraToYuy2 = 152, "bgra2yuv_yuy2" => Bgra, Yuy2;
    RgbaToYvyu = 153, "rgba2yuv_yvyu" => Rgba, Yvyu;
    BgraToYvyu = 154, "bgra2yuv_yvyu" => Bgra, Yvyu;
}

/// The other names.
#[allow(non_upper_case_globals, missing_docs)]
impl ColorCode {
    pub const RgbToRgba: Self = Self::BgrToBgra;
    pub const RgbaToRgb: Self = Self::BgraToBgr;
    pub const RgbToBgra: Self = Self::BgrToRgba;
    pub const BgraToRgb: Self = Self::RgbaToBgr;
    pub const RgbToBgr: Self = Self::BgrToRgb;
    pub const RgbaToBgra: Self = Self::BgraToRgba;
    pub const GrayToRgb: Self = Self::GrayToBgr;
    pub const GrayToRgba: Self = Self::GrayToBgra;
    pub const BayerRggbToRgb: Self = Self::BayerBggrToBgr;
    pub const BayerRggbToRgba: Self = Self::BayerBggrToBgra;
    pub const BayerGrbgToRgb: Self = Self::BayerGbrgToBgr;
    pub const BayerGrbgToRgba: Self = Self::BayerGbrgToBgra;
    pub const BayerBggrToRgb: Self = Self::BayerRggbToBgr;
    pub const BayerBggrToRgba: Self = Self::BayerRggbToBgra;
    pub const BayerGbrgToRgb: Self = Self::BayerGrbgToBgr;
    pub const BayerGbrgToRgba: Self = Self::BayerGrbgToBgra;
    pub const Nv21ToGray: Self = Self::Nv12ToGray;
    pub const I420ToGray: Self = Self::Nv12ToGray;
    pub const Yv12ToGray: Self = Self::Nv12ToGray;
    pub const YvyuToGray: Self = Self::Yuy2ToGray;
}
