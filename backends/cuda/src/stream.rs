//! Streams, and copies on them.

use std::ptr;
use std::sync::{Mutex, PoisonError};

use cudarc::driver::sys::{self, CUDA_MEMCPY2D, CUmemorytype, CUstream, CUstream_flags};
use umat_hal_api::Result;
use umat_hal_api::sdk::{LogLevel, RowCopy, log};

use crate::context::Context;
use crate::device::Device;
use crate::error::{Check, output};
use crate::event::Event;
use crate::memory::Buffer;

pub(crate) struct Stream {
    raw: CUstream,
    /// The context in which to destroy the stream; none for a foreign one.
    owner: Option<Context>,
}

// SAFETY: a stream belongs to no thread. The per-thread default stream does, and is never wrapped.
unsafe impl Send for Stream {}

impl Stream {
    pub fn create(context: Context) -> Result<Self> {
        // Other libraries' work on the default stream must not hold ours up.
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the call writes the handle.
        let raw = unsafe { output("creating a stream", |stream| sys::cuStreamCreate(stream, flags)) }?;
        Ok(Self { raw, owner: Some(context) })
    }

    pub fn wrap(raw: CUstream) -> Self {
        Self { raw, owner: None }
    }

    pub fn raw(&self) -> CUstream {
        self.raw
    }

    pub fn order_after(&mut self, event: &Event) -> Result<()> {
        // SAFETY: the stream and the event are live.
        unsafe { sys::cuStreamWaitEvent(self.raw, event.raw(), 0) }.check("ordering streams")
    }

    /// The driver tells from each address whose memory it is: the host's, this device's or a peer's.
    pub fn copy(&mut self, device: &Device, copy: &RowCopy<'_, Buffer>) -> Result<()> {
        let RowCopy { source, destination, row_bytes, rows, .. } = copy;
        if source.buffer.context != device.context {
            device.peers.connect(source.buffer.context);
        }
        let (from, to) = (source.buffer.address + source.offset, destination.buffer.address + destination.offset);
        // SAFETY: the host has checked that the rows lie in the buffers, and keeps those alive.
        let run =
            |from, to, bytes: u64| unsafe { sys::cuMemcpyAsync(to, from, bytes as usize, self.raw) }.check("copying");
        let widest = source.pitch.max(destination.pitch);
        if *rows == 1 || widest == *row_bytes {
            return run(from, to, row_bytes * rows);
        }
        if widest > device.description.max_pitch {
            return (0..*rows)
                .try_for_each(|row| run(from + row * source.pitch, to + row * destination.pitch, *row_bytes));
        }
        let rectangle = CUDA_MEMCPY2D {
            srcXInBytes: 0,
            srcY: 0,
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcHost: ptr::null(),
            srcDevice: from,
            srcArray: ptr::null_mut(),
            srcPitch: source.pitch as usize,
            dstXInBytes: 0,
            dstY: 0,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            dstHost: ptr::null_mut(),
            dstDevice: to,
            dstArray: ptr::null_mut(),
            dstPitch: destination.pitch as usize,
            WidthInBytes: *row_bytes as usize,
            Height: *rows as usize,
        };
        // SAFETY: as for a run.
        unsafe { sys::cuMemcpy2DAsync_v2(&rectangle, self.raw) }.check("copying rows")
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(context) = self.owner {
            // SAFETY: the stream is ours.
            context.destroy(|| unsafe { sys::cuStreamDestroy_v2(self.raw) });
        }
    }
}

/// The devices that this one has copied from.
#[derive(Default)]
pub(crate) struct Peers(Mutex<Vec<Context>>);

impl Peers {
    /// Asks once for a direct path to a peer. Where there is none, the driver copies through host memory.
    fn connect(&self, peer: Context) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains(&peer) {
            known.push(peer);
            drop(known);
            // SAFETY: this device's context is current, and the peer's is never released.
            if let Err(error) = unsafe { sys::cuCtxEnablePeerAccess(peer.raw(), 0) }.check("connecting two devices") {
                log(LogLevel::Debug, error.message());
            }
        }
    }
}
