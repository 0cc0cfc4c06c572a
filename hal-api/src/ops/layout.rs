//! A layout as an attribute, by its number in the ABI.

use crate::spec::{AttributeKind, Attributes, Value};
use crate::{Layout, abi};

pub(super) const KIND: AttributeKind = AttributeKind::Choice(&[
    ("hw", abi::UMAT_HAL_LAYOUT_HW as i64),
    ("hwc", abi::UMAT_HAL_LAYOUT_HWC as i64),
    ("nhwc", abi::UMAT_HAL_LAYOUT_NHWC as i64),
    ("chw", abi::UMAT_HAL_LAYOUT_CHW as i64),
    ("nchw", abi::UMAT_HAL_LAYOUT_NCHW as i64),
    ("plain", abi::UMAT_HAL_LAYOUT_PLAIN as i64),
]);

/// The attribute's layout, unless it was left out.
pub(super) fn read(attributes: &Attributes, name: &str) -> Option<Layout> {
    attributes.get(name).ints().first().map(|&code| Layout::from_abi(code as u32))
}

impl From<Layout> for Value {
    fn from(layout: Layout) -> Self {
        layout.to_abi().into()
    }
}
