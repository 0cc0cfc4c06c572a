//! `adaptive_threshold`: a blur, into a sink that compares each mean with its pixel.

use umat_hal_api::Result;
use umat_hal_api::ops::adaptive_threshold::{LocalMean, Params};
use umat_hal_kernel::access::{Accessor, Border, Bordered, Extent, Format, Run, Sink, Span};
use umat_hal_kernel::{Argument, I32, Order, U32};

use crate::separable::{self, rectangle};
use crate::stage::{Call, Channels, Stage, Taps};
use crate::{box_filter, linear};

pub(crate) fn stage(call: &Call<'_>) -> Result<Stage> {
    let Params { mean, limit, above, below, .. } = Params::new(call)?;
    let [above, below] = [above, below].map(|value| U32::new(value.into()));
    let blur = match &mean {
        LocalMean::Box(mean) => rectangle::taps(&mean.window),
        LocalMean::Gaussian(mean) => separable::taps(&mean.window),
    };
    let taps = Taps { reads: blur.reads + 1.0, copies: blur.copies + 1.0, ..blur };
    Ok(Stage::kernel(call.ends()?, Channels::Alike, taps, move |source, sink, size, device| {
        let sink = Compare { pixels: source.clone(), sink, limit: I32::new(limit.into()), above, below };
        match &mean {
            LocalMean::Box(mean) => box_filter::plan_between(mean, source, sink, size, device),
            LocalMean::Gaussian(mean) => linear::plan_between(mean, source, sink, size, device),
        }
    }))
}

#[derive(Argument)]
struct Compare<A, S> {
    pixels: A,
    sink: S,
    limit: I32,
    above: U32,
    below: U32,
}

impl<A: Accessor, S: Sink> Extent for Compare<A, S> {
    fn format(&self) -> Format {
        self.pixels.format()
    }

    umat_hal_kernel::sizes_of!(self => self.sink);
}

impl<A, S> Compare<A, S> {
    fn marks(&self, pixels: &Run, means: &Run) -> Run {
        let mark =
            |(pixel, mean): (I32, I32)| -> U32 { (pixel - mean).greater(&self.limit).select(self.above, self.below) };
        let marks: Vec<_> = pixels.values().into_iter().zip(means.values()).map(mark).collect();
        Run::from_exact_values(means.format(), &marks)
    }
}

impl<A: Accessor + Clone, S: Sink> Sink for Compare<A, S> {
    fn write(&self, span: Span, means: Run) {
        self.sink.write(span, self.marks(&self.pixels.read(span), &means));
    }

    /// Reads the whole span first, so that a clipped one does not wait for each of its pixels in turn.
    fn write_clipped(&self, span: Span, means: Run) {
        let pixels = Bordered::new(self.pixels.clone(), Border::Replicate).read(span);
        self.sink.write_clipped(span, self.marks(&pixels, &means));
    }

    fn lead(&self, n: I32, y: I32, pixels: usize) -> Option<I32> {
        self.sink.lead(n, y, pixels)
    }

    fn widest(&self) -> Format {
        self.sink.widest()
    }
}
