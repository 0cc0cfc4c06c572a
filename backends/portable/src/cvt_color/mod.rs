//! `cvt_color` and `cvt_color_two_plane`.
//!
//! Each is a per-pixel operator. Subsampled formats and mosaics are first made whole pixels by an accessor.

mod bayer;
mod encode;
mod formulas;
mod upsampled;

pub use bayer::Demosaiced;
use formulas::Formula;
use umat_hal_api::ops::cvt_color::{Conversion, Packing, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Result};
use umat_hal_kernel::access::{Accessor, Format, Image, Mapped, PixelOp, Run, View};
use umat_hal_kernel::{Argument, Number, Operand, Plan, U32, Val, per_pixel};
pub use upsampled::Upsampled;

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let (params, mut source) = (Params::new(request)?, View::pixels(Operand::Input(0), request.input(0)?)?);
    let target = View::pixels(Operand::Output(0), &request.outputs[0])?;
    match params.conversion {
        Conversion::Decode(format, _) if params.dst_channels == 1 => {
            source.axes[1].size = target.axes[1].size;
            let luma = if let Packing::Packed { luma } = format.packing { luma } else { 0 };
            per_pixel::plan(&CvtColor::Reorder(vec![Some(luma)]), &[source], target, device)
        }
        Conversion::Decode(format, _) => {
            let chroma = request.inputs.get(1).and_then(Option::as_ref).map(|uv| Image::of(Operand::Input(1), uv));
            let whole = Upsampled::new(Image::new(&source)?, chroma.transpose()?, format, source.size()[0]);
            fill(whole, &params, &target, device)
        }
        Conversion::Demosaic { red } => {
            fill(Demosaiced::new(Image::new(&source)?, red, source.size()), &params, &target, device)
        }
        Conversion::Encode(format, encoding) => encode::plan(&source, &target, &params, format, encoding, device),
        _ => per_pixel::plan(&CvtColor::new(&params, source.dtype)?, &[source], target, device),
    }
}

fn fill(source: impl Accessor, params: &Params, target: &View, device: &DeviceInfo) -> Result<Plan> {
    let (op, pixels) = (CvtColor::new(params, target.dtype)?, 16 / target.dtype.size());
    Ok(per_pixel::launch(Mapped::new(op, [source]), Image::new(target)?, target.size(), pixels, device)?.into())
}

/// Converts pixels to another colour format.
#[derive(Argument, Clone, Debug)]
pub enum CvtColor {
    /// Takes these input channels, or is opaque for `None`.
    Reorder(Vec<Option<usize>>),
    /// Computes on three components.
    Compute(Computation),
}

/// A formula, and where its components lie.
#[derive(Argument, Clone, Debug)]
pub struct Computation {
    formula: Formula,
    src_order: [usize; 3],
    dst_order: [usize; 3],
    output: Format,
}

impl CvtColor {
    /// The conversion that a call on this type asks for. It takes what [`Upsampled`] and [`Demosaiced`] give.
    pub fn new(&Params { conversion, dst_channels, src_order, dst_order, .. }: &Params, dtype: DType) -> Result<Self> {
        if let Conversion::Reorder { sources } = conversion {
            return Ok(Self::Reorder(sources[..dst_channels].iter().map(|source| source.map(usize::from)).collect()));
        }
        let output = Format { dtype, channels: dst_channels };
        Ok(Self::Compute(Computation { formula: Formula::new(conversion, output)?, src_order, dst_order, output }))
    }
}

impl PixelOp for CvtColor {
    fn format(&self, inputs: &[Format]) -> Format {
        match self {
            Self::Reorder(sources) => Format { channels: sources.len(), ..inputs[0] },
            Self::Compute(computation) => computation.output,
        }
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        let (source, dtype) = (&inputs[0], inputs[0].format().dtype);
        match self {
            Self::Reorder(sources) => {
                let alpha =
                    Run::from_exact_values(Format { dtype, channels: 1 }, &vec![opaque(dtype); source.pixels()]);
                let channel =
                    |index: &Option<usize>| index.map_or(alpha.clone(), |index| source.select_channels(&[index]));
                Run::merge_channels(&sources.iter().map(channel).collect::<Vec<_>>())
            }
            Self::Compute(computation) if dtype.is_float() => computation.apply(source, Formula::on_floats),
            Self::Compute(computation) => computation.apply(source, Formula::on_integers),
        }
    }
}

impl Computation {
    fn apply<T: Number>(&self, source: &Run, formula: impl Fn(&Formula, [Val<T>; 3]) -> [Val<T>; 3]) -> Run {
        let convert = |pixel: &[Val<T>]| {
            let mut channels = [opaque(self.output.dtype).cast(); 4];
            for (channel, value) in
                self.dst_order.into_iter().zip(formula(&self.formula, self.src_order.map(|at| pixel[at])))
            {
                channels[channel] = value;
            }
            channels.into_iter().take(self.output.channels)
        };
        let values: Vec<_> = source.values().chunks(source.format().channels).flat_map(convert).collect();
        // A gray is a weighted mean, and so in range.
        if self.output.channels == 1 {
            Run::from_exact_values(self.output, &values)
        } else {
            Run::from_values(self.output, &values)
        }
    }
}

fn opaque(dtype: DType) -> U32 {
    U32::new(if dtype.is_float() { 1 } else { (1 << (8 * dtype.size())) - 1 })
}
