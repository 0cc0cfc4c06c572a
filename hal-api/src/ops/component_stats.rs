//! The bounds, area and centre of each label from 0 up to `capacity`, in an i32 or u16 image of one channel.
//!
//! A row of `stats` is i32 `[left, top, width, height, area]`, and one of `centroids` is f64 `[Σx / area, Σy / area]` of
//! exact sums. A label that no pixel has gets [`UNUSED`] and NaN. Other labels are ignored. See [`reduction`] for batches.

use super::reduction;
use crate::abi::UMAT_HAL_OP_COMPONENT_STATS;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, required};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.component_stats", "Measures the region of each label.", &infer)
        .id(UMAT_HAL_OP_COMPONENT_STATS)
        .inputs(&[InputSpec::required("labels")])
        .outputs(&["stats", "centroids"])
        .attributes(&[AttributeSpec::new("capacity", AttributeKind::Int, "The labels to measure; at most 2^26.")])
        .cases(|case| {
            case.image("labels", &[DType::I32, DType::U16], &[1]);
            let (run, labels) = case.pick(&[(7, 5.0), (1, 3000.0), (900, 40.0), (1, 0.0)]);
            case.values("labels", move |index, random| match random < 0.8 {
                true => ((index / run * 7919) as f64 % (labels + 2.0)) - 1.0,
                false => random * 5.0 * labels - 4.0 * labels,
            });
            case.attribute("capacity", &["6", "1", "2500"]);
        });

/// The most labels that one call measures in an image.
pub const MAX_CAPACITY: u64 = 1 << 26;

/// The statistics of a label that no pixel has, as OpenCV gives them.
pub const UNUSED: [i32; 5] = [-1, i32::MAX, 0, 0, 0];

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let labels = required(inputs, 0)?;
    labels.image()?;
    reduction::check_gray("labels", labels, &[DType::I32, DType::U16])?;
    reduction::check_not_empty(labels)?;
    reduction::check(labels, None, i32::MAX as u64)?;
    let capacity = match attributes.int("capacity")? {
        capacity if (1..=MAX_CAPACITY as i64).contains(&capacity) => capacity as u64,
        other => return Err(Error::invalid(format!("capacity must be from 1 to {MAX_CAPACITY}, got {other}"))),
    };
    [(DType::I32, 5), (DType::F64, 2)]
        .map(|(dtype, len)| reduction::results(labels, dtype, &[capacity, len]))
        .into_iter()
        .collect()
}
