//! An algorithm made of other operators, whose intermediate values never leave the device.

use umat_hal_api::ops::{convert_to, normalize_factors};

use super::NormKind;
use super::call::Call;
use crate::{DType, Error, Layout, Result, UMat};

/// The options of [`normalize`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Normalize<'a> {
    kind: NormKind,
    alpha: f64,
    beta: f64,
    dtype: Option<DType>,
    mask: Option<&'a UMat>,
}

impl<'a> Normalize<'a> {
    /// So that the least element becomes the lower of these, and the greatest the higher.
    pub const fn range(low: f64, high: f64) -> Self {
        Self { beta: high, ..Self::norm(NormKind::MinMax, low) }
    }

    /// So that the norm, which is [`NormKind::Inf`], `L1` or `L2`, becomes `value`.
    pub const fn norm(kind: NormKind, value: f64) -> Self {
        Self { kind, alpha: value, beta: 0.0, dtype: None, mask: None }
    }

    /// The result's type: by default, that of `src`.
    pub const fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Measures and writes only the pixels where this u8 of one channel is not zero. In a new result the others are zero.
    pub const fn mask(self, mask: &'a UMat) -> Self {
        Self { mask: Some(mask), ..self }
    }
}

/// Scales and shifts all channels together to a range or a norm, as OpenCV's `normalize` does. Each image of a batch is
/// treated on its own.
///
/// ```
/// use umat::{DType, Normalize, UMat};
///
/// let depth = UMat::from_slice(&[1000u16, 1200, 2000], [1, 3])?;
/// let shown = umat::normalize(&depth, Normalize::range(0.0, 255.0).dtype(DType::U8))?;
/// assert_eq!(shown.to_vec::<u8>()?, [0, 51, 255]);
/// # Ok::<(), umat::Error>(())
/// ```
pub fn normalize(src: &UMat, options: Normalize<'_>) -> Result<UMat> {
    let result = scaled(src, None, options).map_err(named)?;
    options.mask.map_or(Ok(result.clone()), |mask| crate::copy_to(&result, mask).map_err(named))
}

/// As [`normalize`], into a `dst` of the result's device, type and shape. It may be a view, and may overlap `src`.
pub fn normalize_into(src: &UMat, dst: &UMat, options: Normalize<'_>) -> Result<()> {
    let written = match options.mask {
        Some(mask) => scaled(src, None, options).and_then(|result| crate::copy_to_into(&result, dst, mask)),
        None => scaled(src, Some(dst), options).map(drop),
    };
    written.map_err(named)
}

fn named(error: Error) -> Error {
    error.context("normalize")
}

/// Every pixel normalised, in `dst` if there is one.
fn scaled(src: &UMat, dst: Option<&UMat>, Normalize { kind, alpha, beta, dtype, mask }: Normalize<'_>) -> Result<UMat> {
    let measure = Call::new(&normalize_factors::SPEC, &[Some(src), mask]).with("kind", kind)?.with("dtype", dtype)?;
    let factors = measure.with("alpha", alpha)?.with("beta", beta)?.run()?;
    let convert = |src: &UMat, factors: &UMat, dst: Option<&UMat>| {
        let call = Call::new(&convert_to::SPEC, &[Some(src), Some(factors)]).with("dtype", dtype)?;
        dst.map_or_else(|| call.run(), |dst| call.run_into(dst).map(|()| dst.clone()))
    };
    if !matches!(src.layout(), Layout::NHWC | Layout::NCHW) {
        return convert(src, &factors, dst);
    }
    // Written straight to `dst`, an image could replace one of `src` that is yet to be read.
    let result =
        src.device().allocator().zeros(dtype.unwrap_or(src.dtype()), src.shape())?.with_layout(src.layout())?;
    for image in 0..src.shape()[0] {
        convert(&src.select(0, image)?, &factors.select(0, image)?, Some(&result.select(0, image)?))?;
    }
    dst.map_or(Ok(()), |dst| crate::convert_to_into(&result, dst, result.dtype())).map(|()| result)
}
