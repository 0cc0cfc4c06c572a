//! The one way in which work reaches a stream: order it, queue it, stamp it.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;
use umat_hal_api::{Access, Features, Result};

use super::{Stamp, Stamps, Timeline};
use crate::driver::Queue;
use crate::memory::{Conflicts, Use};
use crate::sync::lock;

impl Timeline {
    /// Runs `enqueue` on the stream, after all earlier work that conflicts with `uses`.
    ///
    /// The caller has claimed the blocks, or is their only user, so their stamps cannot change meanwhile.
    pub(crate) fn submit(
        &'static self,
        uses: &[Use<'_>],
        enqueue: impl FnOnce(&mut Queue) -> Result<()>,
    ) -> Result<Stamp> {
        let (mut conflicts, mut needed) = (Conflicts::new(), Stamps::default());
        uses.iter().for_each(|&(block, access)| block.add_conflicts(access, Some(self), &mut conflicts));
        for &(stamp, earlier) in &conflicts {
            if stamp.timeline.device == self.device {
                needed.insert(stamp);
            } else {
                // No stream can wait for another device's event, so this thread does.
                stamp.wait_for(earlier)?;
            }
        }
        let (stamp, outcome) = self.submit_after(&needed, enqueue)?;
        if !stamp.is_known_complete() {
            uses.iter().for_each(|&(block, access)| block.stamp(stamp, access));
        }
        outcome.map(|()| stamp)
    }

    /// Once `enqueue` has run, its submission has a stamp even if it failed, as part of its work may be queued.
    pub(super) fn submit_after(
        &'static self,
        needed: &Stamps,
        enqueue: impl FnOnce(&mut Queue) -> Result<()>,
    ) -> Result<(Stamp, Result<()>)> {
        // Each producer's lock is taken and released before this stream's.
        let mut markers = SmallVec::<[_; 2]>::new();
        for stamp in needed.iter().filter(|&stamp| !lock(&self.state).awaited.covers(stamp)) {
            markers.extend(stamp.marker()?.map(|marker| (stamp.timeline, marker)));
        }
        let mut state = lock(&self.state);
        for (timeline, marker) in &markers {
            state.queue()?.order_after(&marker.fence)?;
            state.awaited.insert(Stamp { timeline, number: marker.number });
        }
        let queue = state.queue()?;
        let queued = enqueue(queue);
        let flushed = queue.flush();
        if !self.device.has(Features::SYNCHRONOUS) {
            self.submitted.store(self.submitted.load(Ordering::Relaxed) + 1, Ordering::Release);
        }
        Ok((self.latest(), flushed.and(queued)))
    }
}

impl Stamp {
    /// Blocks until a submission that made an `earlier` access is out of the way. A write must also have succeeded.
    pub(crate) fn wait_for(self, earlier: Access) -> Result<()> {
        if earlier.writes() { self.wait() } else { self.is_over(true).map(drop) }
    }
}
