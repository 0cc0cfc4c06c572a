//! The one queue that a device's streams share, and the batches in which commands reach it.
//!
//! Batches are numbered from 1, and each signals its number on a timeline semaphore. Submitting one costs many times
//! more than recording a command, so while the device has work in hand, flushed commands gather in the open batch.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use ash::{khr, vk};
use umat_hal_api::{DeviceKind, Error, ErrorKind, Result};

use crate::batch::Batch;
use crate::error::During;
use crate::hazard::Use;
use crate::info::Adapter;
use crate::submitter::Submitter;

/// A batch of this many commands is submitted whatever the device is doing.
const FULL_BATCH: u32 = 64;

/// With one batch running and one behind it, the device will not go idle at once.
const BATCHES_IN_HAND: u64 = 2;

/// After a submission, flushes gather for this many times as long as it took. A device that finishes a kernel sooner than
/// the host submits the next is always short of work, and every call would otherwise pay for a submission.
const PAUSE: u32 = 4;

/// How long a wait for a discrete GPU polls before it sleeps. Being woken can take more than a millisecond.
const POLLING: Duration = Duration::from_millis(50);

pub(crate) struct Queue {
    adapter: &'static Adapter,
    device: &'static ash::Device,
    pub raw: vk::Queue,
    timeline: khr::timeline_semaphore::Device,
    semaphore: vk::Semaphore,
    /// Also the lock that Vulkan asks for around `raw`.
    batches: Mutex<Batches>,
    /// The last batch that has been seen to finish.
    finished: AtomicU64,
    lost: OnceLock<Error>,
    submitter: Submitter,
}

#[derive(Default)]
struct Batches {
    /// The one that is recording, whose number is `submitted + 1`.
    open: Option<Batch>,
    /// The latest that were submitted, oldest first.
    sent: VecDeque<Batch>,
    submitted: u64,
    /// The last batch that holds a flushed command.
    flushed: u64,
    pause_ends: Option<Instant>,
}

impl Queue {
    pub fn new(adapter: &'static Adapter, device: &'static ash::Device) -> Result<Self> {
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let request = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        // SAFETY: the device was made with this queue, and with timeline semaphores.
        let (raw, semaphore) =
            unsafe { (device.get_device_queue(adapter.queue_family, 0), device.create_semaphore(&request, None)) };
        Ok(Self {
            adapter,
            device,
            raw,
            timeline: khr::timeline_semaphore::Device::new(adapter.instance, device),
            semaphore: semaphore.during("vkCreateSemaphore")?,
            batches: Mutex::default(),
            finished: AtomicU64::new(0),
            lost: OnceLock::new(),
            submitter: Submitter::default(),
        })
    }

    /// Has `record` write one command, and gives its batch's number. It runs after those that its `uses` depend on.
    pub fn append(&self, uses: &[Use], record: impl FnOnce(&mut Batch) -> Result<()>) -> Result<u64> {
        let mut batches = self.batches.lock().unwrap();
        self.check()?;
        let number = batches.submitted + 1;
        let batch = match batches.open {
            Some(ref mut batch) => batch,
            None => {
                let batch = self.empty_batch(&mut batches)?;
                batches.open.insert(batch)
            }
        };
        batch.advance(uses);
        record(batch)?;
        if batch.length >= FULL_BATCH {
            self.submit(&mut batches)?;
        }
        Ok(number)
    }

    fn empty_batch(&self, batches: &mut Batches) -> Result<Batch> {
        let oldest_finished = self.has_finished(batches.submitted + 1 - batches.sent.len().max(1) as u64)?;
        let reused = batches.sent.pop_front_if(|_| oldest_finished);
        let mut batch = reused.map_or_else(|| Batch::new(self.device, self.adapter.queue_family), Ok)?;
        batch.begin()?;
        Ok(batch)
    }

    /// Sees to it that a batch runs: now if the device is short of work, and otherwise soon.
    pub fn flush(&'static self, number: u64) -> Result<()> {
        let mut batches = self.batches.lock().unwrap();
        if number <= batches.submitted {
            return self.check();
        }
        batches.flushed = number;
        let is_paused = batches.pause_ends.is_some_and(|end| Instant::now() < end);
        let short_of_work = !is_paused && self.has_finished(number.saturating_sub(BATCHES_IN_HAND))?;
        if !short_of_work && self.submitter.call_soon(self) { Ok(()) } else { self.submit(&mut batches) }
    }

    /// Submits what [`flush`](Self::flush) held back.
    pub fn submit_flushed(&self) -> Result<()> {
        let flushed = self.batches.lock().unwrap().flushed;
        self.submit_through(flushed)
    }

    pub fn submit_through(&self, number: u64) -> Result<()> {
        let mut batches = self.batches.lock().unwrap();
        if number <= batches.submitted { self.check() } else { self.submit(&mut batches) }
    }

    /// If this fails, commands that were promised will never run, so the device is lost.
    fn submit(&self, batches: &mut Batches) -> Result<()> {
        self.check()?;
        let Some(batch) = batches.open.take() else { return Ok(()) };
        // The host frees a lost device's memory at once, so the batches that are running must end first.
        let (running, start) = (batches.submitted, Instant::now());
        let abandon = |error| self.wait(running).err().unwrap_or_else(|| self.lose(&error));
        let batch = batches.sent.push_back_mut(batch);
        batch.end().map_err(abandon)?;

        let (commands, semaphores, numbers) = ([batch.commands], [self.semaphore], [batches.submitted + 1]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&numbers);
        let request =
            vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&semaphores).push_next(&mut values);
        // SAFETY: we hold the queue's lock, and the host keeps what the commands use alive until they have finished.
        let outcome = unsafe { self.device.queue_submit(self.raw, &[request], vk::Fence::null()) };
        outcome.during("vkQueueSubmit").map_err(abandon)?;
        batches.submitted += 1;
        batches.pause_ends = Some(start + start.elapsed() * (1 + PAUSE));
        Ok(())
    }

    pub fn has_finished(&self, number: u64) -> Result<bool> {
        self.check()?;
        if number <= self.finished.load(Ordering::Acquire) {
            return Ok(true);
        }
        // SAFETY: the semaphore is live.
        let finished = match unsafe { self.timeline.get_semaphore_counter_value(self.semaphore) } {
            // Some drivers report a fault only by releasing every waiter.
            Ok(u64::MAX) => Err(vk::Result::ERROR_DEVICE_LOST),
            outcome => outcome,
        };
        let finished = finished.during("queued work").map_err(|error| self.lose(&error))?;
        self.finished.fetch_max(finished, Ordering::AcqRel);
        Ok(number <= finished)
    }

    /// Waits for a batch that has been submitted.
    pub fn wait(&self, number: u64) -> Result<()> {
        let polls = self.adapter.info.kind == DeviceKind::DiscreteGpu;
        let start = Instant::now();
        while !self.has_finished(number)? {
            if polls && start.elapsed() < POLLING {
                std::thread::yield_now();
                continue;
            }
            let (semaphores, numbers) = ([self.semaphore], [number]);
            let request = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&numbers);
            // SAFETY: the semaphore is live.
            let outcome = unsafe { self.timeline.wait_semaphores(&request, u64::MAX) };
            outcome.during("queued work").map_err(|error| self.lose(&error))?;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.lost.get().cloned().map_or(Ok(()), Err)
    }

    fn lose(&self, cause: &Error) -> Error {
        self.lost.get_or_init(|| Error::new(ErrorKind::DeviceLost, cause.message())).clone()
    }
}
