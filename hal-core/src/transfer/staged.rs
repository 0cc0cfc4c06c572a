//! Copies between ordinary host memory and a device's own, through pinned staging memory.
//!
//! The host's threads and the copy engine work at once: the engine takes each batch as soon as it is filled.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};

use umat_hal_api::{Access, Layout, MemoryKind, Result, TensorDesc};

use super::engine;
use super::host::{HostView, TASK_BYTES, copy_range, copy_range_past_caches};
use super::walk::{Walk, arrange, piece, piece_count};
use crate::Tensor;

/// The most staging memory that one copy takes at a time.
const SLAB_BYTES: u64 = 32 << 20;
/// What the engine copies at a time.
const BATCH_BYTES: u64 = 2 << 20;
const TASKS_IN_BATCH: usize = (BATCH_BYTES / TASK_BYTES) as usize;

/// The device's, the staged and the host's elements, all in the order of the device's memory.
fn sides(tensor: &Tensor, host: &TensorDesc) -> Result<[TensorDesc; 3]> {
    let [device, host] = arrange(tensor.desc(), host)?;
    Ok([device, TensorDesc::dense(device.dtype(), Layout::Plain, device.shape())?, host])
}

/// Whether the engine copies the tensor well as it lies.
pub(super) fn suits(tensor: &Tensor) -> Result<bool> {
    let [device, staged, _] = sides(tensor, tensor.desc())?;
    Ok(Walk::new(&device, &staged).suits_copy_engine())
}

fn for_each_slab(tensor: &Tensor, mut copy: impl FnMut(Range<u64>) -> Result<()>) -> Result<()> {
    let all = 0..tensor.desc().dense_bytes();
    let most = SLAB_BYTES.min(1 << tensor.device().info().max_allocation_bytes.ilog2());
    (0..piece_count(&all, most)).try_for_each(|index| copy(piece(&all, most, index)))
}

/// Runs all of a slab's tasks, and gives the first error.
fn for_each_task(slab: &Range<u64>, task: impl Fn(usize, Range<u64>) -> Result<()> + Sync) -> Result<()> {
    let failure = OnceLock::new();
    umat_threads::for_each(piece_count(slab, TASK_BYTES), &|index| {
        if let Err(error) = task(index / TASKS_IN_BATCH, piece(slab, TASK_BYTES, index)) {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// Returns once the source has been read; the rest is queued.
pub(super) fn upload(source: &HostView, destination: &Tensor) -> Result<()> {
    let [device, staged, host] = sides(destination, &source.desc)?;
    let timeline = destination.device().timeline()?;
    for_each_slab(destination, |slab| {
        let staging = &destination.device().allocate(slab.end - slab.start, MemoryKind::Staging)?;
        staging.wait(Access::Write)?;
        let gather = Walk::new(&host, &staged).rebased(1, slab.start);
        let send = Walk::new(&staged, &device).rebased(0, slab.start);
        let filled: Vec<_> = (0..piece_count(&slab, BATCH_BYTES)).map(|_| AtomicUsize::new(0)).collect();
        for_each_task(&slab, |batch, range| {
            let source: &HostView = source;
            // SAFETY: the range lies in the view and in the idle staging block, and no other task has it.
            unsafe { copy_range_past_caches(&gather, range, [source.base, staging.staging_address()]) };
            let range = piece(&slab, BATCH_BYTES, batch);
            if filled[batch].fetch_add(1, AcqRel) + 1 == piece_count(&range, TASK_BYTES) {
                // SAFETY: the range lies in the staging block, which is ours, and in the claimed tensor.
                unsafe { engine::submit(timeline, &send, range, [staging, destination.block()]) }?;
            }
            Ok(())
        })
    })
}

pub(super) fn download(source: &Tensor, destination: &HostView) -> Result<()> {
    let [device, staged, host] = sides(source, &destination.desc)?;
    let timeline = source.device().timeline()?;
    for_each_slab(source, |slab| {
        let staging = &source.device().allocate_for_download(slab.end - slab.start)?;
        let fetch = Walk::new(&device, &staged).rebased(1, slab.start);
        let scatter = Walk::new(&staged, &host).rebased(0, slab.start);
        let fetch_batch = |batch| {
            // SAFETY: the range lies in the claimed tensor and in the staging block, which is ours.
            let stamp = unsafe {
                engine::submit(timeline, &fetch, piece(&slab, BATCH_BYTES, batch), [source.block(), staging])
            }?;
            // An event now lets the host start on this batch while the engine copies the next.
            stamp.marker().map(|_| stamp)
        };
        let stamps = (0..piece_count(&slab, BATCH_BYTES)).map(fetch_batch).collect::<Result<Vec<_>>>()?;
        for_each_task(&slab, |batch, range| {
            let destination: &HostView = destination;
            stamps[batch].wait()?;
            // SAFETY: the range has arrived in the staging block and lies in the view, and no other task has it.
            unsafe { copy_range(&scatter, range, [staging.staging_address(), destination.base]) };
            Ok(())
        })
    })
}
