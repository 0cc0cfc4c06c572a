//! Joining any number of images.

use std::borrow::Borrow;

use umat_hal_api::ops::{self, concat};
use umat_hal_core::Tensor;

use super::call::Call;
use crate::spec::OperatorSpec;
use crate::{Error, Result, UMat};

macro_rules! joins {
    ($($(#[$doc:meta])* $name:ident, $into:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(images: &[impl Borrow<UMat>]) -> Result<UMat> {
            join(&ops::$name::SPEC, images.iter().map(|image| Some(image.borrow())).collect(), None)
        }

        #[doc = concat!("As [`", stringify!($name), "`], into a `dst` of the result's device, type and shape.")]
        /// It may be a view, and may overlap the images.
        pub fn $into(images: &[impl Borrow<UMat>], dst: &UMat) -> Result<()> {
            join(&ops::$name::SPEC, images.iter().map(|image| Some(image.borrow())).collect(), Some(dst)).map(drop)
        }
    )*};
}

joins! {
    /// Joins images of one type, height and channel count from left to right, as OpenCV's `hconcat` does.
    hconcat, hconcat_into;
    /// Joins images of one type, width and channel count from top to bottom, as OpenCV's `vconcat` does.
    vconcat, vconcat_into;
    /// Joins the channels of images of one type and size, as OpenCV's `merge` does.
    merge, merge_into;
}

fn join(spec: &'static OperatorSpec, mut images: Vec<Option<&UMat>>, dst: Option<&UMat>) -> Result<UMat> {
    let (along, named) = (concat::Along::of(spec), |error: Error| error.context(spec.short_name()));
    let output = concat::joined(along, images.iter().flatten().map(|image| image.0.desc())).map_err(named)?;
    let device = images[0].expect("every entry is an image").device();
    images.retain(|image| image.is_some_and(|image| !image.is_empty()));
    let finish = |call: Call<'_>| dst.map_or_else(|| call.run(), |dst| call.run_into(dst).map(|()| dst.clone()));
    if (1..=spec.inputs.len()).contains(&images.len()) {
        return finish(Call::new(spec, &images));
    }
    // The operator takes a few images at a time, each group to its part of a new result.
    let (joined, mut start) = (UMat(Tensor::zeros(device.0, &output)?), 0);
    for group in images.chunks(spec.inputs.len()) {
        let part = concat::joined(along, group.iter().flatten().map(|image| image.0.desc()))?;
        let axis = |desc: &umat_hal_api::TensorDesc| desc.layout().positions()?[along as usize];
        let len = axis(&part).map_or(1, |axis| part.shape()[axis] as usize);
        let place = axis(&output).map_or_else(|| Ok(joined.clone()), |axis| joined.slice(axis, start..start + len))?;
        let call = Call::new(spec, group);
        match part.layout() == output.layout() {
            true => call.run_into(&place)?,
            false => crate::to_layout_into(&call.run()?, &place, output.layout())?,
        }
        start += len;
    }
    if dst.is_some() { finish(Call::new(spec, &[Some(&joined)])) } else { Ok(joined) }
}
