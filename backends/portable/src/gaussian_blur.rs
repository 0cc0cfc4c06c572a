//! `gaussian_blur`, a separable filter.

use umat_hal_api::ops::gaussian_blur::{Gaussian, Params};
use umat_hal_api::spec::Request;
use umat_hal_api::{DType, DeviceInfo, Features, KernelFormat, Result};
use umat_hal_kernel::access::{Accessor, Format, Image, Run, Sink, View};
use umat_hal_kernel::{Argument, F32, Operand, Plan, U32};

use crate::separable::{Filter, Line, Pass};

pub(crate) fn plan(request: &Request<'_>, device: &DeviceInfo) -> Result<Plan> {
    let source = View::pixels(Operand::Input(0), request.input(0)?)?;
    let sink = View::pixels(Operand::Output(0), &request.outputs[0])?;
    // Channels do not mix, so planes need not be interleaved, and any number of channels can be taken as planes.
    let planar = |view: &View| view.channels.stride != view.dtype.size() as i64;
    let apart = source.channels.size > 4 || (planar(&source) && planar(&sink)) || source.channels.size == 0;
    let [source, sink] = [source, sink].map(|view| if apart { view.planes() } else { view });
    plan_between(&Params::new(request)?, Image::new(&source)?, Image::new(&sink)?, sink.size(), device)
}

/// Blurs any accessor into any sink of the same format. `size` is the columns, rows and images of both.
pub fn plan_between(
    params: &Params,
    source: impl Accessor,
    sink: impl Sink,
    size: [u64; 3],
    device: &DeviceInfo,
) -> Result<Plan> {
    let dtype = source.format().dtype;
    let line = |pass, kernel: Gaussian| {
        let weights = match dtype {
            DType::F32 => kernel.weights().into_iter().map(f32::to_bits).collect(),
            _ => kernel.fixed_weights(8 * dtype.size() as u32),
        };
        Line { pass, weights: weights[kernel.radius() as usize..].iter().map(|&weight| vec![weight]).collect() }
    };
    let (down, across) = match dtype {
        DType::U8 => {
            let pairs = has_dot2(device) && !params.x.fixed_weights(8).contains(&256);
            (Weighted::U8Down, Weighted::U8Across { pairs })
        }
        DType::U16 => (Weighted::U16Down, Weighted::U16Across),
        _ => (Weighted::Float, Weighted::Float),
    };
    let filter = Filter { down: line(down, params.y), across: line(across, params.x), border: params.border };
    filter.plan(source, sink, size, device)
}

/// Whether the products of two halves and two bytes take one instruction.
fn has_dot2(device: &DeviceInfo) -> bool {
    (device.kernel_format == KernelFormat::Ptx && device.kernel_version >= 61)
        || device.features.contains(Features::INLINE_PTX)
}

/// A symmetric weighted sum. In fixed point the weights add up to one, which bounds every partial sum.
#[derive(Argument, Clone, Copy, Debug)]
enum Weighted {
    /// Gives 8.8 bits, so one multiplication serves the two halves of a word.
    U8Down,
    /// With `pairs`, one instruction weighs two neighbours. That takes weights that fit in a byte.
    U8Across {
        pairs: bool,
    },
    /// Gives 16.16 bits, unsigned, in an i32.
    U16Down,
    /// Sums whole parts and fractions apart, and so needs no 64-bit arithmetic.
    U16Across,
    Float,
}

impl Weighted {
    /// The words to weigh.
    fn terms(self, run: &Run) -> Vec<U32> {
        match self {
            Self::U8Down if run.format().packs(run.pixels()) => run.convert(DType::U16).words(),
            Self::U8Down | Self::U8Across { .. } | Self::U16Down => run.values(),
            Self::U16Across => run.words().into_iter().flat_map(|word| [word >> 16, word & 0xffff]).collect(),
            Self::Float => run.words(),
        }
    }
}

/// A half, in 16 fractional bits.
const HALF: u32 = 1 << 15;

impl Pass for Weighted {
    type Sum = Vec<U32>;

    fn format(&self, input: Format) -> Format {
        let dtype = match self {
            Self::U8Down | Self::U16Across => DType::U16,
            Self::U8Across { .. } => DType::U8,
            Self::U16Down => DType::I32,
            Self::Float => DType::F32,
        };
        Format { dtype, ..input }
    }

    fn start(&self, weights: &[U32], centre: &Run) -> Vec<U32> {
        let weigh = |term: U32| match self {
            Self::Float => (F32::from_bits(weights[0]) * F32::from_bits(term)).to_bits(),
            Self::U8Across { .. } => weights[0] * term + HALF,
            _ => weights[0] * term,
        };
        self.terms(centre).into_iter().map(weigh).collect()
    }

    fn add(&self, sums: Vec<U32>, weights: &[U32], before: &Run, after: &Run) -> Vec<U32> {
        let add = |(sum, (before, after)): (U32, (U32, U32))| match self {
            Self::Float => {
                let [sum, weight, before, after] = [sum, weights[0], before, after].map(F32::from_bits);
                (sum + weight * (before + after)).to_bits()
            }
            _ => sum + weights[0] * (before + after),
        };
        sums.into_iter().zip(self.terms(before).into_iter().zip(self.terms(after))).map(add).collect()
    }

    fn sum_at_once(&self, weights: &[Vec<U32>], taps: &[Run]) -> Option<Vec<U32>> {
        let (Self::U8Across { pairs: true }, 0) = (self, taps[0].pixels() % 2) else { return None };
        let (radius, channels) = (weights.len() - 1, taps[0].format().channels);
        let weight = |tap: usize| weights.get(tap.abs_diff(radius + 1)).map_or(U32::new(0), |words| words[0]);
        let mut sums = vec![U32::new(HALF); taps[0].pixels() * channels];
        // Two pixels share their pairs of taps, and the second's weights lag by one.
        for (step, tap) in taps.iter().step_by(2).enumerate() {
            let [before, first, second] = [0, 1, 2].map(|tap| weight(2 * step + tap));
            let bytes = first | second << 8 | before << 16 | first << 24;
            for (sums, values) in sums.chunks_mut(2 * channels).zip(tap.values::<u32>().chunks(2 * channels)) {
                for (even, odd) in (0..channels).zip(channels..) {
                    let pair = values[even].permute(values[odd], 0x5410);
                    (sums[even], sums[odd]) = (pair.dot2_low(bytes, sums[even]), pair.dot2_high(bytes, sums[odd]));
                }
            }
        }
        Some(sums)
    }

    fn finish(&self, sums: Vec<U32>, centre: &Run) -> Run {
        let (format, packs) = (self.format(centre.format()), centre.format().packs(centre.pixels()));
        let exact = |values: Vec<U32>| Run::from_exact_values(format, &values);
        match self {
            Self::U8Down if !packs => exact(sums),
            Self::U8Down | Self::U16Down | Self::Float => Run::from_words(format, &sums),
            Self::U8Across { .. } if format.packs(centre.pixels()) => {
                let third_bytes = |&[a, b, c, d]: &[U32; 4]| a.permute(b, 0x62).permute(c.permute(d, 0x62), 0x5410);
                Run::from_words(format, &sums.as_chunks().0.iter().map(third_bytes).collect::<Vec<_>>())
            }
            Self::U8Across { .. } => exact(sums.into_iter().map(|sum| sum >> 16).collect()),
            Self::U16Across => exact(sums.chunks(2).map(|parts| (parts[0] + (parts[1] >> 16) + HALF) >> 16).collect()),
        }
    }
}
