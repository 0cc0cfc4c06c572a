//! The standard operators' numbers. They are never reused.

/// `org.opencv.add`.
pub const UMAT_HAL_OP_ADD: u32 = 1;
/// `org.opencv.convert_to`.
pub const UMAT_HAL_OP_CONVERT_TO: u32 = 2;
/// `org.opencv.cvt_color`.
pub const UMAT_HAL_OP_CVT_COLOR: u32 = 3;
/// `org.opencv.gaussian_blur`.
pub const UMAT_HAL_OP_GAUSSIAN_BLUR: u32 = 4;
/// `org.opencv.resize`.
pub const UMAT_HAL_OP_RESIZE: u32 = 5;
