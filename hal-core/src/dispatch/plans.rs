//! What a device has worked out for calls of one shape, in a bounded cache.

use std::num::NonZeroUsize;
use std::ptr;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use smallvec::SmallVec;
use umat_hal_api::spec::Attributes;
use umat_hal_api::{Error, ErrorKind, Result, TensorDesc};
use umat_hal_kernel::Plan;

use super::native::Native;
use crate::Device;
use crate::kernels::Program;
use crate::sync::lock;

const MOST_PLANS: NonZeroUsize = NonZeroUsize::new(512).unwrap();

/// One way to carry out a call.
#[derive(Clone)]
pub(super) enum Way {
    Native(Arc<Native>),
    Kernels(Arc<Program>),
    /// The device has none, for this reason.
    None(Arc<Error>),
}

/// All that a plan depends on. The first word says what follows.
pub(crate) struct Key(SmallVec<[u64; 64]>);

impl Key {
    pub(crate) fn copy(source: &TensorDesc, destination: &TensorDesc) -> Self {
        let mut key = Self::new(0);
        key.add_tensor(Some(source));
        key.add_tensor(Some(destination));
        key
    }

    pub(crate) fn fill(pattern: &[u8], destination: &TensorDesc) -> Self {
        let mut key = Self::new(1);
        key.add_tensor(Some(destination));
        key.0.extend(pattern.iter().map(|&byte| u64::from(byte)));
        key
    }

    pub(super) fn operator(
        attributes: &Attributes,
        inputs: &[Option<TensorDesc>],
        outputs: &[TensorDesc],
        may_be_native: bool,
    ) -> Self {
        let mut key = Self::new(2 + u64::from(may_be_native));
        key.0.push(ptr::from_ref(attributes.spec()).addr() as u64);
        for value in attributes.values() {
            key.0.push(value.bits().len() as u64);
            key.0.extend_from_slice(value.bits());
        }
        inputs.iter().for_each(|input| key.add_tensor(input.as_ref()));
        outputs.iter().for_each(|output| key.add_tensor(Some(output)));
        key
    }

    fn new(tag: u64) -> Self {
        Self(SmallVec::from_slice(&[tag]))
    }

    fn add_tensor(&mut self, desc: Option<&TensorDesc>) {
        let Some(desc) = desc else { return self.0.push(u64::MAX) };
        self.0.extend_from_slice(&[
            (desc.dtype() as u64) << 16 | (desc.layout() as u64) << 8 | desc.rank() as u64,
            desc.offset(),
        ]);
        self.0.extend_from_slice(desc.shape());
        self.0.extend_from_slice(bytemuck::cast_slice(desc.strides()));
    }
}

pub(crate) struct Plans(Mutex<LruCache<Box<[u64]>, Way>>);

impl Default for Plans {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MOST_PLANS)))
    }
}

impl Plans {
    /// The cached way, or else the one that `find` gives with no lock held. Being unsupported is remembered too.
    pub(super) fn get(&self, key: &Key, find: impl FnOnce() -> Result<Way>) -> Result<Way> {
        if let Some(way) = lock(&self.0).get(&key.0[..]) {
            return Ok(way.clone());
        }
        let way = match find() {
            Err(error) if error.kind() == ErrorKind::Unsupported => Way::None(Arc::new(error)),
            found => found?,
        };
        let evicted = lock(&self.0).push(key.0[..].into(), way.clone());
        drop(evicted);
        Ok(way)
    }

    pub(crate) fn clear(&self) {
        let evicted = std::mem::replace(&mut *lock(&self.0), LruCache::new(MOST_PLANS));
        drop(evicted);
    }
}

impl Device {
    /// One of the runtime's own programs.
    pub(crate) fn program(self, key: Key, plan: impl FnOnce() -> Result<Plan>) -> Result<Arc<Program>> {
        match self.local().plans.get(&key, || Ok(Way::Kernels(Arc::new(Program::new(self, self.info(), plan)?))))? {
            Way::Kernels(program) => Ok(program),
            Way::None(reason) => Err(Error::clone(&reason)),
            Way::Native(_) => unreachable!("only an operator's key leads to a backend's plan"),
        }
    }
}
