//! Operators in which each output pixel depends only on the inputs' pixels at its place.

use std::cmp::Reverse;

use umat_hal_api::{Axis, ImageAxes, Result, TensorDesc};

use super::{Kernel, MAX_INPUTS, Origins};
use crate::run::{Reader, Run};
use crate::scratch::Scratch;
use crate::tasks;

/// The length of a block: enough to hide the cost of a call, and short enough for its temporaries to stay in cache.
const BLOCK_LEN: usize = 4096;

/// An innermost axis up to this long is treated as channels, so that a block can span many of them.
const SHORT_AXIS: usize = 64;

/// The output's index among the operands, after the inputs.
const OUTPUT: usize = MAX_INPUTS;

/// The same pixels of every operand, packed. An absent input is empty.
pub(crate) struct Block<'a> {
    pub inputs: [&'a [u8]; MAX_INPUTS],
    pub output: &'a mut [u8],
    pub scratch: &'a mut [Scratch; 4],
}

/// One axis of all operands.
#[derive(Clone, Copy)]
struct SharedAxis {
    size: usize,
    strides: [isize; OUTPUT + 1],
}

const UNIT_AXIS: SharedAxis = SharedAxis { size: 1, strides: [0; OUTPUT + 1] };

/// How an operand stores a pixel.
#[derive(Clone, Copy)]
struct Pixel {
    element_size: usize,
    channels: usize,
    channel_stride: isize,
}

/// A walk over a call's operands, block by block.
pub(crate) struct PerPixel {
    /// Innermost first.
    outer: Vec<SharedAxis>,
    /// The axis that blocks are cut from.
    inner: SharedAxis,
    pixels: [Option<Pixel>; OUTPUT + 1],
    /// A multiple of 64, which keeps every block as aligned as the first.
    block_pixels: usize,
    keeps_output: bool,
    /// An input that is not one of the call's, and its elements.
    constant: Option<(usize, [u64; 4])>,
}

impl PerPixel {
    /// Operands of one shape and any rank. Blocks hold their elements in any one order.
    pub(crate) fn elements(inputs: &[Option<TensorDesc>], output: &TensorDesc) -> Self {
        let operands: [_; OUTPUT + 1] =
            std::array::from_fn(|index| if index == OUTPUT { Some(output) } else { inputs.get(index)?.as_ref() });
        let mut axes = simplify(output.shape().iter().enumerate().map(|(axis, &size)| SharedAxis {
            size: size as usize,
            strides: operands.map(|operand| operand.map_or(0, |operand| operand.strides()[axis] as isize)),
        }));
        let channels = if axes.len() > 1 { axes.pop_if(|axis| axis.size <= SHORT_AXIS) } else { None };
        let SharedAxis { size: channels, strides } = channels.unwrap_or(UNIT_AXIS);
        let pixels = std::array::from_fn(|index| {
            Some(Pixel { element_size: operands[index]?.dtype().size(), channels, channel_stride: strides[index] })
        });
        Self::new(axes, pixels, (BLOCK_LEN / channels) & !63)
    }

    /// Two images of one size, each with its own channels. Blocks hold whole, interleaved pixels.
    pub(crate) fn pixels(input: &TensorDesc, output: &TensorDesc) -> Result<Self> {
        Self::pixels_of_each(&[Some(*input)], output)
    }

    /// As [`pixels`](Self::pixels), for several inputs.
    pub(crate) fn pixels_of_each(inputs: &[Option<TensorDesc>], output: &TensorDesc) -> Result<Self> {
        let (mut axes, mut pixels) = ([UNIT_AXIS; 3], [None; OUTPUT + 1]);
        let inputs = inputs.iter().enumerate().filter_map(|(index, input)| Some((index, input.as_ref()?)));
        for (index, tensor) in inputs.chain([(OUTPUT, output)]) {
            let ImageAxes { batch, rows, columns, channels } = tensor.image()?;
            for (shared, axis) in axes.iter_mut().zip([batch, rows, columns]) {
                (shared.size, shared.strides[index]) = (axis.size as usize, axis.stride as isize);
            }
            let (element_size, channel_stride) = (tensor.dtype().size(), channels.stride as isize);
            pixels[index] = Some(Pixel { element_size, channels: channels.size as usize, channel_stride });
        }
        Ok(Self::new(simplify(axes.into_iter()), pixels, BLOCK_LEN))
    }

    fn new(mut outer: Vec<SharedAxis>, pixels: [Option<Pixel>; OUTPUT + 1], block_pixels: usize) -> Self {
        let inner = outer.pop().unwrap_or(UNIT_AXIS);
        outer.reverse();
        Self { outer, inner, pixels, block_pixels, keeps_output: false, constant: None }
    }

    /// Says whether a block's output starts with the tensor's present values, for a member that writes only some.
    pub(super) fn keep_output(self, keeps_output: bool) -> Self {
        Self { keeps_output, ..self }
    }

    /// Takes an input from `elements`, which hold all that its description reaches.
    pub(super) fn with_constant(self, input: usize, elements: [u64; 4]) -> Self {
        Self { constant: Some((input, elements)), ..self }
    }

    /// As [`kernel`](Self::kernel), and `body` also gets the whole of an input that is not walked, packed. The input has
    /// these two axes, the inner one last.
    pub(crate) fn kernel_with_table(
        self,
        input: usize,
        [outer, inner]: [Axis; 2],
        element_size: usize,
        body: impl Fn(&[u8], Block<'_>) + Send + Sync + 'static,
    ) -> Kernel {
        Box::new(move |origins| {
            let mut reader = Reader::default();
            let (pixels, channels) = (outer.size as usize, inner.size as usize);
            let (pixel_stride, channel_stride) = (outer.stride as isize, inner.stride as isize);
            let start = origins.inputs[input];
            // SAFETY: `origins` lends the input for longer than the reader lasts.
            unsafe { reader.seek(Run { start, element_size, pixels, pixel_stride, channels, channel_stride }) };
            let table = reader.bytes();
            self.run(origins, &|block| body(table, block));
        })
    }

    /// The operator that computes each block with `body`.
    pub(crate) fn kernel(self, body: impl Fn(Block<'_>) + Send + Sync + 'static) -> Kernel {
        Box::new(move |origins| self.run(origins, &body))
    }

    pub(super) fn run(&self, origins: &Origins, body: &(dyn Fn(Block<'_>) + Sync)) {
        let block_pixels = self.block_pixels;
        let blocks_per_line = self.inner.size.div_ceil(block_pixels);
        let blocks = blocks_per_line * self.outer.iter().map(|axis| axis.size).product::<usize>();
        let pixel_bytes: usize = self.pixels.iter().flatten().map(|pixel| pixel.channels * pixel.element_size).sum();
        tasks::split(blocks, block_pixels.min(self.inner.size) * pixel_bytes, &|blocks| {
            let mut readers: [Reader; MAX_INPUTS] = Default::default();
            let (mut staging, mut scratch) = Default::default();
            for block in blocks {
                let first = block % blocks_per_line * block_pixels;
                let offsets = self.offsets(block / blocks_per_line, first);
                let run = |index: usize, origin: *mut u8| {
                    self.pixels[index].map(|Pixel { element_size, channels, channel_stride }| Run {
                        start: origin.wrapping_offset(offsets[index]),
                        element_size,
                        pixels: block_pixels.min(self.inner.size - first),
                        pixel_stride: self.inner.strides[index],
                        channels,
                        channel_stride,
                    })
                };
                for (index, reader) in readers.iter_mut().enumerate() {
                    let constant = self.constant.as_ref().filter(|constant| constant.0 == index);
                    let origin =
                        constant.map_or(origins.inputs[index], |constant| constant.1.as_ptr().cast_mut().cast());
                    if let Some(run) = run(index, origin) {
                        // SAFETY: `origins` lends the inputs for longer than the task lasts.
                        unsafe { reader.seek(run) };
                    }
                }
                let (inputs, target) = (readers.each_ref().map(Reader::bytes), run(OUTPUT, origins.output));
                let fill = |output: &mut [u8]| body(Block { inputs, output, scratch: &mut scratch });
                // SAFETY: `origins` lends the output, and this block is in no other task.
                unsafe { target.expect("every walk has an output").write(&mut staging, self.keeps_output, fill) };
            }
        });
    }

    /// Where each operand has `pixel` of the `line`th run of the inner axis.
    fn offsets(&self, mut line: usize, pixel: usize) -> [isize; OUTPUT + 1] {
        let mut offsets = self.inner.strides.map(|stride| stride * pixel as isize);
        for axis in &self.outer {
            for (offset, stride) in offsets.iter_mut().zip(axis.strides) {
                *offset += stride * (line % axis.size) as isize;
            }
            line /= axis.size;
        }
        offsets
    }
}

/// Orders axes as the output lies in memory, outermost first, and merges those that every operand walks as one.
fn simplify(axes: impl Iterator<Item = SharedAxis>) -> Vec<SharedAxis> {
    let mut axes: Vec<_> = axes.filter(|axis| axis.size > 1).collect();
    axes.sort_by_key(|axis| Reverse(axis.strides[OUTPUT].unsigned_abs()));
    axes.dedup_by(|inner, outer| {
        let merges = inner.strides.map(|stride| stride.wrapping_mul(inner.size as isize)) == outer.strides;
        if merges {
            *outer = SharedAxis { size: outer.size * inner.size, ..*inner };
        }
        merges
    });
    axes
}
