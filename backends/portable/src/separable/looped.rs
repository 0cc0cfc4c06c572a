//! Filters of any length: a launch for each pass, with the weights in tables and the image between in scratch.

use umat_hal_api::{Axis, DType, DeviceInfo, Layout, Result, TensorDesc};
use umat_hal_kernel::access::{Accessor, Bordered, Extent, Format, Image, Run, Sink, Span, Tensor, View};
use umat_hal_kernel::{Argument, I32, Operand, Plan, U32, kernel, per_pixel};

use super::{Filter, Line, Pass};

/// Whole words in every format.
const RUN: usize = 4;

pub(super) fn plan<P: Pass>(
    Filter { down, across, border }: Filter<P>,
    source: Bordered<impl Accessor>,
    sink: impl Sink,
    size: [u64; 3],
    device: &DeviceInfo,
) -> Result<Plan> {
    let mut plan = Plan::default();
    let down = Filtered::new(down, true, source, &mut plan)?;
    let between = scratch(down.format(), size, &mut plan)?;
    let across = Filtered::new(across, false, Bordered::new(between.clone(), border), &mut plan)?;
    plan.launches.push(per_pixel::launch(down, between, size, RUN, device)?);
    plan.launches.push(per_pixel::launch(across, sink, size, RUN, device)?);
    Ok(plan)
}

/// Images with aligned rows that fill the plan's scratch.
fn scratch(format: Format, [width, height, images]: [u64; 3], plan: &mut Plan) -> Result<Image> {
    let pitch = (width * format.bytes() as u64).next_multiple_of(16);
    plan.scratch_bytes = images * height * pitch;
    let axis = |size, stride: u64| Axis { size, stride: stride as i64 };
    Image::new(&View {
        operand: Operand::Scratch,
        dtype: format.dtype,
        offset: 0,
        axes: vec![axis(images, height * pitch), axis(height, pitch), axis(width, format.bytes() as u64)],
        channels: axis(format.channels as u64, format.dtype.size() as u64),
    })
}

/// One pass over another accessor.
#[derive(Argument)]
struct Filtered<P, A: Accessor> {
    source: Bordered<A>,
    pass: P,
    vertical: bool,
    /// A row for each distance.
    weights: Tensor<u32>,
    words: usize,
}

impl<P: Pass, A: Accessor> Filtered<P, A> {
    fn new(Line { pass, weights }: Line<P>, vertical: bool, source: Bordered<A>, plan: &mut Plan) -> Result<Self> {
        let words = weights[0].len();
        let desc = TensorDesc::dense(DType::I32, Layout::Plain, &[weights.len() as u64, words as u64])?;
        let table = Tensor::new(Operand::Table(plan.tables.len()), &desc)?;
        plan.tables.push(weights.iter().flatten().flat_map(|word| word.to_le_bytes()).collect());
        Ok(Self { source, pass, vertical, weights: table, words })
    }

    fn weights(&self, distance: U32) -> Vec<U32> {
        (0..self.words as u32).map(|word| self.weights[[distance, word.into()]]).collect()
    }

    fn tap(&self, span: Span, offset: I32) -> Run {
        let beside = Span::new(span.n, span.y, span.x + offset, span.pixels);
        self.source.read(if self.vertical { Span { y: span.y + offset, ..span } } else { beside })
    }
}

impl<P: Pass, A: Accessor> Extent for Filtered<P, A> {
    fn format(&self) -> Format {
        self.pass.format(self.source.format())
    }

    umat_hal_kernel::sizes_of!(self => self.source);
}

#[kernel]
impl<P: Pass, A: Accessor> Accessor for Filtered<P, A> {
    fn read(&self, span: Span) -> Run {
        let centre = self.source.read(span);
        let mut sum = self.pass.start(&self.weights(U32::new(0)), &centre);
        for distance in 1..self.weights.size(0) {
            let (before, after) = (self.tap(span, -distance.cast::<i32>()), self.tap(span, distance.cast()));
            sum = self.pass.add(sum, &self.weights(distance), &before, &after);
        }
        self.pass.finish(sum, &centre)
    }
}
