//! Multiplies f32 or f64 matrices: `dst = alpha · src1 · src2 + beta · src3`, each of which may first be transposed.
//!
//! A matrix is a tensor of rank 2, or an image of one channel. A batch of them is a plain or CHW tensor of rank 3, or a
//! batch of such images, and a single matrix serves a whole batch. With `beta` 0, `src3` is not read. The products are
//! summed in the matrices' type, fused or not: at most [`BLOCK`] of them at a time, and then those sums.

use super::image::dense_image;
use crate::abi::UMAT_HAL_OP_GEMM;
use crate::spec::case::Case;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, InputSpec, OperatorSpec, Outputs, Request, required};
use crate::{Axis, DType, Error, Layout, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.gemm", "Multiplies two matrices and adds a third.", &infer)
        .id(UMAT_HAL_OP_GEMM)
        .inputs(&[InputSpec::required("src1"), InputSpec::required("src2"), InputSpec::optional("src3")])
        .attributes(&[
            AttributeSpec::new("alpha", AttributeKind::Float, "The factor for the product.").default_float(1.0),
            AttributeSpec::new("beta", AttributeKind::Float, "The factor for src3.").default_float(1.0),
            AttributeSpec::new(TRANSPOSES[0], AttributeKind::Bool, "Transposes src1.").default_int(0),
            AttributeSpec::new(TRANSPOSES[1], AttributeKind::Bool, "Transposes src2.").default_int(0),
            AttributeSpec::new(TRANSPOSES[2], AttributeKind::Bool, "Transposes src3.").default_int(0),
        ])
        .tolerance(|request| Params::new(request).map_or(0.0, |params| params.tolerance()))
        .cases(cases);

/// The products that are summed apart from the others. One long running sum would round far more coarsely.
pub const BLOCK: u32 = 256;

const NAMES: [&str; 3] = ["src1", "src2", "src3"];
const TRANSPOSES: [&str; 3] = ["transpose1", "transpose2", "transpose3"];

/// A tensor as a batch of matrices. An axis of one element has the stride 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Matrices {
    pub batch: Axis,
    pub rows: Axis,
    pub columns: Axis,
}

impl Matrices {
    fn new(name: &str, desc: &TensorDesc, is_transposed: bool) -> Result<Self> {
        let axis = |index: usize| Axis { size: desc.shape()[index], stride: desc.strides()[index] };
        let axes = match (desc.layout(), desc.rank(), desc.image().ok()) {
            (_, 2, _) => [Axis { size: 1, stride: 0 }, axis(0), axis(1)],
            (Layout::Plain | Layout::CHW, 3, _) => [0, 1, 2].map(axis),
            (_, _, Some(image)) if image.channels.size == 1 => [image.batch, image.rows, image.columns],
            (layout, ..) => {
                return Err(Error::invalid(format!(
                    "{name} must be a matrix of one channel, or a batch in the layout CHW, got {desc} {layout:?}"
                )));
            }
        };
        let [batch, rows, columns] = axes.map(|axis| if axis.size == 1 { Axis { stride: 0, ..axis } } else { axis });
        let matrices = Self { batch, rows, columns };
        Ok(if is_transposed { matrices.transposed() } else { matrices })
    }

    /// The same elements, with rows and columns exchanged.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }
}

/// One call's arguments, with the transposes applied to the strides.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The type of every tensor.
    pub dtype: DType,
    /// The first factor.
    pub src1: Matrices,
    /// The second factor.
    pub src2: Matrices,
    /// The addend, unless there is none or `beta` is 0.
    pub src3: Option<Matrices>,
    /// The result.
    pub dst: Matrices,
    /// The factor for the product.
    pub alpha: f64,
    /// The factor for the addend.
    pub beta: f64,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let dst = Matrices::new("dst", &request.outputs[0], false)?;
        Ok(Self { dst, ..Self::check(request.attributes, request.inputs)?.0 })
    }

    fn check(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<(Self, TensorDesc)> {
        let (dtype, alpha, beta) =
            (required(inputs, 0)?.dtype(), attributes.float("alpha")?, attributes.float("beta")?);
        if !matches!(dtype, DType::F32 | DType::F64) {
            return Err(Error::invalid(format!("src1 must be f32 or f64, got {dtype}; convert_to changes the type")));
        }
        let operand = |index: usize| match required(inputs, index)? {
            desc if desc.dtype() == dtype => Matrices::new(NAMES[index], desc, attributes.int(TRANSPOSES[index])? != 0),
            desc => Err(Error::invalid(format!("{} must be {dtype}, as src1 is, got {}", NAMES[index], desc.dtype()))),
        };
        let (src1, src2) = (operand(0)?, operand(1)?);
        let src3 = (inputs[2].is_some() && beta != 0.0).then(|| operand(2)).transpose()?;
        let (rows, columns) = (src1.rows.size, src2.columns.size);
        if src1.columns.size != src2.rows.size || src1.columns.size == 0 {
            return Err(Error::invalid(format!(
                "src1 needs as many columns as src2 has rows, and at least one; after any transposes, got {rows}x{} \
                 and {}x{columns}",
                src1.columns.size, src2.rows.size
            )));
        }
        if let Some(src3) = src3.filter(|src3| (src3.rows.size, src3.columns.size) != (rows, columns)) {
            return Err(Error::invalid(format!(
                "src3 must be {rows}x{columns} after any transpose, got {}x{}",
                src3.rows.size, src3.columns.size
            )));
        }
        // The first batch gives the output its layout.
        let counts = [src1.batch.size, src2.batch.size, src3.map_or(1, |src3| src3.batch.size)];
        let leader = counts.iter().position(|&count| count != 1).unwrap_or(0);
        let (count, like) = (counts[leader], required(inputs, leader)?);
        if let Some(other) = counts.iter().find(|&&other| other != 1 && other != count) {
            return Err(Error::invalid(format!("batches must have one length, got {count} and {other} matrices")));
        }
        let output = match like.layout() {
            Layout::Plain | Layout::CHW => {
                TensorDesc::dense(dtype, like.layout(), &[count, rows, columns][3 - like.rank()..])?
            }
            layout => dense_image(dtype, layout, [count, rows, columns, 1])?,
        };
        Ok((Self { dtype, src1, src2, src3, dst: Matrices::new("dst", &output, false)?, alpha, beta }, output))
    }

    /// For elements in -1..1. Products of one sign outgrow it slowly, and reach it at a depth of tens of thousands.
    fn tolerance(&self) -> f64 {
        let epsilon = if self.dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        2.0 * epsilon * (self.alpha.abs() * (self.src1.columns.size + 1) as f64 + self.beta.abs())
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    Ok(Params::check(attributes, inputs)?.1.into())
}

fn cases(case: &mut Case<'_>) {
    let dtype = case.pick(&[DType::F32, DType::F64]);
    let [rows, depth, columns] = case.pick(&[
        [64, 32, 128],
        [1, 1, 1],
        [37, 19, 5],
        [1, 300, 70],
        [130, 3, 1],
        [131, 70, 259],
        [516, 12, 520],
        [9, 2100, 11],
    ]);
    let counts = case.pick(&[[1, 1, 1], [3, 3, 3], [2, 1, 1], [1, 2, 1]]);
    let transposed = [case.pick(&[false, true]), case.pick(&[false, true]), case.pick(&[false, true])];
    let lowest = case.pick(&[0.0, -1.0]);
    let shapes = [[rows, depth], [depth, columns], [rows, columns]];
    for (index, [height, width]) in shapes.into_iter().enumerate().take(case.pick(&[2, 3])) {
        let shape = if transposed[index] { [counts[index], width, height] } else { [counts[index], height, width] };
        let (layout, shape) = if shape[0] == 1 { (Layout::HW, &shape[1..]) } else { (Layout::CHW, &shape[..]) };
        case.tensor(NAMES[index], dtype, layout, shape);
        case.values(NAMES[index], move |_, random| lowest + (1.0 - lowest) * random);
        case.set(TRANSPOSES[index], transposed[index]);
    }
    case.attribute("alpha", &["", "-0.3"]);
    case.attribute("beta", &["", "2.5", "0"]);
    case.finite();
}
