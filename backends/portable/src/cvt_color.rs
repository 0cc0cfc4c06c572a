//! `cvt_color`, a per-pixel operator.

use umat_hal_api::ops::cvt_color::{Conversion, GRAY_FIXED_WEIGHTS, GRAY_SHIFT, GRAY_WEIGHTS, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Error, Result};
use umat_hal_kernel::access::{Format, PixelOp, Run, View};
use umat_hal_kernel::{Argument, Number, Operand, Plan, U32, Val, per_pixel};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let source = View::pixels(Operand::Input(0), request.input(0)?)?;
    let destination = View::pixels(Operand::Output(0), &request.outputs[0])?;
    per_pixel::plan(&CvtColor::new(&Params::new(request)?)?, &[source], destination, device)
}

/// Converts pixels to another colour format.
#[derive(Argument, Clone, Debug)]
pub enum CvtColor {
    /// Takes these input channels, or is opaque for `None`.
    Reorder(Vec<Option<usize>>),
    /// Weighs the channels at these indices as blue, green and red.
    Gray([usize; 3]),
}

impl CvtColor {
    /// The conversion that a call asks for.
    pub fn new(params: &Params) -> Result<Self> {
        Ok(match params.conversion {
            Conversion::Reorder { sources } => {
                Self::Reorder(sources[..params.dst_channels].iter().map(|source| source.map(usize::from)).collect())
            }
            Conversion::Gray { blue } => Self::Gray([blue, 1, 2 - blue].map(usize::from)),
            other => return Err(Error::unsupported(format!("there is no portable kernel for {other:?}"))),
        })
    }
}

impl PixelOp for CvtColor {
    fn format(&self, inputs: &[Format]) -> Format {
        Format { channels: if let Self::Reorder(sources) = self { sources.len() } else { 1 }, ..inputs[0] }
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        let source = &inputs[0];
        match self {
            Self::Reorder(sources) => {
                let channel = |index: &Option<usize>| {
                    index.map_or_else(|| opaque(source), |index| source.select_channels(&[index]))
                };
                Run::merge_channels(&sources.iter().map(channel).collect::<Vec<_>>())
            }
            Self::Gray(order) if source.format().dtype.is_float() => weigh(source, order, GRAY_WEIGHTS, |sum| sum),
            Self::Gray(order) => {
                weigh(source, order, GRAY_FIXED_WEIGHTS, |sum| (sum + (1 << (GRAY_SHIFT - 1))) >> GRAY_SHIFT)
            }
        }
    }
}

/// An opaque alpha channel for each pixel.
fn opaque(pixels: &Run) -> Run {
    let dtype = pixels.format().dtype;
    let full = match dtype {
        DType::U8 => u8::MAX.into(),
        DType::U16 => u16::MAX.into(),
        _ => 1,
    };
    Run::from_exact_values(Format { dtype, channels: 1 }, &vec![U32::new(full); pixels.pixels()])
}

/// One channel: what `finish` makes of the weighted sum of three.
fn weigh<T: Number>(source: &Run, order: &[usize; 3], weights: [T; 3], finish: fn(Val<T>) -> Val<T>) -> Run {
    let sum = |pixel: &[Val<T>]| order.iter().zip(weights).map(|(&channel, weight)| pixel[channel] * weight).sum();
    let values: Vec<_> = source.values().chunks(source.format().channels).map(sum).map(finish).collect();
    Run::from_exact_values(Format { channels: 1, ..source.format() }, &values)
}
