//! Device memory, and pinned host memory for staging. With unified addressing, one kind of address serves both.

use std::ptr;

use cudarc::driver::sys::{self, CU_MEMHOSTALLOC_PORTABLE, CUdeviceptr};
use umat_hal_api::sdk::HostAddress;
use umat_hal_api::{Error, MemoryKind, Result};

use crate::context::Context;
use crate::error::output;

pub(crate) struct Buffer {
    pub address: CUdeviceptr,
    pub context: Context,
    /// What was allocated; nothing for foreign memory.
    owned: Option<MemoryKind>,
}

impl Buffer {
    pub fn allocate(context: Context, bytes: u64, kind: MemoryKind) -> Result<Self> {
        let bytes = usize::try_from(bytes).unwrap_or(usize::MAX);
        // SAFETY: each call writes an address, and the pinned memory is `bytes` long and ours alone.
        let address = unsafe {
            if kind == MemoryKind::Staging {
                let host = output("pinning memory", |host| sys::cuMemHostAlloc(host, bytes, CU_MEMHOSTALLOC_PORTABLE))?;
                host.cast::<u8>().write_bytes(0, bytes);
                host.expose_provenance() as CUdeviceptr
            } else {
                output("allocating memory", |address| sys::cuMemAlloc_v2(address, bytes))?
            }
        };
        Ok(Self { address, context, owned: Some(kind) })
    }

    pub fn wrap(context: Context, address: CUdeviceptr) -> Self {
        Self { address, context, owned: None }
    }

    /// The host address of staging memory.
    pub fn pinned(&self) -> Option<*mut u8> {
        (self.owned == Some(MemoryKind::Staging)).then(|| ptr::with_exposed_provenance_mut(self.address as usize))
    }

    pub fn map(&self) -> Result<HostAddress> {
        let address = self.pinned().ok_or_else(|| Error::unsupported("the host cannot map this device's memory"))?;
        // SAFETY: pinned memory is the host's own until the buffer is dropped.
        Ok(unsafe { HostAddress::new(address) })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.owned.is_some() {
            // SAFETY: the memory is ours, and the host has finished with it.
            self.context.destroy(|| unsafe {
                match self.pinned() {
                    Some(host) => sys::cuMemFreeHost(host.cast()),
                    None => sys::cuMemFree_v2(self.address),
                }
            });
        }
    }
}
