//! `dst = sat(src1 + src2)`, with the arguments and work types of [`arithmetic`].

use super::arithmetic;
pub use super::arithmetic::Params;
use crate::abi::UMAT_HAL_OP_ADD;
use crate::spec::OperatorSpec;

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.add", "Adds two tensors, or a tensor and a scalar, saturating.", &arithmetic::infer)
        .id(UMAT_HAL_OP_ADD)
        .inputs(arithmetic::INPUTS)
        .attributes(arithmetic::ATTRIBUTES)
        .cases(arithmetic::cases);
