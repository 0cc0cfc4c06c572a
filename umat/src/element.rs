use crate::{DType, Error, Result};

/// A Rust type that a [`UMat`](crate::UMat) can hold.
pub trait Element: Copy + Send + Sync + 'static + sealed::Sealed {
    /// Its tag.
    const DTYPE: DType;
}

mod sealed {
    pub trait Sealed: bytemuck::Pod {}
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {$(
        impl sealed::Sealed for $type {}

        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}
elements!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, i32 => I32, f32 => F32, f64 => F64);
#[cfg(feature = "half")]
elements!(half::f16 => F16);

/// Elements are never converted on the way to or from the host.
pub(crate) fn check<T: Element>(dtype: DType) -> Result<()> {
    if T::DTYPE != dtype {
        return Err(Error::invalid(format!("the UMat holds {dtype}, not {}; convert_to changes the type", T::DTYPE)));
    }
    Ok(())
}
