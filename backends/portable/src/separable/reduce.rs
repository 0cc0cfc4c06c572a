//! Adding runs, or taking their least or greatest, in the narrowest lanes that serve.

use umat_hal_api::{DType, DeviceInfo, Features};
use umat_hal_kernel::access::{Format, Run};
use umat_hal_kernel::{Argument, F32, Number, U32, Val};

use crate::window::widen_bytes;

/// An associative operation on runs.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Reduce {
    operation: Operation,
    work: DType,
    /// Whether it compares bytes, in whatever lanes.
    of_bytes: bool,
}

#[derive(Argument, Clone, Copy, Debug, PartialEq)]
enum Operation {
    Sum,
    Least,
    Greatest,
}

impl Reduce {
    /// Sums in this type, which holds them all.
    pub fn sum(work: DType) -> Self {
        Self { operation: Operation::Sum, work, of_bytes: false }
    }

    /// The least or the greatest of pixels of this type.
    pub fn extreme(greatest: bool, dtype: DType, device: &DeviceInfo) -> Self {
        let compares_pairs = device.features.contains(Features::PAIRS);
        let work = match dtype {
            DType::F32 | DType::F64 => dtype,
            DType::U8 if device.features.contains(Features::HALF_PAIRS) => DType::U16,
            DType::U8 | DType::U16 if compares_pairs => DType::U16,
            DType::I16 if compares_pairs => DType::I16,
            _ => DType::I32,
        };
        Self {
            operation: if greatest { Operation::Greatest } else { Operation::Least },
            work,
            of_bytes: dtype == DType::U8,
        }
    }

    pub fn is_sum(self) -> bool {
        self.operation == Operation::Sum
    }

    /// The type of its terms and results.
    pub fn work(self) -> DType {
        self.work
    }

    /// Pixels as terms.
    pub fn terms(self, pixels: &Run) -> Run {
        match (pixels.format().dtype, self.work) {
            (DType::U8, DType::U16) => widen_bytes(pixels),
            _ => recast(pixels, self.work),
        }
    }

    /// Combines two runs of terms.
    pub fn combine(self, a: &Run, b: &Run) -> Run {
        match self.work {
            DType::F64 => self.each::<f64>(a, b),
            DType::F32 => self.each::<f32>(a, b),
            DType::I32 => self.each::<i32>(a, b),
            _ => {
                let pair = |(a, b)| self.words(a, b);
                Run::from_words(a.format(), &a.words().into_iter().zip(b.words()).map(pair).collect::<Vec<_>>())
            }
        }
    }

    /// Combines two words of terms, of any type but f64.
    pub fn words(self, a: U32, b: U32) -> U32 {
        let greatest = self.operation == Operation::Greatest;
        match self.work {
            DType::F32 => self.one(F32::from_bits(a), F32::from_bits(b)).to_bits(),
            DType::I32 => self.one::<i32>(a.cast(), b.cast()).cast(),
            _ if self.is_sum() => a + b,
            _ if self.of_bytes => a.byte_pair_extreme(b, greatest),
            DType::U16 if greatest => a.pair_max(b),
            DType::U16 => a.pair_min(b),
            _ if greatest => a.cast::<i32>().pair_max(b.cast()).cast(),
            _ => a.cast::<i32>().pair_min(b.cast()).cast(),
        }
    }

    /// Combines one or more runs of pixels or terms, in parts whose lengths are powers of two.
    pub fn all(self, taps: &[Run]) -> Run {
        match taps {
            [only] => self.terms(only),
            _ => {
                let (first, rest) = taps.split_at(taps.len().next_power_of_two() / 2);
                self.combine(&self.all(first), &self.all(rest))
            }
        }
    }

    fn one<T: Number>(self, a: Val<T>, b: Val<T>) -> Val<T> {
        match self.operation {
            Operation::Sum => a + b,
            Operation::Least => a.min(b),
            Operation::Greatest => a.max(b),
        }
    }

    fn each<T: Number>(self, a: &Run, b: &Run) -> Run {
        let one = |(a, b)| self.one::<T>(a, b);
        Run::from_exact_values(a.format(), &a.values().into_iter().zip(b.values()).map(one).collect::<Vec<_>>())
    }
}

/// The same pixels in another type, which holds them exactly.
pub fn recast(run: &Run, dtype: DType) -> Run {
    let format = Format { dtype, ..run.format() };
    match run.format().dtype {
        from if from == dtype || dtype.is_float() => run.convert(dtype),
        DType::U8 | DType::U16 => Run::from_exact_values(format, &run.values::<u32>()),
        _ => Run::from_exact_values(format, &run.values::<i32>()),
    }
}
