//! A buffer of poison with a tensor inside, before and after a call.

use fastrand::Rng;
use umat_hal_api::TensorDesc;

use super::placement::GUARD_BYTES;

pub(super) struct Arena {
    pub(super) desc: TensorDesc,
    pub(super) before: Vec<u8>,
    pub(super) after: Vec<u8>,
    /// Where each element starts, in row-major order.
    starts: Vec<u32>,
}

impl Arena {
    /// Random bytes, with `elements` in their places if there are any.
    pub(super) fn new(desc: TensorDesc, elements: Option<&[u8]>, rng: &mut Rng) -> Self {
        let mut starts = vec![desc.offset() as u32];
        for axis in desc.axes() {
            let along =
                |&start: &u32| (0..axis.size as i64).map(move |at| (i64::from(start) + at * axis.stride) as u32);
            starts = starts.iter().flat_map(along).collect();
        }
        let mut before = vec![0; (desc.span().end + GUARD_BYTES) as usize];
        rng.fill(&mut before);
        for (&start, element) in starts.iter().zip(elements.unwrap_or_default().chunks(desc.dtype().size())) {
            before[start as usize..][..element.len()].copy_from_slice(element);
        }
        Self { desc, after: before.clone(), before, starts }
    }

    /// The elements in `bytes`, which is `before` or `after`, in row-major order.
    pub(super) fn elements(&self, bytes: &[u8]) -> Vec<u8> {
        let size = self.desc.dtype().size();
        let mut elements = Vec::with_capacity(self.starts.len() * size);
        self.starts.iter().for_each(|&start| elements.extend_from_slice(&bytes[start as usize..][..size]));
        elements
    }

    /// Where the first byte lies that changed and may not have.
    pub(super) fn trespass(&self, may_elements_change: bool) -> Option<String> {
        let (size, span, mut allowed) = (self.desc.dtype().size(), self.desc.span(), self.before.clone());
        for element in self.starts.iter().filter(|_| may_elements_change).map(|&at| at as usize..at as usize + size) {
            allowed[element.clone()].copy_from_slice(&self.after[element]);
        }
        if allowed == self.after {
            return None;
        }
        let at = allowed.iter().zip(&self.after).position(|(allowed, actual)| allowed != actual)? as u64;
        let nearest = (0..self.starts.len()).min_by_key(|&index| u64::from(self.starts[index]).abs_diff(at))?;
        Some(if at < span.start {
            format!("{} bytes before its start", span.start - at)
        } else if at >= span.end {
            format!("{} bytes past its end", at - span.end + 1)
        } else {
            format!("at byte {at}, by element {:?}", self.index(nearest))
        })
    }

    /// The position along each axis of an element, from its place in row-major order.
    pub(super) fn index(&self, mut flat: usize) -> Vec<usize> {
        let mut index: Vec<_> = self.desc.shape().iter().map(|&size| size as usize).collect();
        for position in index.iter_mut().rev() {
            (*position, flat) = (flat % *position, flat / *position);
        }
        index
    }
}
