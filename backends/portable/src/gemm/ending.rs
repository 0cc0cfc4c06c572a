//! What becomes of a product's sums.

use umat_hal_kernel::access::{Accessor, Extent, Format, Image, Run, Sink, Span};
use umat_hal_kernel::{Argument, Float, I32, Val, kernel, sizes_of};

use crate::separable::reduce::Reduce;

/// A sink that multiplies what it is given, and adds a multiple of another matrix.
#[derive(Argument)]
pub(super) struct Scaled<T: Float> {
    pub alpha: Val<T>,
    pub addend: Option<(Image, Val<T>)>,
    pub sink: Image,
}

impl<T: Float> Extent for Scaled<T> {
    fn format(&self) -> Format {
        self.sink.format()
    }

    sizes_of!(self => self.sink);
}

impl<T: Float> Sink for Scaled<T> {
    fn write(&self, span: Span, sums: Run) {
        let mut results: Vec<_> = sums.values::<T>().into_iter().map(|sum| sum * self.alpha).collect();
        if let Some((addend, beta)) = &self.addend {
            let terms = addend.read(span).values::<T>();
            results.iter_mut().zip(terms).for_each(|(result, term)| *result += term * *beta);
        }
        self.sink.write(span, Run::from_values(self.format(), &results));
    }
}

/// An accessor whose every matrix is the sum of this many consecutive ones.
#[derive(Argument)]
pub(super) struct Total {
    pub sums: Image,
    pub parts: I32,
}

impl Extent for Total {
    fn format(&self) -> Format {
        self.sums.format()
    }

    fn batches(&self) -> I32 {
        self.sums.batches() / self.parts
    }

    fn height(&self, n: I32) -> I32 {
        self.sums.height(n)
    }

    fn width(&self, n: I32) -> I32 {
        self.sums.width(n)
    }
}

#[kernel]
impl Accessor for Total {
    fn read(&self, span: Span) -> Run {
        let part = |index: I32| self.sums.read(Span { n: span.n * self.parts + index, ..span });
        let mut total = part(I32::new(0));
        for index in 1..self.parts {
            total = Reduce::sum(self.format().dtype).combine(&total, &part(index));
        }
        total
    }
}
