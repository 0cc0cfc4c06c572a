//! Totals of [`Term`]s, exact for integers.

use umat_hal_api::DType;
use umat_hal_api::ops::reduction::{Term, Walk};
use umat_hal_kernel::access::Run;
use umat_hal_kernel::{Argument, Bool, F64, I64, Number, Traced, U32, Val, kernel};

use super::{Fold, Piece};

/// What is totalled.
#[derive(Argument, Clone, Copy, Debug, PartialEq)]
pub enum Of {
    /// The first source, or its difference from the second if there is one.
    Difference,
    Second,
}

/// Some totals of each channel, or of all together.
#[derive(Argument, Clone, Debug)]
pub struct Totals {
    wanted: Vec<(Term, Of)>,
    dtype: DType,
    /// The totals of each term: 1 if the channels are pooled.
    channels: usize,
    /// Whether the selected pixels are counted.
    counts: bool,
}

/// The totals, term by term and then channel by channel.
#[derive(Argument, Traced, Clone, Debug)]
pub struct Sums {
    /// Of integers. A square of i32 takes two: its upper half and its lower.
    whole: Vec<I64>,
    real: Vec<F64>,
    /// The selected pixels, if there is a mask.
    pub selected: Option<U32>,
}

impl Totals {
    /// For each channel of the walk's pixels.
    pub fn per_channel(walk: &Walk, terms: &[Term]) -> Self {
        let wanted: Vec<_> = terms.iter().map(|&term| (term, Of::Difference)).collect();
        Self {
            channels: walk.sources[0].channels.size as usize,
            counts: walk.mask.is_some(),
            ..Self::pooled(walk, &wanted)
        }
    }

    /// For all channels together.
    pub fn pooled(walk: &Walk, wanted: &[(Term, Of)]) -> Self {
        Self { wanted: wanted.to_vec(), dtype: walk.sources[0].dtype, channels: 1, counts: false }
    }

    /// The totals of each term.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The total of the `index`th term.
    pub fn total(&self, sums: &Sums, index: usize, channel: usize) -> F64 {
        let (term, before) = (self.wanted[index].0, self.wanted[..index].iter().map(|&(term, _)| self.halves(term)));
        let at = before.sum::<usize>() * self.channels + channel;
        match sums.whole.get(at) {
            None => sums.real[at],
            Some(signed) if term == Term::Value => signed.cast(),
            Some(unsigned) if self.halves(term) == 1 => unsigned.cast::<u64>().cast(),
            Some(upper) => {
                let lower = sums.whole[at + self.channels].cast::<u64>();
                (upper.cast::<u64>() + (lower >> 32)).cast::<f64>() * (1u64 << 32) as f64
                    + lower.cast::<u32>().cast::<f64>()
            }
        }
    }

    fn halves(&self, term: Term) -> usize {
        if (term, self.dtype) == (Term::Square, DType::I32) { 2 } else { 1 }
    }

    /// The term of each of the sums.
    fn terms(&self) -> impl Iterator<Item = Term> + '_ {
        self.wanted.iter().flat_map(|&(term, _)| std::iter::repeat_n(term, self.halves(term) * self.channels))
    }

    /// Each channel's total of a piece's `values`, with nothing of those that are not selected.
    fn of_channels<T: Number>(&self, term: Term, values: Vec<Val<T>>, selected: Option<&[Bool]>) -> Vec<Val<T>> {
        let shared_by = selected.map_or(1, |selected| values.len() / selected.len());
        let value = |at: usize| {
            selected.map_or(values[at], |selected| selected[at / shared_by].select(values[at], T::default()))
        };
        let total =
            |channel| (channel..values.len()).step_by(self.channels).map(value).reduce(|a, b| combine(term, a, b));
        (0..self.channels).filter_map(total).collect()
    }

    /// A piece's totals of one term of integers, computed in `T`.
    fn of_integers<T: Number>(&self, term: Term, runs: &[Run], selected: Option<&[Bool]>) -> Vec<I64> {
        let terms = match term {
            Term::Bits | Term::BitPairs => differing_bits(term, runs),
            _ => terms_of(term, differences::<T>(runs)),
        };
        let parts: Vec<Vec<Val<T>>> = match self.halves(term) {
            1 => vec![terms],
            _ => {
                let half = |shift: u32| {
                    terms.iter().map(|square| (square.cast::<u64>() >> shift).cast::<u32>().cast()).collect()
                };
                vec![half(32), half(0)]
            }
        };
        parts.into_iter().flat_map(|terms| self.of_channels(term, terms, selected)).map(Val::cast).collect()
    }
}

impl Fold for Totals {
    type State = Sums;

    fn start(&self) -> Sums {
        let (whole, real) = if self.dtype.is_float() { (0, self.terms().count()) } else { (self.terms().count(), 0) };
        Sums {
            whole: vec![I64::new(0); whole],
            real: vec![F64::new(0.0); real],
            selected: self.counts.then(U32::default),
        }
    }

    fn add(&self, state: Sums, piece: &Piece) -> Sums {
        let selected = piece.selected.as_deref();
        let count = selected.filter(|_| self.counts).map(|flags| flags.iter().map(|flag| flag.cast::<u32>()).sum());
        let mut sums = Sums { whole: Vec::new(), real: Vec::new(), selected: count };
        for &(term, of) in &self.wanted {
            let runs = &piece.runs[usize::from(of == Of::Second)..];
            let of_floats = |values| self.of_channels(term, terms_of(term, values), selected);
            match (self.dtype.size(), term) {
                _ if self.dtype == DType::F64 => sums.real.extend(of_floats(differences::<f64>(runs))),
                _ if self.dtype.is_float() => {
                    sums.real.extend(of_floats(differences::<f32>(runs).into_iter().map(Val::cast).collect()))
                }
                (4, _) | (2, Term::Square) => sums.whole.extend(self.of_integers::<i64>(term, runs, selected)),
                _ => sums.whole.extend(self.of_integers::<i32>(term, runs, selected)),
            }
        }
        self.merge(&state, &sums)
    }

    fn merge(&self, one: &Sums, other: &Sums) -> Sums {
        fn merged<T: Number>(terms: impl Iterator<Item = Term>, one: &[Val<T>], other: &[Val<T>]) -> Vec<Val<T>> {
            terms.zip(one.iter().zip(other)).map(|(term, (&one, &other))| combine(term, one, other)).collect()
        }
        Sums {
            whole: merged(self.terms(), &one.whole, &other.whole),
            real: merged(self.terms(), &one.real, &other.real),
            selected: one.selected.zip(other.selected).map(|(one, other)| one + other),
        }
    }
}

fn combine<T: Number>(term: Term, one: Val<T>, other: Val<T>) -> Val<T> {
    if term == Term::Largest { one.max(other) } else { one + other }
}

fn differences<T: Number>(runs: &[Run]) -> Vec<Val<T>> {
    let subtract =
        |first: Vec<Val<T>>, second: &Run| first.into_iter().zip(second.values::<T>()).map(|(a, b)| a - b).collect();
    runs[1..].iter().fold(runs[0].values(), subtract)
}

fn differing_bits<T: Number>(term: Term, runs: &[Run]) -> Vec<Val<T>> {
    let differ =
        |first: Vec<U32>, second: &Run| first.into_iter().zip(second.values::<u32>()).map(|(a, b)| a ^ b).collect();
    let count = |bits: U32| if term == Term::Bits { bits } else { (bits | bits >> 1) & 0x55 }.count_ones().cast();
    runs[1..].iter().fold(runs[0].values(), differ).into_iter().map(count).collect()
}

#[kernel]
fn terms_of<T: Number>(term: Term, values: Vec<Val<T>>) -> Vec<Val<T>> {
    let of = |x: Val<T>| match term {
        Term::Value => x,
        Term::Square => x * x,
        Term::NonZero => (x != Val::<T>::default()).cast(),
        _ => x.abs(),
    };
    values.into_iter().map(of).collect()
}
