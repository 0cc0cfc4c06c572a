//! Resizes images, each channel on its own: any type by nearest neighbour, and u8, u16 and f32 linearly.
//!
//! Linear resizing blends the two columns of [`Scale::linear`] in each of its two rows, and then the two results:
//! - **u8** uses [`Taps::fixed_weights`], `a` along the row and `b` down the column. With `r = a0·p0 + a1·p1` for each
//!   row, `dst = ((b0·(r0 >> 4) >> 16) + (b1·(r1 >> 4) >> 16) + 2) >> 2`.
//! - **u16 and f32** use [`Taps::weights`] in f32: `r = p0·a0 + p1·a1`, then `dst = sat(r0·b0 + r1·b1)`.
//! - Integer images that are exactly halved round differently: see [`Method::Halve`].

use super::choice::choice;
use super::image::{check_pixel_type, dense_image, weighted_sum_tolerance};
use crate::abi::UMAT_HAL_OP_RESIZE;
use crate::spec::{
    AttributeKind, AttributeSpec, Attributes, OperatorSpec, Outputs, Request, Table, TableSpec, required,
};
use crate::{DType, Error, Result, TensorDesc};

/// The operator.
pub static SPEC: OperatorSpec = OperatorSpec::new("org.opencv.resize", "Resizes an image.", &infer)
    .id(UMAT_HAL_OP_RESIZE)
    .attributes(&[
        AttributeSpec::new("size", AttributeKind::Size, "The output's width and height; 0 follows from fx and fy.")
            .default_int(0),
        AttributeSpec::new("fx", AttributeKind::Float, "The factor for the width, if there is no size.")
            .default_float(0.0),
        AttributeSpec::new("fy", AttributeKind::Float, "The factor for the height; 0 takes fx.").default_float(0.0),
        AttributeSpec::new("interpolation", Interpolation::KIND, "How pixels are sampled.")
            .default_int(Interpolation::Linear as i64),
    ])
    .tables(&[
        TableSpec::new("indices_x", "i32 source columns: one for each output column, or two if linear.", |request| {
            Params::new(request).map(|params| params.index_table(&params.x))
        }),
        TableSpec::new("indices_y", "Source rows, in the same form.", |request| {
            Params::new(request).map(|params| params.index_table(&params.y))
        }),
        TableSpec::new(
            "weights_x",
            "Two linear weights for each output column: f32, or i32 2048ths for u8.",
            |request| Ok(weight_table(&Params::new(request)?.x, request.input(0)?.dtype())),
        ),
        TableSpec::new("weights_y", "Weights for each output row, in the same form.", |request| {
            Ok(weight_table(&Params::new(request)?.y, request.input(0)?.dtype()))
        }),
    ])
    .tolerance(|request| match Params::new(request) {
        Ok(Params { method: Method::Linear, .. }) => weighted_sum_tolerance(request),
        _ => 0.0,
    })
    .cases(|case| {
        case.image("src", DType::ALL, &[3, 1, 4, 2, 5]);
        if case.attribute("size", &["48x27", "", "1", "301x70", "3x150"]).is_empty() {
            case.attribute("fx", &["0.5", "1", "2", "0.3"]);
            case.attribute("fy", &["", "1.7"]);
        }
        case.each("interpolation");
    });

/// The longest side of an input or output. Beyond it, f32 coordinates cannot tell pixels apart.
pub const MAX_SIDE: u32 = 1 << 24;
/// The most pixels in one output image.
pub const MAX_PIXELS: u64 = 1 << 31;

choice! {
    /// How an image is sampled between its pixels. The values are those of OpenCV's `INTER_` constants.
    Interpolation {
        /// One pixel, unchanged.
        Nearest = 0, "nearest";
        /// A blend of two by two pixels.
        Linear = 1, "linear";
    }
}

/// The arithmetic that a call comes down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Copies the pixel at [`Scale::nearest`]. So does any call that leaves the size as it is.
    Nearest,
    /// The module's linear formulas.
    Linear,
    /// Linear, on u8 or u16 with a step of 2 on both axes. The four pixels of [`Scale::linear`] are averaged. Halves
    /// round up, `(sum + 2) >> 2`, but to even where the edge makes either pair of indices equal.
    Halve {
        /// Halves round to even everywhere, as they do unless there are 1, 3 or 4 channels.
        always_to_even: bool,
    },
}

/// One call's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The arithmetic.
    pub method: Method,
    /// From output columns to input columns.
    pub x: Scale,
    /// From output rows to input rows.
    pub y: Scale,
}

impl Params {
    /// The arguments of a validated call.
    pub fn new(request: &Request<'_>) -> Result<Self> {
        Self::check(request.attributes, request.input(0)?)
    }

    fn check(attributes: &Attributes, src: &TensorDesc) -> Result<Self> {
        let (image, interpolation) = (src.image()?, Interpolation::read(attributes, "interpolation")?);
        if interpolation == Interpolation::Linear {
            check_pixel_type(src)?;
        }
        let from = [image.columns.size, image.rows.size];
        if from.iter().any(|&side| side == 0 || side > MAX_SIDE.into()) {
            return Err(Error::invalid(format!("src must have from 1 to {MAX_SIDE} rows and columns, got {src}")));
        }
        let (to, factors) = output_size(attributes, from.map(|side| side as f64))?;
        let unchanged = to.map(u64::from) == from;
        let [x, y] = [0, 1].map(|axis| Scale {
            src_len: from[axis] as u32,
            dst_len: to[axis],
            step: if unchanged { 1.0 } else { 1.0 / factors[axis] },
            is_horizontal: axis == 0,
        });
        let method = if unchanged || interpolation == Interpolation::Nearest {
            Method::Nearest
        } else if x.step == 2.0 && y.step == 2.0 && !src.dtype().is_float() {
            Method::Halve { always_to_even: !matches!(image.channels.size, 1 | 3 | 4) }
        } else {
            Method::Linear
        };
        Ok(Self { method, x, y })
    }

    fn index_table(&self, scale: &Scale) -> Table {
        Table::I32(match self.method {
            Method::Nearest => scale.nearest().map(u32::cast_signed).collect(),
            _ => scale.linear().flat_map(|taps| taps.indices).map(u32::cast_signed).collect(),
        })
    }
}

/// The output's width and height, and the factors that map coordinates.
fn output_size(attributes: &Attributes, from: [f64; 2]) -> Result<([u32; 2], [f64; 2])> {
    let (size, fx, fy) = (attributes.size("size")?, attributes.float("fx")?, attributes.float("fy")?);
    let (to, factors) = if size == (0, 0) {
        let factors = [fx, if fy == 0.0 { fx } else { fy }];
        if !factors.iter().all(|factor| factor.is_finite() && *factor > 0.0) {
            return Err(Error::invalid(format!(
                "it needs a size such as 640x360, or finite, positive factors; got fx={fx:?} and fy={fy:?}"
            )));
        }
        ([0, 1].map(|axis| (from[axis] * factors[axis]).round_ties_even() as i64), factors)
    } else {
        ([size.0, size.1], [size.0 as f64 / from[0], size.1 as f64 / from[1]])
    };
    let [width, height] = to;
    if to.iter().any(|&side| side < 1 || side > MAX_SIDE.into()) || (width * height) as u64 > MAX_PIXELS {
        return Err(Error::invalid(format!(
            "the output's size must be from 1 to {MAX_SIDE} a side and at most {MAX_PIXELS} pixels, got {width}x{height}"
        )));
    }
    Ok((to.map(|side| side as u32), factors))
}

/// How one axis of the output maps to the input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scale {
    /// The input's length.
    pub src_len: u32,
    /// The output's length.
    pub dst_len: u32,
    /// Input pixels for each output pixel. When a call gives a factor, it is not the ratio of the lengths.
    pub step: f64,
    is_horizontal: bool,
}

impl Scale {
    /// The input index for each output index.
    pub fn nearest(&self) -> impl ExactSizeIterator<Item = u32> + use<> {
        let scale = *self;
        (0..self.dst_len).map(move |index| scale.nearest_at(index))
    }

    /// The input index for one output index.
    #[inline]
    pub fn nearest_at(&self, index: u32) -> u32 {
        ((f64::from(index) * self.step) as u32).min(self.src_len - 1)
    }

    /// The two inputs for each output index.
    pub fn linear(&self) -> impl ExactSizeIterator<Item = Taps> + use<> {
        let scale = *self;
        (0..self.dst_len).map(move |index| scale.linear_at(index))
    }

    /// The two inputs for one output index.
    #[inline]
    pub fn linear_at(&self, index: u32) -> Taps {
        let centre = ((f64::from(index) + 0.5) * self.step - 0.5) as f32;
        let (first, last) = (centre.floor() as i64, i64::from(self.src_len) - 1);
        // Past the edge, rows keep their fraction and columns do not. With u8's truncations, that shows.
        let fraction = if self.is_horizontal && !(0..last).contains(&first) { 0.0 } else { centre - centre.floor() };
        Taps { indices: [first, first + 1].map(|index| index.clamp(0, last) as u32), fraction }
    }
}

/// Two neighbouring inputs, and where an output lies between them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Taps {
    /// Both are inside the input. The second is the first plus one, or at an edge the same.
    pub indices: [u32; 2],
    /// The second's share, from 0 to 1.
    pub fraction: f32,
}

impl Taps {
    /// The weights for u16 and f32.
    #[inline]
    pub fn weights(&self) -> [f32; 2] {
        [1.0 - self.fraction, self.fraction]
    }

    /// The weights for u8, in 2048ths.
    #[inline]
    pub fn fixed_weights(&self) -> [i16; 2] {
        self.weights().map(|weight| (weight * 2048.0).round_ties_even() as i16)
    }
}

fn weight_table(scale: &Scale, dtype: DType) -> Table {
    match dtype {
        DType::U8 => Table::I32(scale.linear().flat_map(|taps| taps.fixed_weights()).map(i32::from).collect()),
        _ => Table::F32(scale.linear().flat_map(|taps| taps.weights()).collect()),
    }
}

fn infer(attributes: &Attributes, inputs: &[Option<TensorDesc>]) -> Result<Outputs> {
    let src = required(inputs, 0)?;
    let (Params { x, y, .. }, image) = (Params::check(attributes, src)?, src.image()?);
    let sizes = [image.batch.size, y.dst_len.into(), x.dst_len.into(), image.channels.size];
    Ok(dense_image(src.dtype(), src.layout(), sizes)?.into())
}
