//! One method for each entry that works on an open device.

use std::ffi::{CStr, CString, c_void};
use std::{ptr, slice};

use ::umat_hal_kernel::emit::Code;
use umat_hal_api::abi::*;
use umat_hal_api::{Access, DeviceInfo, MemoryKind, Result};

use crate::call;

pub type Buffer<'a> = Object<'a, umat_hal_buffer>;
pub type Stream<'a> = Object<'a, umat_hal_stream>;
pub type Event<'a> = Object<'a, umat_hal_event>;
pub type Kernel<'a> = Object<'a, umat_hal_kernel>;

type Destroy<T> = Option<unsafe extern "C" fn(*mut umat_hal_device, *mut T)>;

pub struct Device {
    pub backend: &'static str,
    pub info: DeviceInfo,
    table: &'static umat_hal_plugin,
    interop: &'static umat_hal_interop,
    handle: *mut umat_hal_device,
}

// SAFETY: the ABI lets any thread use a device.
unsafe impl Send for Device {}
// SAFETY: the ABI lets several threads use a device at once.
unsafe impl Sync for Device {}

/// An object of the backend's, destroyed when dropped.
pub struct Object<'a, T> {
    device: &'a Device,
    handle: *mut T,
    destroy: Destroy<T>,
}

// SAFETY: threads may share any object but a stream, and no test shares one.
unsafe impl<T> Sync for Object<'_, T> {}

impl<T> Drop for Object<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the backend made the object, and this is its only owner.
        unsafe { self.destroy.unwrap()(self.device.handle, self.handle) }
    }
}

/// Calls an entry whose last argument receives its answer.
macro_rules! answer {
    ($device:expr, $entry:expr $(, $argument:expr)*) => {{
        let mut answer = Default::default();
        call!($entry, $device.handle, $($argument,)* &mut answer).map(|()| answer)
    }};
}

impl Device {
    pub(crate) fn open(
        backend: &'static str,
        table: &'static umat_hal_plugin,
        index: u32,
        info: DeviceInfo,
    ) -> Result<Self> {
        let mut handle = ptr::null_mut();
        call!(table.device_open, index, &mut handle)?;
        // SAFETY: the extension of this name and version is such a table, or null.
        let interop = unsafe {
            table.extension.unwrap()(UMAT_HAL_EXTENSION_INTEROP.as_ptr(), 1).cast::<umat_hal_interop>().as_ref()
        };
        Ok(Self { backend, info, table, interop: interop.unwrap(), handle })
    }

    fn own<T>(&self, handle: Result<*mut T>, destroy: Destroy<T>) -> Result<Object<'_, T>> {
        Ok(Object { device: self, handle: handle?, destroy })
    }

    pub fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Buffer<'_>> {
        self.own(answer!(self, self.table.buffer_allocate, bytes as u64, kind.to_abi()), self.table.buffer_free)
    }

    pub fn import_buffer(&self, kind: &CStr, handle: u64, offset: u64, bytes: u64) -> Result<Buffer<'_>> {
        let memory = umat_hal_foreign_memory { kind: kind.as_ptr(), handle, offset, bytes, ..SizedStruct::empty() };
        self.own(answer!(self, self.interop.buffer_import, &memory), self.table.buffer_free)
    }

    pub fn stream(&self) -> Result<Stream<'_>> {
        self.own(answer!(self, self.table.stream_create), self.table.stream_destroy)
    }

    pub fn import_stream(&self, kind: &CStr, handle: u64) -> Result<Stream<'_>> {
        self.own(answer!(self, self.interop.stream_import, kind.as_ptr(), handle), self.table.stream_destroy)
    }

    pub fn native_handle(&self, stream: Option<&Stream<'_>>, kind: &CStr) -> Result<u64> {
        let stream = stream.map_or(ptr::null_mut(), |stream| stream.handle);
        answer!(self, self.interop.native_handle, stream, kind.as_ptr())
    }

    pub fn wait_idle(&self) -> Result<()> {
        call!(self.interop.device_wait, self.handle)
    }

    /// Loads `binary`, or compiles `code` if that is empty.
    pub fn kernel(&self, code: &Code, binary: &[u8]) -> Result<Kernel<'_>> {
        let entry = CString::new(&*code.entry).unwrap();
        let access: Vec<_> = code.buffers.iter().map(|access| access.to_abi()).collect();
        let source = umat_hal_kernel_source {
            workgroup: code.workgroup,
            entry: entry.as_ptr(),
            code: code.bytes.as_ptr(),
            code_bytes: code.bytes.len() as u64,
            binary: binary.as_ptr(),
            binary_bytes: binary.len() as u64,
            buffer_access: access.as_ptr(),
            buffer_count: access.len() as u32,
            scalar_bytes: code.inline_scalar_bytes,
            ..SizedStruct::empty()
        };
        self.own(answer!(self, self.table.kernel_create, &source), self.table.kernel_destroy)
    }
}

impl Buffer<'_> {
    /// Maps the buffer, and lends `visit` its first `bytes` bytes.
    pub fn mapped<R>(&self, access: Access, bytes: usize, visit: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
        let device = self.device;
        let address = answer!(device, device.table.buffer_map, self.handle, access.to_abi())?;
        // SAFETY: the tests ask for no more than they allocated, and have waited for its writers.
        let result = visit(unsafe { slice::from_raw_parts_mut(address, bytes) });
        call!(device.table.buffer_unmap, device.handle, self.handle, address).map(|()| result)
    }

    pub fn rows(&self, offset: usize, pitch: usize) -> umat_hal_rows {
        umat_hal_rows { buffer: self.handle, offset: offset as u64, pitch: pitch as u64 }
    }

    pub fn binding(&self, offset: usize, bytes: usize) -> umat_hal_binding {
        umat_hal_binding { buffer: self.handle, offset: offset as u64, bytes: bytes as u64 }
    }

    /// The driver's handle, and where in it the buffer starts.
    pub fn export(&self, kind: &CStr) -> Result<(u64, u64)> {
        let (device, mut handle) = (self.device, 0);
        answer!(device, device.interop.buffer_export, self.handle, kind.as_ptr(), &mut handle).map(|at| (handle, at))
    }
}

impl<'a> Stream<'a> {
    pub fn copy(&self, source: umat_hal_rows, destination: umat_hal_rows, [rows, row_bytes]: [usize; 2]) -> Result<()> {
        let (rows, row_bytes) = (rows as u64, row_bytes as u64);
        let copy = umat_hal_copy { source, destination, row_bytes, rows, ..SizedStruct::empty() };
        call!(self.device.table.stream_copy, self.device.handle, self.handle, &copy)
    }

    pub fn launch(
        &self,
        kernel: &Kernel<'_>,
        grid: [u32; 3],
        bindings: &[umat_hal_binding],
        scalars: &[u8],
    ) -> Result<()> {
        let launch = umat_hal_launch {
            grid,
            bindings: bindings.as_ptr(),
            scalars: scalars.as_ptr(),
            binding_count: bindings.len() as u32,
            scalar_bytes: scalars.len() as u32,
            ..SizedStruct::empty()
        };
        call!(self.device.table.kernel_launch, self.device.handle, self.handle, kernel.handle, &launch)
    }

    pub fn flush(&self) -> Result<()> {
        call!(self.device.table.stream_flush, self.device.handle, self.handle)
    }

    /// A flushed event.
    pub fn record(&self, flags: u32) -> Result<Event<'a>> {
        let device = self.device;
        let event =
            device.own(answer!(device, device.table.event_record, self.handle, flags), device.table.event_destroy);
        self.flush().and(event)
    }

    pub fn order_after(&self, event: &Event<'_>) -> Result<()> {
        call!(self.device.table.stream_wait, self.device.handle, self.handle, event.handle)
    }

    pub fn finish(&self) -> Result<()> {
        self.record(0)?.wait()
    }

    /// A new device buffer that holds `data`.
    pub fn upload(&self, data: &[u8]) -> Result<Buffer<'a>> {
        let (bytes, room) = (data.len(), data.len().next_multiple_of(self.device.info.base_alignment as usize));
        let staging = self.device.allocate(room, MemoryKind::Staging)?;
        let buffer = self.device.allocate(room, MemoryKind::Device)?;
        staging.mapped(Access::Write, bytes, |host| host.copy_from_slice(data))?;
        self.copy(staging.rows(0, bytes), buffer.rows(0, bytes), [1, bytes])?;
        self.finish().map(|()| buffer)
    }

    pub fn download(&self, buffer: &Buffer<'_>, bytes: usize) -> Result<Vec<u8>> {
        let staging = self.device.allocate(bytes.next_multiple_of(4096), MemoryKind::Staging)?;
        self.copy(buffer.rows(0, bytes), staging.rows(0, bytes), [1, bytes])?;
        self.finish()?;
        staging.mapped(Access::Read, bytes, |host| host.to_vec())
    }
}

impl Event<'_> {
    pub fn is_complete(&self) -> Result<bool> {
        answer!(self.device, self.device.table.event_query, self.handle).map(|complete: u32| complete == 1)
    }

    pub fn wait(&self) -> Result<()> {
        call!(self.device.table.event_wait, self.device.handle, self.handle)
    }

    pub fn since(&self, start: &Self) -> Result<i64> {
        answer!(self.device, self.device.table.event_elapsed, start.handle, self.handle)
    }
}

impl Kernel<'_> {
    pub fn binary(&self) -> Result<Vec<u8>> {
        unsafe extern "C" fn receive(context: *mut c_void, bytes: *const u8, count: u64) {
            // SAFETY: the context is the vector below, and the backend passes `count` bytes.
            unsafe { context.cast::<Vec<u8>>().write(slice_at(bytes, count).to_vec()) }
        }
        let (device, mut binary) = (self.device, Vec::new());
        call!(device.table.kernel_binary, device.handle, self.handle, Some(receive), (&raw mut binary).cast())?;
        Ok(binary)
    }
}
