//! Images as rows in any order, for operators that take several passes over them.

use std::ops::Range;

use umat_hal_api::spec::Request;
use umat_hal_api::{ImageAxes, Result, TensorDesc};

use super::Origins;
use crate::run::{Reader, Run};
use crate::scratch::Scratch;
use crate::tasks;

/// Where the rows of an operand's images lie.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    axes: ImageAxes,
    element_size: usize,
}

impl Rows {
    pub(crate) fn new(desc: &TensorDesc) -> Result<Self> {
        Ok(Self { axes: desc.image()?, element_size: desc.dtype().size() })
    }

    /// The first input and the first output.
    pub(crate) fn of(request: &Request<'_>) -> Result<[Self; 2]> {
        Ok([Self::new(request.input(0)?)?, Self::new(&request.outputs[0])?])
    }

    pub(crate) fn width(&self) -> usize {
        self.axes.columns.size as usize
    }

    pub(crate) fn height(&self) -> usize {
        self.axes.rows.size as usize
    }

    pub(crate) fn channels(&self) -> usize {
        self.axes.channels.size as usize
    }

    fn row_bytes(&self) -> usize {
        self.width() * self.channels() * self.element_size
    }

    /// `work` of each image's index.
    pub(crate) fn map_images<T: Send>(&self, cost_per_byte: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
        tasks::map(self.axes.batch.size as usize, self.height() * self.row_bytes() * cost_per_byte, work)
    }

    /// An image's rows in bands, each of which repays the work of `extra_rows`.
    pub(crate) fn bands(&self, cost_per_byte: usize, extra_rows: usize) -> Vec<Range<usize>> {
        let row_cost = self.row_bytes() * cost_per_byte;
        tasks::shares(self.height(), row_cost, extra_rows * row_cost)
    }

    /// Reads an image of the input of this index, which these rows describe.
    pub(crate) fn reader<'a>(&'a self, origins: &'a Origins, input: usize, image: usize) -> RowReader<'a> {
        RowReader { rows: self, origins, input, image, reader: Reader::default() }
    }

    /// `work` of each image of the first output, which these rows describe.
    pub(crate) fn write_images<T: Send>(
        &self,
        origins: &Origins,
        cost_per_byte: usize,
        work: impl Fn(Canvas<'_>) -> T + Sync,
    ) -> Vec<T> {
        self.map_images(cost_per_byte, |image| work(Canvas { rows: self, origins, image }))
    }

    fn row(&self, origin: *mut u8, image: usize, y: usize) -> Run {
        let ImageAxes { batch, rows, columns, channels } = self.axes;
        assert!(image < batch.size as usize && y < rows.size as usize);
        Run {
            start: origin.wrapping_offset((image as i64 * batch.stride + y as i64 * rows.stride) as isize),
            element_size: self.element_size,
            pixels: columns.size as usize,
            pixel_stride: columns.stride as isize,
            channels: channels.size as usize,
            channel_stride: channels.stride as isize,
        }
    }
}

/// One row at a time of one input image.
pub(crate) struct RowReader<'a> {
    rows: &'a Rows,
    origins: &'a Origins,
    input: usize,
    image: usize,
    reader: Reader,
}

impl RowReader<'_> {
    /// Moves to a row, and gives it packed.
    pub(crate) fn seek(&mut self, y: usize) -> &[u8] {
        // SAFETY: `origins` lends the input for longer than the reader lasts.
        unsafe { self.reader.seek(self.rows.row(self.origins.inputs[self.input], self.image, y)) };
        self.bytes()
    }

    /// The current row.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.reader.bytes()
    }
}

/// The sole right to write one output image.
pub(crate) struct Canvas<'a> {
    rows: &'a Rows,
    origins: &'a Origins,
    pub image: usize,
}

impl Canvas<'_> {
    /// For each of `bands`, which must rise, `start` is given its index and makes what fills its rows from the top down.
    pub(crate) fn fill<F: FnMut(usize, &mut [u8])>(self, bands: &[Range<usize>], start: impl Fn(usize) -> F + Sync) {
        assert!(bands.windows(2).all(|pair| pair[0].end <= pair[1].start));
        umat_threads::for_each(bands.len(), &|band| {
            let (mut fill, mut staging) = (start(band), Scratch::default());
            for y in bands[band].clone() {
                let row = self.rows.row(self.origins.output, self.image, y);
                // SAFETY: `origins` lends the output, this image has no other canvas, and this row is in no other band.
                unsafe { row.write(&mut staging, false, |bytes| fill(y, bytes)) };
            }
        });
    }
}
