//! The least and the greatest element, and their first positions.

use std::marker::PhantomData;

use umat_hal_kernel::{Argument, Bool, F64, Number, Traced, U32, Val, kernel};

use super::{Fold, Piece};

/// The position of nothing.
const NOWHERE: u32 = u32::MAX;

/// Compares elements as `T`, over all channels.
#[derive(Argument, Clone, Debug, Default)]
pub struct Extremes<T: Number>(PhantomData<T>);

/// An element and its pixel's position.
#[derive(Argument, Traced, Clone, Copy, Debug)]
pub struct Found<T: Number> {
    value: Val<T>,
    position: U32,
}

#[kernel]
impl<T: Number> Found<T> {
    /// Whether there was any element.
    pub fn exists(self) -> Bool {
        self.position != NOWHERE
    }

    /// The value, or 0 if there was none.
    pub fn value(self) -> F64 {
        self.exists().select(self.value.cast::<f64>(), 0.0)
    }

    /// The row-major index of the pixel.
    pub fn position(self) -> U32 {
        self.position
    }

    fn unless(self, replaced: Bool, other: Self) -> Self {
        Self {
            value: replaced.select(other.value, self.value),
            position: replaced.select(other.position, self.position),
        }
    }
}

/// Whether one value is further toward the least end, 0, or the greatest, 1.
#[kernel]
fn beats<T: Number>(end: usize, one: Val<T>, other: Val<T>) -> Bool {
    let (lower, higher) = if end == 0 { (one, other) } else { (other, one) };
    lower < higher
}

#[kernel]
impl<T: Number> Fold for Extremes<T> {
    type State = [Found<T>; 2];

    fn start(&self) -> Self::State {
        [f64::INFINITY, f64::NEG_INFINITY]
            .map(|worst| Found { value: F64::new(worst).cast(), position: NOWHERE.into() })
    }

    fn add(&self, state: Self::State, piece: &Piece) -> Self::State {
        let (values, channels) = (piece.runs[0].values::<T>(), piece.runs[0].format().channels);
        // Going backward, an equal element replaces the best. So the first is found, even of the worst value, but no NaN.
        let best = |end: usize| {
            values.iter().enumerate().rev().fold(self.start()[end], |best, (at, &value)| {
                let is_as_good = if end == 0 { value <= best.value } else { value >= best.value };
                let counts =
                    piece.selected.as_ref().map_or(is_as_good, |selected| is_as_good & selected[at / channels]);
                best.unless(counts, Found { value, position: piece.position + (at / channels) as u32 })
            })
        };
        self.merge(&state, &[best(0), best(1)])
    }

    fn merge(&self, one: &Self::State, other: &Self::State) -> Self::State {
        [0, 1].map(|end: usize| {
            let (one, other) = (one[end], other[end]);
            let is_earlier = (other.value == one.value) & (other.position < one.position);
            one.unless(beats(end, other.value, one.value) | is_earlier, other)
        })
    }
}

/// Runs `$body` with `$fold` as the [`Extremes`] that suit elements of `$dtype`.
macro_rules! with_extremes {
    ($dtype:expr, $fold:ident => $body:expr) => {
        $crate::reduction::extremes::with_extremes!($dtype, $fold => $body;
            umat_hal_api::DType::F64 => f64, umat_hal_api::DType::F32 | umat_hal_api::DType::F16 => f32, _ => i32)
    };
    ($dtype:expr, $fold:ident => $body:expr; $($pattern:pat => $type:ty),*) => {
        match $dtype {$(
            $pattern => {
                let $fold = $crate::reduction::extremes::Extremes::<$type>::default();
                $body
            }
        )*}
    };
}
pub(crate) use with_extremes;
