//! `erode` and `dilate`: a rectangle, or a fold over the kernel's cells.

use umat_hal_api::ops::morphology::Params;
use umat_hal_api::{DType, Result};
use umat_hal_kernel::access::{Format, PixelOp, Run};
use umat_hal_kernel::{Argument, F32};

use crate::separable::rectangle::{self, Rectangle};
use crate::separable::reduce::{Reduce, recast};
use crate::stage::{Call, Channels, Stage};
use crate::window::{self, Fold, bordered};

pub(crate) fn stage(call: &Call<'_>) -> Result<Stage> {
    let (params, dtype) = (Params::new(call)?, call.input(0)?.dtype());
    let channels = Channels::separate_if(!params.treats_channels_alike());
    let Params { dilates, window, cells, border_value, .. } = params;
    let taps = if cells.is_some() { window::taps(&window) } else { rectangle::taps(&window) };
    Ok(Stage::kernel(call.ends()?, channels, taps, move |source, sink, size, device| {
        let extreme = Extreme { reduce: Reduce::extreme(dilates, dtype, device), dilates, dtype };
        let Some(cells) = &cells else {
            // Between the passes bytes lie in halves, which would not saturate a border for them.
            let (between, constant) = match dtype {
                DType::U8 => (DType::U16, border_value.map(|value| value.clamp(0.0, 255.0))),
                _ => (dtype, border_value),
            };
            let reduce = [extreme.reduce; 2];
            let rectangle = Rectangle { window, constant, reduce, between, finish: extreme };
            return rectangle.plan(source, sink, size, device);
        };
        let weights: Vec<_> = cells.iter().copied().map(f64::from).collect();
        window::plan(extreme, (window, &weights), bordered(source, window.border, border_value), sink, size, device)
    }))
}

#[derive(Argument)]
struct Extreme {
    reduce: Reduce,
    dilates: bool,
    dtype: DType,
}

/// Gives a result the image's type again.
impl PixelOp for Extreme {
    fn format(&self, inputs: &[Format]) -> Format {
        Format { dtype: self.dtype, ..inputs[0] }
    }

    fn apply(&self, inputs: &[Run]) -> Run {
        recast(&inputs[0], self.dtype)
    }
}

impl Fold for Extreme {
    type Sum = Run;

    fn format(&self, input: Format) -> Format {
        input
    }

    fn weight_type(&self) -> DType {
        DType::I32
    }

    fn terms(&self, pixels: &Run) -> Run {
        self.reduce.terms(pixels)
    }

    fn start(&self, centre: &Run) -> Run {
        let loses_to_all = match (self.dtype.is_float(), self.dilates) {
            (true, _) => f32::NAN,
            (false, true) => f32::NEG_INFINITY,
            (false, false) => f32::INFINITY,
        };
        let values = vec![F32::new(loses_to_all); centre.pixels() * centre.format().channels];
        self.terms(&Run::from_values(Format { dtype: self.dtype, ..centre.format() }, &values))
    }

    fn add(&self, sum: Run, _: &Run, tap: &Run, _: &Run) -> Run {
        self.reduce.combine(&sum, tap)
    }

    fn finish(&self, sum: Run, _: &Run) -> Run {
        recast(&sum, self.dtype)
    }
}
