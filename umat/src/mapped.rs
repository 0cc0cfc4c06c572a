//! A `UMat`'s elements in the host's hands.

use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};
use std::{fmt, slice};

use umat_hal_core::Mapping;

use crate::{Access, Element, Result, UMat, element};

impl UMat {
    /// Waits, and maps the elements for reading: in place where the device shares the host's memory, or else as a copy.
    ///
    /// Until the `Mat` is dropped, writing to any view of the same memory is an error.
    pub fn get_mat<T: Element>(&self) -> Result<Mat<T>> {
        self.map(Access::Read)
    }

    /// Waits, and maps the elements for reading and writing. A copy is written back when the `MatMut` is dropped.
    ///
    /// Until then, any other use of any view of the same memory is an error.
    pub fn get_mat_mut<T: Element>(&self) -> Result<MatMut<T>> {
        self.map(Access::ReadWrite).map(MatMut)
    }

    /// As [`get_mat_mut`](Self::get_mat_mut), but the elements start as zeros, which spares downloading them.
    pub fn get_mat_for_overwrite<T: Element>(&self) -> Result<MatMut<T>> {
        self.map(Access::Write).map(MatMut)
    }

    fn map<T: Element>(&self, access: Access) -> Result<Mat<T>> {
        element::check::<T>(self.dtype())?;
        Ok(Mat { mapping: self.0.map(access)?, element: PhantomData })
    }
}

/// Mapped elements. They stay valid if their [`UMat`] is dropped.
///
/// A row is a slice: all channels of one row of pixels where channels come last, and otherwise the last axis.
///
/// ```
/// let image = umat::UMat::from_slice(&[1u8, 2, 3, 4, 5, 6], [2, 3])?;
/// let mat = image.slice(1, 1..)?.get_mat::<u8>()?;
/// assert_eq!(mat.row(1), [5, 6]);
/// assert_eq!(mat[[0, 1]], 3);
/// # Ok::<(), umat::Error>(())
/// ```
pub struct Mat<T: Element> {
    mapping: Mapping,
    element: PhantomData<T>,
}

impl<T: Element> Mat<T> {
    /// Elements along each axis, outermost first.
    pub fn shape(&self) -> &[usize] {
        bytemuck::cast_slice(self.mapping.desc().shape())
    }

    /// All the elements in row-major order, unless there are gaps between the rows.
    pub fn as_slice(&self) -> Option<&[T]> {
        let desc = self.mapping.desc();
        // SAFETY: the elements are dense, and the mapping keeps writers away.
        desc.is_dense().then(|| unsafe { slice::from_raw_parts(self.mapping.first().cast(), desc.elements() as usize) })
    }

    /// A row, counting on through planes and the images of a batch.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, index: usize) -> &[T] {
        // SAFETY: a row is packed, and the mapping keeps writers away.
        unsafe { &*self.row_at(index) }
    }

    /// Every row in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> + DoubleEndedIterator {
        (0..self.row_count()).map(|index| self.row(index))
    }

    /// A copy of the elements in row-major order.
    pub fn to_vec(&self) -> Vec<T> {
        self.rows().collect::<Vec<_>>().concat()
    }

    /// The sizes of the axes outside a row, and of those inside.
    fn split_shape(&self) -> (&[usize], &[usize]) {
        self.shape().split_at(self.shape().len() - self.mapping.row_rank())
    }

    fn row_count(&self) -> usize {
        self.split_shape().0.iter().product()
    }

    fn row_at(&self, index: usize) -> *mut [T] {
        assert!(index < self.row_count(), "there is no row {index} in shape {:?}", self.shape());
        let (outer, inner) = self.split_shape();
        let (mut start, mut rest) = (self.mapping.first(), index);
        for (&size, &stride) in outer.iter().zip(self.mapping.desc().strides()).rev() {
            (start, rest) = (start.wrapping_offset((rest % size) as isize * stride as isize), rest / size);
        }
        std::ptr::slice_from_raw_parts_mut(start.cast(), inner.iter().product())
    }

    fn element_at(&self, index: &[usize]) -> *mut T {
        let is_inside = index.len() == self.shape().len() && index.iter().zip(self.shape()).all(|(at, size)| at < size);
        assert!(is_inside, "there is no element {index:?} in shape {:?}", self.shape());
        let offset =
            index.iter().zip(self.mapping.desc().strides()).map(|(&at, &stride)| at as isize * stride as isize);
        self.mapping.first().wrapping_offset(offset.sum()).cast()
    }
}

impl<T: Element, const RANK: usize> Index<[usize; RANK]> for Mat<T> {
    type Output = T;

    fn index(&self, index: [usize; RANK]) -> &T {
        // SAFETY: the element is inside the mapping, which keeps writers away.
        unsafe { &*self.element_at(&index) }
    }
}

impl<T: Element> fmt::Debug for Mat<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mat({})", self.mapping.desc())
    }
}

/// Mapped elements that can be written.
#[derive(Debug)]
pub struct MatMut<T: Element>(Mat<T>);

impl<T: Element> MatMut<T> {
    /// As [`Mat::as_slice`].
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        let len = self.as_slice()?.len();
        // SAFETY: the elements are dense, and the mapping keeps everything else away.
        Some(unsafe { slice::from_raw_parts_mut(self.0.mapping.first().cast(), len) })
    }

    /// As [`Mat::row`].
    pub fn row_mut(&mut self, index: usize) -> &mut [T] {
        // SAFETY: a row is packed, and the mapping keeps everything else away.
        unsafe { &mut *self.row_at(index) }
    }

    /// As [`Mat::rows`].
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> + DoubleEndedIterator {
        let mat = &self.0;
        // SAFETY: as for `row_mut`; the rows of a writable mapping are distinct, and each is given once.
        (0..mat.row_count()).map(|index| unsafe { &mut *mat.row_at(index) })
    }

    /// Ends the mapping as dropping it does, and reports a failure to write it back. After one, the `UMat` gives errors.
    pub fn finish(self) -> Result<()> {
        self.0.mapping.finish()
    }
}

impl<T: Element> Deref for MatMut<T> {
    type Target = Mat<T>;

    fn deref(&self) -> &Mat<T> {
        &self.0
    }
}

impl<T: Element, const RANK: usize> Index<[usize; RANK]> for MatMut<T> {
    type Output = T;

    fn index(&self, index: [usize; RANK]) -> &T {
        &self.0[index]
    }
}

impl<T: Element, const RANK: usize> IndexMut<[usize; RANK]> for MatMut<T> {
    fn index_mut(&mut self, index: [usize; RANK]) -> &mut T {
        // SAFETY: the element is inside the mapping, which keeps everything else away.
        unsafe { &mut *self.element_at(&index) }
    }
}
