//! The plugin: one synchronous device whose memory is the host's.

use std::ffi::CStr;
use std::ptr;

use umat_hal_api::sdk::{self, Call, Exported, ForeignMemory, HostAddress, Operand, Operands, Prepared, RowCopy};
use umat_hal_api::{Access, DeviceInfo, DeviceKind, Error, Features, MemoryKind, Result};

use crate::families::{Kernel, Origins};
use crate::memory::{self, Buffer};
use crate::ops;
use crate::simd::{self, Level};

const HOST_POINTER: &str = "host.pointer";

pub(crate) struct Cpu {
    level: Level,
}

impl sdk::Backend for Cpu {
    const NAME: &'static CStr = c"cpu";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    type Device = Self;

    fn devices() -> Result<Vec<DeviceInfo>> {
        let mut info = DeviceInfo::new(format!("{} processor", std::env::consts::ARCH), DeviceKind::Cpu);
        info.driver = format!("{}-bit vectors", 8 * simd::vector_bytes(Level::new()));
        info.features = Features::SYNCHRONOUS | Features::HOST_MEMORY;
        info.base_alignment = memory::ALIGNMENT as u32;
        info.compute_units = umat_threads::thread_count() as u32;
        Ok(vec![info])
    }

    fn open(_: usize) -> Result<Self> {
        Ok(Self { level: Level::new() })
    }
}

impl sdk::Device for Cpu {
    type Buffer = Buffer;
    type Stream = ();
    type Event = ();
    type Plan = Kernel;
    type Kernel = ();

    fn allocate(&self, bytes: u64, _: MemoryKind) -> Result<Buffer> {
        Buffer::zeroed(bytes)
    }

    fn map(&self, buffer: &Buffer, _: Access) -> Result<HostAddress> {
        // SAFETY: the buffer is initialised host memory for as long as it lives.
        Ok(unsafe { HostAddress::new(buffer.at(0)) })
    }

    fn create_stream(&self) -> Result<()> {
        Ok(())
    }

    fn copy(&self, (): &mut (), copy: &RowCopy<'_, Buffer>) -> Result<()> {
        // SAFETY: the host validates and orders copies.
        unsafe { memory::copy_rows(copy) };
        Ok(())
    }

    fn prepare(&self, call: &Call<'_>) -> Result<Prepared<Kernel>> {
        let Some((spec, prepare)) = ops::ALL.iter().find(|(spec, _)| call.is(spec)) else {
            return Err(Error::unsupported(format!("the CPU backend has no operator named {}", call.name())));
        };
        call.with_request(spec, |request| prepare(self.level, request)).map(Prepared::new)
    }

    fn enqueue(&self, (): &mut (), kernel: &Kernel, operands: &Operands<'_, Buffer>) -> Result<()> {
        let origin = |operand: Option<Operand<'_, Buffer>>| {
            operand.map_or(ptr::null_mut(), |operand| operand.buffer.at(operand.desc.offset()))
        };
        let inputs = std::array::from_fn(|index| origin(operands.input(index)));
        let outputs = std::array::from_fn(|index| origin(operands.output(index)));
        // SAFETY: the host passes the operands that the plan was prepared for, and claims them until we return.
        kernel(&unsafe { Origins::new(inputs, outputs) });
        Ok(())
    }

    fn import_buffer(&self, memory: &ForeignMemory<'_>) -> Result<Buffer> {
        check_kind(&memory.kind).map(|()| Buffer::foreign(memory.handle))
    }

    fn export_buffer(&self, buffer: &Buffer, kind: &str) -> Result<Exported> {
        check_kind(kind).map(|()| Exported { handle: buffer.at(0).expose_provenance() as u64, offset: 0 })
    }

    fn wait_idle(&self) -> Result<()> {
        Ok(())
    }
}

fn check_kind(kind: &str) -> Result<()> {
    match kind {
        HOST_POINTER => Ok(()),
        _ => Err(Error::unsupported(format!("the CPU's memory is shared as a {HOST_POINTER}, not as a {kind}"))),
    }
}
