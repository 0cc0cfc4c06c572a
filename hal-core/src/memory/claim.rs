//! Makes reading stamps, queueing and stamping one step, over all of a call's operands.

use std::cell::Cell;
use std::ptr;
use std::sync::{PoisonError, RwLockReadGuard, RwLockWriteGuard};

use smallvec::SmallVec;
use umat_hal_api::{Access, Result};

use super::record::Record;
use super::{Block, Use};
use crate::Tensor;

thread_local! {
    static CLAIMS: Cell<u32> = const { Cell::new(0) };
}

/// While this lives, no other thread starts a conflicting use of the blocks. A thread claims a block once at a time.
pub(crate) struct Claim<'a>(SmallVec<[Guard<'a>; 4]>);

enum Guard<'a> {
    Shared { _gate: RwLockReadGuard<'a, ()> },
    Alone { _gate: RwLockWriteGuard<'a, ()> },
}

impl<'a> Claim<'a> {
    /// Fails if a block's device cannot be used, or if a mapping or a loan is in the way.
    pub(crate) fn new(uses: impl IntoIterator<Item = Use<'a>>) -> Result<Self> {
        Self::checked(uses, Record::check)
    }

    /// For stamping a block without touching its bytes, which no mapping or loan rules out.
    pub(super) fn of_stamps(block: &'a Block) -> Result<Self> {
        Self::checked([(block, Access::Write)], |_, _| Ok(()))
    }

    fn checked(uses: impl IntoIterator<Item = Use<'a>>, check: impl Fn(&Record, Access) -> Result<()>) -> Result<Self> {
        let mut wanted = SmallVec::<[(&Record, Access); 4]>::new();
        for (block, access) in uses {
            block.device.driver()?;
            if let Some((staging, _)) = block.pinned() {
                // A driver may keep its pinned pages from a forked child.
                staging.device.check_process()?;
            }
            block.records.iter().for_each(|record| wanted.push((&**record, access)));
        }
        // One order for all threads rules out a deadlock. A write sorts first, and stands for the record's other uses.
        wanted.sort_unstable_by_key(|&(record, access)| (ptr::from_ref(record), !access.writes()));
        wanted.dedup_by_key(|&mut (record, _)| ptr::from_ref(record));

        CLAIMS.set(CLAIMS.get() + 1);
        let mut claim = Self(SmallVec::new());
        for (record, access) in wanted {
            claim.0.push(match access {
                Access::Read => Guard::Shared { _gate: record.gate().read().unwrap_or_else(PoisonError::into_inner) },
                _ => Guard::Alone { _gate: record.gate().write().unwrap_or_else(PoisonError::into_inner) },
            });
            check(record, access)?;
        }
        Ok(claim)
    }

    /// Whether this thread has a claim, and so must not run foreign code.
    pub(super) fn is_held() -> bool {
        CLAIMS.get() > 0
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        CLAIMS.set(CLAIMS.get() - 1);
    }
}

/// A claim that outlasts a call. Conflicting uses fail, where waiting could be for ever.
pub(super) struct Hold {
    pub(super) tensor: Tensor,
    pub(super) access: Access,
    /// Cleared if what was written under the hold may not have reached the tensor.
    pub(super) is_intact: bool,
}

impl Hold {
    pub(super) fn new(tensor: &Tensor, access: Access) -> Result<Self> {
        if access.writes() {
            tensor.check_writable()?;
        }
        let _claim = Claim::new([(tensor.block(), access)])?;
        tensor.block().records.iter().for_each(|record| record.hold(access));
        Ok(Self { tensor: tensor.clone(), access, is_intact: true })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.tensor.block().records.iter().for_each(|record| record.release(self.access, self.is_intact));
    }
}
