//! A mosaic as whole pixels.

use umat_hal_api::DType;
use umat_hal_kernel::access::{Accessor, Extent, Format, Run, Span};
use umat_hal_kernel::{Argument, Bool, I32, kernel, sizes_of};

/// An accessor for four times the bilinear blue, green and red of each pixel of a Bayer mosaic, as i32.
#[derive(Argument, Clone, Debug)]
pub struct Demosaiced<A> {
    mosaic: A,
    /// The parities of the red sites' column and row, unless the image is too small to have an inside.
    red: Option<[I32; 2]>,
}

impl<A: Accessor> Demosaiced<A> {
    /// `size` starts with the mosaic's columns and rows.
    pub fn new(mosaic: A, red: [u8; 2], size: [u64; 3]) -> Self {
        Self { mosaic, red: (size[0].min(size[1]) > 2).then(|| red.map(|parity| I32::new(parity.into()))) }
    }
}

impl<A: Accessor> Extent for Demosaiced<A> {
    fn format(&self) -> Format {
        Format { dtype: DType::I32, channels: 3 }
    }

    sizes_of!(self => self.mosaic);
}

impl<A: Accessor> Accessor for Demosaiced<A> {
    fn read(&self, span: Span) -> Run {
        let pixels = match self.red {
            None => vec![[I32::default(); 3]; span.pixels],
            Some(red) if span.pixels > 2 => self.run(span, red),
            Some(red) => (0..span.pixels).map(|index| self.single(span.pixel(index), red)).collect(),
        };
        Run::from_exact_values(self.format(), pixels.as_flattened())
    }
}

#[kernel]
impl<A: Accessor> Demosaiced<A> {
    fn single(&self, Span { n, y, x, .. }: Span, red: [I32; 2]) -> [I32; 3] {
        let (y, x) = (y.clamp(1, self.height(n) - 2), x.clamp(1, self.width(n) - 2));
        let rows: Vec<_> = self.mosaic.read_rows(Span::new(n, y - 1, x - 1, 3), 3).iter().map(Run::values).collect();
        sums(&rows, y, x, red)[0]
    }

    /// A span that holds a pixel of the inside next to any on the edge.
    fn run(&self, span: Span, red: [I32; 2]) -> Vec<[I32; 3]> {
        let (y, width, end) =
            (span.y.clamp(1, self.height(span.n) - 2), self.width(span.n), span.x + span.pixels as i32);
        let column = |x: I32| self.mosaic.read_rows(Span::new(span.n, y - 1, x, 1), 3);
        let parts = [
            column((span.x - 1).max(0)),
            self.mosaic.read_rows(Span { y: y - 1, ..span }, 3),
            column(end.min(width - 1)),
        ];
        let rows = [0, 1, 2].map(|row: usize| parts.iter().flat_map(|part| part[row].values()).collect());
        with_edges(sums(&rows, y, span.x, red), span.x == 0, end == width)
    }
}

fn with_edges(mut pixels: Vec<[I32; 3]>, is_left: Bool, is_right: Bool) -> Vec<[I32; 3]> {
    let last = pixels.len() - 1;
    for (is_edge, edge, inner) in [(is_left, 0, 1), (is_right, last, last - 1)] {
        pixels[edge] = [0, 1, 2].map(|channel| is_edge.select(pixels[inner][channel], pixels[edge][channel]));
    }
    pixels
}

/// The pixels from column `x` of row `y`, from three rows that start a column before and end one after them.
#[kernel]
fn sums(rows: &[Vec<I32>], y: I32, x: I32, red: [I32; 2]) -> Vec<[I32; 3]> {
    let (is_red_row, starts_green) = (((y ^ red[1]) & 1) == 0, ((x ^ y ^ red[0] ^ red[1]) & 1) == 1);
    let down: Vec<I32> = rows[0].iter().zip(&rows[2]).map(|(&above, &below)| above + below).collect();
    let pixel = |(index, (middle, down)): (usize, (&[I32], &[I32]))| {
        let (centre, across, is_green) =
            (middle[1] * 4, middle[0] + middle[2], [starts_green, !starts_green][index % 2]);
        let (own, other): (I32, I32) =
            (is_green.select(across * 2, centre), is_green.select(down[1] * 2, down[0] + down[2]));
        [is_red_row.select(other, own), is_green.select(centre, across + down[1]), is_red_row.select(own, other)]
    };
    rows[1].windows(3).zip(down.windows(3)).enumerate().map(pixel).collect()
}
