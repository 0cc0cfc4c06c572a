//! Blocks of memory: who may touch them now, and where they go when their last user is gone.

mod block;
mod claim;
mod foreign;
mod loan;
mod mapping;
mod pool;
mod record;
mod regions;
mod retire;

use std::sync::Mutex;

pub(crate) use block::{Block, Storage};
pub(crate) use claim::Claim;
pub use foreign::{Foreign, HOST_POINTER};
pub use loan::{Handle, Loan};
pub use mapping::Mapping;
pub(crate) use record::Conflicts;
pub(crate) use retire::Retiring;
use umat_hal_api::Access;

use crate::Tensor;

/// A block, and what some work does to it.
pub(crate) type Use<'a> = (&'a Block, Access);

/// The memory that a device holds and no tensor uses.
#[derive(Default)]
pub(crate) struct Memory {
    /// For device memory, then for staging memory.
    pools: [Mutex<pool::Pool>; 2],
    retired: retire::Retired,
}

/// All that one call touches.
pub(crate) type Uses<'a> = smallvec::SmallVec<[Use<'a>; 6]>;

#[inline]
pub(crate) fn add_uses<'a>(
    uses: &mut Uses<'a>,
    inputs: &[Option<&'a Tensor>],
    outputs: &'a [Tensor],
    scratch: Option<&'a Block>,
) {
    inputs.iter().flatten().for_each(|input| uses.push((input.block(), Access::Read)));
    outputs.iter().map(Tensor::block).chain(scratch).for_each(|block| uses.push((block, Access::Write)));
}
