//! The ways in which a tensor can lie in its buffer.

use umat_hal_api::{DeviceInfo, TensorDesc};

/// The least number of bytes before and after a tensor.
pub(super) const GUARD_BYTES: u64 = 256;
/// Wider than any packed access.
const PADDING: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Placement {
    /// As the host allocates it.
    Dense,
    /// Aligned rows with gaps between them.
    Padded,
    /// A crop that starts one element past an aligned address.
    Shifted,
    /// Padded rows, the last first.
    UpsideDown,
    /// Every axis runs backward.
    Reversed,
    /// Every other element.
    Sparse,
    /// Column-major.
    Transposed,
    /// The outermost axis repeats its first position.
    Repeated,
}

/// What a buffer's start and a kernel's window are multiples of.
pub(super) fn alignment(device: &DeviceInfo) -> u64 {
    device.base_alignment.max(device.binding_alignment).into()
}

impl Placement {
    /// `dense` in this placement, after a guard.
    pub(super) fn place(self, dense: &TensorDesc, device: &DeviceInfo) -> TensorDesc {
        let (shape, element) = (dense.shape(), dense.dtype().size() as u64);
        let image_rows = dense.layout().positions().and_then(|positions| positions[1]);
        let rows = image_rows.or(shape.len().checked_sub(2));
        let row_alignment = image_rows.map_or(1, |_| u64::from(device.row_alignment));

        let mut axes: Vec<_> = (0..shape.len()).rev().collect();
        if self == Self::Transposed {
            axes.reverse();
        }
        let (mut strides, mut step) = (vec![0; shape.len()], element << u8::from(self == Self::Sparse));
        for axis in axes {
            let mut size = shape[axis];
            if Some(axis) == rows && self != Self::Transposed {
                step = match self {
                    Self::Padded | Self::UpsideDown | Self::Repeated => (step + 1).next_multiple_of(PADDING),
                    Self::Shifted => (step + element) | element,
                    _ => step,
                };
                step = step.next_multiple_of(row_alignment);
                size += u64::from(self != Self::Dense);
            }
            (strides[axis], step) = (step as i64, step * size);
        }

        let guard = GUARD_BYTES.max(alignment(device)).max(row_alignment);
        let mut offset = guard + if self == Self::Shifted { element } else { 0 };
        for (axis, stride) in strides.iter_mut().enumerate() {
            if self == Self::Reversed || (self == Self::UpsideDown && axis == rows.unwrap_or(0)) {
                offset += (shape[axis] - 1) * stride.unsigned_abs();
                *stride = -*stride;
            } else if self == Self::Repeated && axis == 0 {
                *stride = 0;
            }
        }
        TensorDesc::strided(dense.dtype(), dense.layout(), shape, &strides, offset).expect("a case's tensors are small")
    }
}
