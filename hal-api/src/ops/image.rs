//! What the image operators' specs share.

use crate::spec::Request;
use crate::{DType, Layout, Result, TensorDesc};

/// The types of most images.
pub(super) const PIXEL_TYPES: &[DType] = &[DType::U8, DType::U16, DType::F32];

/// A dense image from its batch, rows, columns and channels. Sizes of axes that the layout lacks are ignored.
pub(crate) fn dense_image(dtype: DType, layout: Layout, sizes: [u64; 4]) -> Result<TensorDesc> {
    let (mut shape, mut rank) = ([0; 4], 0);
    for (position, size) in layout.positions().into_iter().flatten().zip(sizes) {
        if let Some(axis) = position {
            shape[axis] = size;
            rank += 1;
        }
    }
    TensorDesc::dense(dtype, layout, &shape[..rank])
}

/// Dense images of the size of `src`, with this type and these channels. HW and HWC become whichever of the two suits.
pub(super) fn with_channels(src: &TensorDesc, dtype: DType, channels: u64) -> Result<TensorDesc> {
    let image = src.image()?;
    dense_image(
        dtype,
        layout_for(src.layout(), channels),
        [image.batch.size, image.rows.size, image.columns.size, channels],
    )
}

/// HW for one channel and HWC for more, unless `layout` is neither.
pub(super) fn layout_for(layout: Layout, channels: u64) -> Layout {
    match layout {
        Layout::HW | Layout::HWC if channels == 1 => Layout::HW,
        Layout::HW => Layout::HWC,
        layout => layout,
    }
}

/// Integers are exact. Floats in 0..1 may show a different order of summation.
pub(super) fn weighted_sum_tolerance(request: &Request<'_>) -> f64 {
    if request.outputs.iter().any(|output| output.dtype().is_float()) { 1e-6 } else { 0.0 }
}
