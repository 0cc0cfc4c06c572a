//! Conversions to and from other crates' arrays, each behind the feature of that crate's name.

#[cfg(feature = "image")]
pub(crate) mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
