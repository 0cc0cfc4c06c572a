//! Counts, as f32, the pixels of a u8, u16 or f32 image in evenly spaced bins.
//!
//! The histogram has an axis for each entry of `channels`. A pixel counts if [`Binning::bin`] places it on every axis. See
//! [`reduction`] for batches and masks.

use smallvec::SmallVec;

use super::image::PIXEL_TYPES;
use super::reduction::{self, MASKED_INPUTS, MAX_ELEMENTS};
use crate::abi::UMAT_HAL_OP_CALC_HIST;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.calc_hist", "Counts pixels in bins, along one to four channels.", &infer)
        .id(UMAT_HAL_OP_CALC_HIST)
        .inputs(MASKED_INPUTS)
        .outputs(&["hist"])
        .attributes(&[
            AttributeSpec::new("channels", AttributeKind::Ints, "The channel on each axis.").default_int(0),
            AttributeSpec::new("bins", AttributeKind::Ints, "The bins on each axis; at most 2^24 in all.")
                .default_int(256),
            AttributeSpec::new(
                "ranges",
                AttributeKind::Floats,
                "Each axis's least value and the bound above its greatest; for u8, 0/256 by default.",
            )
            .optional(),
        ])
        .cases(|case| {
            let src = case.image("src", PIXEL_TYPES, &[1, 3, 4]);
            let [channels, bins, ranges] = case.pick(&[
                ["0", "256", "0/256"],
                ["2", "7", "0.25/200.5"],
                ["0", "1000", "-10/65536"],
                ["0", "65536", "0/65536"],
                ["1/0", "30/32", "0/180/0/50000"],
                ["0/1/2", "16/17/18", "0/256/0.5/60000/0/65536"],
            ]);
            for (name, text) in [("channels", channels), ("bins", bins), ("ranges", ranges)] {
                case.attribute(name, &[text]);
            }
            case.mask("mask", &src);
            reduction::levels_case(case);
        });

/// The most bins in one histogram.
pub const MAX_BINS: u64 = 1 << 24;

/// One call's arguments.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    axes: SmallVec<[Binning; 4]>,
}

/// One axis of a histogram.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binning {
    /// The channel that it sorts.
    pub channel: usize,
    /// The number of bins.
    pub bins: u32,
    /// The least value that counts.
    pub low: f64,
    /// The least value above those that count.
    pub high: f64,
    /// `bins / (high − low)`.
    pub scale: f64,
}

impl Binning {
    /// `floor(x·scale − scale·low)` in f64, clamped to the bins, if `low ≤ x < high`.
    #[inline]
    pub fn bin(&self, x: f64) -> Option<u32> {
        (self.low <= x && x < self.high).then(|| ((x * self.scale - self.scale * self.low) as u32).min(self.bins - 1))
    }
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    /// The axes, outermost first.
    pub fn axes(&self) -> &[Binning] {
        &self.axes
    }

    /// The bins on all axes together.
    pub fn bins(&self) -> u32 {
        self.axes.iter().map(|axis| axis.bins).product()
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        reduction::check_type("src", src, PIXEL_TYPES)?;
        let present = reduction::check_few_channels(src)?;
        let (channels, bins) = (attributes.get("channels").ints(), attributes.get("bins").ints());
        if channels.len() > 4 || channels.iter().any(|channel| !(0..present as i64).contains(channel)) {
            return Err(Error::invalid(format!("channels must be 1 to 4 indices below {present}, got {channels:?}")));
        }
        let all_bins = bins.iter().try_fold(1u64, |all, &bins| all.checked_mul(bins.try_into().ok()?));
        if bins.len() != channels.len() || !all_bins.is_some_and(|all| (1..=MAX_BINS).contains(&all)) {
            return Err(Error::invalid(format!(
                "bins must be a positive number for each of the channels {channels:?}, and at most {MAX_BINS} in all; \
                 got {bins:?}"
            )));
        }
        let ranges = match attributes.get("ranges").floats() {
            [] if src.dtype() == DType::U8 => &[0.0, 256.0, 0.0, 256.0, 0.0, 256.0, 0.0, 256.0][..2 * channels.len()],
            given => given,
        };
        let (pairs, rest) = ranges.as_chunks::<2>();
        let binning = |((&channel, &bins), &[low, high]): ((&i64, &i64), &[f64; 2])| {
            let scale = bins as f64 / (high - low);
            Binning { channel: channel as usize, bins: bins as u32, low, high, scale }
        };
        let axes: SmallVec<_> = channels.iter().zip(bins).zip(pairs).map(binning).collect();
        let is_valid = |axis: &Binning| axis.scale > 0.0 && axis.scale.is_finite();
        if pairs.len() != channels.len() || !rest.is_empty() || !axes.iter().all(is_valid) {
            return Err(Error::invalid(format!(
                "ranges must be two finite, rising numbers for each of the channels {channels:?}, got {ranges:?}"
            )));
        }
        Ok(Self { axes })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    let shape: SmallVec<[u64; 4]> = Params::check(attributes, src)?.axes.iter().map(|axis| axis.bins.into()).collect();
    reduction::check(src, inputs[1].as_ref(), MAX_ELEMENTS)?;
    Ok(reduction::results(src, DType::F32, &shape)?.into())
}
