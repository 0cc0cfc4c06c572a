//! Calls for the conformance suite.

use super::{ColorCode, Form, Packing, dtypes};
use crate::DType;
use crate::ops::image::{dense_image, layout_for};
use crate::spec::case::Case;

pub(super) fn one_plane(case: &mut Case<'_>) {
    let code = case.pick(ColorCode::ALL);
    case.set("code", code);
    let ((from, to), (mut rows, mut columns)) = (code.forms(), case.size());
    if let Some(format) = from.subsampled().or(to.subsampled()) {
        let stored = if from.is_color() { 2 } else { 3 };
        rows = if matches!(format.packing, Packing::Packed { .. }) { rows } else { rows.div_ceil(2) * stored };
        columns = columns.next_multiple_of(2);
    }
    let channels = if from.is_color() { &[3, 4][..] } else { &[from.channels() as u64] };
    case.image_of_size("src", dtypes(code), channels, (rows, columns));
    if from.subsampled().is_some() {
        colors(case);
    }
    if matches!(from, Form::YCrCb | Form::Yuv | Form::Hsv) {
        case.attribute("channels", &["", "4"]);
    }
}

pub(super) fn two_planes(case: &mut Case<'_>) {
    case.attribute("code", &["yuv2bgr_nv12", "yuv2rgb_nv21", "yuv2rgba_nv12", "yuv2bgra_nv21"]);
    let (rows, columns) = case.size();
    let (rows, columns) = (rows.div_ceil(2), columns.div_ceil(2));
    let layout = case.image_of_size("y", &[DType::U8], &[1], (2 * rows, 2 * columns)).layout();
    let uv = dense_image(DType::U8, layout_for(layout, 2), [2, rows, columns, 2]).expect("a case's image");
    case.like("uv", &uv, DType::U8);
    colors(case);
}

fn colors(case: &mut Case<'_>) {
    case.each("matrix");
    case.each("full_range");
}
