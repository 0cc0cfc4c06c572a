//! Streams and copies. A device's commands take effect in the order in which they were recorded, whatever their stream.

use ash::vk;
use smallvec::SmallVec;
use umat_hal_api::Result;
use umat_hal_api::sdk::RowCopy;

use crate::batch::Batch;
use crate::device::Device;
use crate::hazard::Use;
use crate::memory::Buffer;

/// Vulkan has no pitched copy between buffers: each row is a region of its own.
const REGIONS_PER_CALL: usize = 64;

pub(crate) struct Stream {
    device: &'static Device,
    /// The batch that holds the last command of this stream, or the last that it waits for.
    last: u64,
}

impl Stream {
    pub fn new(device: &'static Device) -> Self {
        Self { device, last: 0 }
    }

    /// Has `record` write one command.
    pub fn append(&mut self, uses: &[Use], record: impl FnOnce(&mut Batch) -> Result<()>) -> Result<()> {
        self.last = self.device.queue.append(uses, record)?;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.device.queue.flush(self.last)
    }

    /// Submits the stream's commands, and gives the batch with which they will have finished.
    pub fn submit(&mut self) -> Result<u64> {
        self.device.queue.submit_through(self.last)?;
        Ok(self.last)
    }

    /// Later commands follow a submitted batch anyway, so only the stream's later events need to know.
    pub fn order_after(&mut self, batch: u64) {
        self.last = self.last.max(batch);
    }

    pub fn copy(&mut self, copy: &RowCopy<'_, Buffer>) -> Result<()> {
        let (device, source, destination) = (self.device.raw, &copy.source, &copy.destination);
        let dense = source.pitch == copy.row_bytes && destination.pitch == copy.row_bytes;
        let (rows, size) = if dense { (1, copy.rows * copy.row_bytes) } else { (copy.rows, copy.row_bytes) };
        let region = |row: u64| vk::BufferCopy {
            src_offset: source.buffer.start + source.offset + row * source.pitch,
            dst_offset: destination.buffer.start + destination.offset + row * destination.pitch,
            size,
        };
        self.append(Use::ALL, |batch| {
            for first in (0..rows).step_by(REGIONS_PER_CALL) {
                let regions: SmallVec<[_; REGIONS_PER_CALL]> =
                    (first..rows).take(REGIONS_PER_CALL).map(region).collect();
                // SAFETY: the batch is recording, and the host's rows lie in their buffers and do not overlap.
                unsafe { device.cmd_copy_buffer(batch.commands, source.buffer.raw, destination.buffer.raw, &regions) };
            }
            Ok(())
        })
    }
}
