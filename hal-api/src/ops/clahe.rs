//! Equalises a u8 or u16 image of one channel tile by tile, with limited contrast. There are `L` levels, 256 or 65536.
//!
//! 1. If the tiles do not divide both sides, each side grows at its end by `tiles − side mod tiles`, as reflect_101.
//! 2. Each tile's histogram is capped at [`Params::cap`]. Of the excess `E`, every level gets `E / L`, and the first
//!    `r = E mod L` multiples of `L / r` one more.
//! 3. A tile of area `A` maps a level to `sat(f32(cdf)·(f32(L − 1) / f32(A)))`.
//! 4. On each axis, in f32, `c = x·(1 / tile side) − 0.5` and `t = c − floor(c)`. The tiles `floor(c)` and the next,
//!    clamped, are blended as `a·(1 − t) + b·t`: along x, then along y, then `sat`.

use super::reduction;
use crate::abi::UMAT_HAL_OP_CLAHE;
use crate::spec::{AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, required};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec =
    OperatorSpec::new("org.opencv.clahe", "Raises local contrast, by contrast-limited adaptive equalisation.", &infer)
        .id(UMAT_HAL_OP_CLAHE)
        .attributes(&[
            AttributeSpec::new("clip_limit", AttributeKind::Float, "A bin's cap over the mean count; 0 for none.")
                .default_float(40.0),
            AttributeSpec::new(
                "tiles",
                AttributeKind::Size,
                "Tiles across and down; at most 2^18 for u8, 2^10 for u16.",
            )
            .default_int(8),
        ])
        .cases(|case| {
            match case.image("src", &[DType::U8, DType::U16], &[1]).dtype() {
                DType::U8 => case.attribute("tiles", &["", "1", "4x2", "3x17"]),
                _ => case.attribute("tiles", &["2", "3x1"]),
            };
            case.attribute("clip_limit", &["2", "", "0", "3000"]);
            reduction::levels_case(case);
        });

/// The most entries in all of an image's tables.
const MAX_ENTRIES: u64 = 1 << 26;

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The number of levels.
    pub levels: u32,
    /// The tiles across and down.
    pub tiles: [u32; 2],
    /// A tile's width and height.
    pub tile: [u32; 2],
    /// `max(1, floor(clip_limit·A / L))`, or the area if there is no limit.
    pub cap: u32,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    /// The factor from a cumulative count to a level.
    pub fn table_scale(&self) -> f32 {
        (self.levels - 1) as f32 / (self.tile[0] * self.tile[1]) as f32
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        let image = src.image()?;
        reduction::check_gray("src", src, &[DType::U8, DType::U16])?;
        reduction::check(src, None, 1 << 30)?;
        let (levels, (across, down)) = (1u64 << (8 * src.dtype().size()), attributes.size("tiles")?);
        let most = MAX_ENTRIES / levels;
        if across < 1 || down < 1 || across.saturating_mul(down) as u64 > most {
            return Err(Error::invalid(format!(
                "tiles must be positive, and at most {most} in all for {}; got {across}x{down}",
                src.dtype()
            )));
        }
        let clip_limit = attributes.float("clip_limit")?;
        if clip_limit.is_nan() {
            return Err(Error::invalid("clip_limit must be a number, got NaN"));
        }
        let axes = [(image.columns.size, across as u64), (image.rows.size, down as u64)];
        let is_padded = axes.iter().any(|(side, tiles)| side % tiles != 0);
        let tile = axes.map(|(side, tiles)| (side / tiles + u64::from(is_padded)) as u32);
        if u64::from(tile[0]) * u64::from(tile[1]) * (across * down) as u64 > 1 << 31 {
            return Err(Error::invalid(format!("{across}x{down} tiles would pad {src} beyond 2^31 pixels")));
        }
        let area = tile[0] * tile[1];
        let cap = if clip_limit > 0.0 { (clip_limit * f64::from(area) / levels as f64) as u32 } else { area };
        Ok(Self { levels: levels as u32, tiles: [across as u32, down as u32], tile, cap: cap.max(1) })
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    Params::check(attributes, src)?;
    Ok(TensorDesc::dense(src.dtype(), src.layout(), src.shape())?.into())
}
