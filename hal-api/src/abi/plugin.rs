//! The entry point, the host's services and the plugin's table of functions.

use std::ffi::{CStr, c_char, c_void};

use super::{
    umat_hal_buffer, umat_hal_call, umat_hal_copy, umat_hal_device, umat_hal_device_info, umat_hal_event,
    umat_hal_kernel, umat_hal_kernel_source, umat_hal_launch, umat_hal_operator, umat_hal_plan, umat_hal_stream,
    umat_hal_table,
};

/// The version of this ABI. Growing a struct at its end does not change it.
pub const UMAT_HAL_ABI_VERSION: u32 = 1;

/// The name of the one function that a plugin exports, a `umat_hal_entry`.
pub const UMAT_HAL_ENTRY_SYMBOL: &CStr = c"umat_hal_plugin_entry";

/// `UMAT_HAL_OK`, or why a call failed. A failed call leaves its output arguments alone and creates nothing.
pub type umat_hal_status = i32;

/// Success.
pub const UMAT_HAL_OK: umat_hal_status = 0;
/// The device cannot do this, and nothing was queued. This is the only status after which the host falls back.
pub const UMAT_HAL_UNSUPPORTED: umat_hal_status = 1;
/// Memory ran out, and nothing was queued. The host may free some and try again.
pub const UMAT_HAL_OUT_OF_MEMORY: umat_hal_status = 2;
/// An argument is wrong.
pub const UMAT_HAL_INVALID_ARGUMENT: umat_hal_status = 3;
/// The driver or the device is missing.
pub const UMAT_HAL_UNAVAILABLE: umat_hal_status = 4;
/// The device cannot go on. The host stops using it.
pub const UMAT_HAL_DEVICE_LOST: umat_hal_status = 5;
/// Any other failure. Some of the work may have been queued.
pub const UMAT_HAL_FAILED: umat_hal_status = 6;

/// Something failed that no status reports.
pub const UMAT_HAL_LOG_ERROR: u32 = 1;
/// Something that a user should know.
pub const UMAT_HAL_LOG_WARN: u32 = 2;
/// A rare, ordinary event.
pub const UMAT_HAL_LOG_INFO: u32 = 3;
/// Detail for the plugin's author.
pub const UMAT_HAL_LOG_DEBUG: u32 = 4;

/// Asks `event_record` for an event that `event_elapsed` accepts.
pub const UMAT_HAL_EVENT_TIMED: u32 = 1;

/// The host's services. They live as long as the process and may be called from any thread. Text is UTF-8, ends in a
/// zero byte, and is copied.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layout-check", derive(abi_stable::StableAbi), sabi(kind(Prefix), missing_field(option)))]
pub struct umat_hal_host {
    /// Bytes in this struct.
    pub size: u32,
    /// The newest ABI version that the host speaks. It speaks every older one too.
    pub abi_version: u32,
    /// Logs one line at a `UMAT_HAL_LOG_` level.
    pub log: Option<unsafe extern "C" fn(level: u32, text: *const c_char)>,
    /// Gives the text for the failure that the calling thread is about to return.
    pub set_error: Option<unsafe extern "C" fn(text: *const c_char)>,
    /// Inside `operator_prepare`, gives one of the call's tables by the name that the operator's reference lists. The
    /// values are valid until `operator_prepare` returns.
    #[cfg_attr(feature = "layout-check", sabi(last_prefix_field))]
    pub operator_table: Option<
        unsafe extern "C" fn(
            call: *const umat_hal_call,
            name: *const c_char,
            table: *mut umat_hal_table,
        ) -> umat_hal_status,
    >,
}

/// A plugin's functions. The table lives as long as the process, and a null entry means "unsupported".
///
/// Any entry may be called from any thread, and from several at once, except that the host makes one call at a time on
/// each stream. Nothing may unwind out of an entry. Pointers are valid until the entry returns unless it says
/// otherwise. The host keeps every buffer, kernel and plan alive until the work that uses it has finished.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layout-check", derive(abi_stable::StableAbi), sabi(kind(Prefix), missing_field(option)))]
pub struct umat_hal_plugin {
    /// Bytes in this struct.
    pub size: u32,
    /// The ABI version that the plugin chose: no newer than the host's.
    pub abi_version: u32,
    /// The backend's name in lower-case letters, digits and underscores. Its file is `libumat_backend_NAME.so`, and
    /// its devices are `NAME:0`, `NAME:1` and so on.
    pub name: *const c_char,
    /// The plugin's own version, for people.
    pub version: *const c_char,
    /// Gives the table of an optional ability, or null. The table lives as long as the process.
    pub extension: Option<unsafe extern "C" fn(name: *const c_char, version: u32) -> *const c_void>,
    /// Gives the plugin's own operators for index 0, 1 and so on, then null. It touches no driver.
    pub operator_describe: Option<unsafe extern "C" fn(index: u32) -> *const umat_hal_operator>,

    /// Starts the driver and counts its devices; `UMAT_HAL_UNAVAILABLE` if there is no driver. It comes before every
    /// entry below, and the count and order never change.
    pub device_count: Option<unsafe extern "C" fn(count: *mut u32) -> umat_hal_status>,
    /// Describes a device without opening it.
    pub device_describe: Option<unsafe extern "C" fn(index: u32, info: *mut umat_hal_device_info) -> umat_hal_status>,
    /// Opens a device. After one success the host does not ask again.
    pub device_open: Option<unsafe extern "C" fn(index: u32, device: *mut *mut umat_hal_device) -> umat_hal_status>,

    /// Allocates memory of a `UMAT_HAL_MEMORY_` kind. The host pools it, so this may be slow. Memory that can be mapped
    /// must be initialised, to any values.
    pub buffer_allocate: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            bytes: u64,
            kind: u32,
            buffer: *mut *mut umat_hal_buffer,
        ) -> umat_hal_status,
    >,
    /// Frees a buffer that is not mapped, and that no pending work uses unless the device is lost.
    pub buffer_free: Option<unsafe extern "C" fn(device: *mut umat_hal_device, buffer: *mut umat_hal_buffer)>,
    /// Gives the host address of staging memory, or with `UMAT_HAL_FEATURE_HOST_MEMORY` of device memory, for a
    /// `UMAT_HAL_ACCESS_` use. The host has waited for conflicting work. Mappings for reading may nest, and device
    /// work may read the buffer meanwhile.
    pub buffer_map: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            buffer: *mut umat_hal_buffer,
            access: u32,
            address: *mut *mut u8,
        ) -> umat_hal_status,
    >,
    /// Ends one mapping, and makes what the host wrote visible to later commands. Null if that takes nothing.
    pub buffer_unmap: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            buffer: *mut umat_hal_buffer,
            address: *mut u8,
        ) -> umat_hal_status,
    >,

    /// Creates a stream. The host keeps and reuses its streams.
    pub stream_create: Option<
        unsafe extern "C" fn(device: *mut umat_hal_device, stream: *mut *mut umat_hal_stream) -> umat_hal_status,
    >,
    /// Destroys a stream that was imported, or that has no pending work.
    pub stream_destroy: Option<unsafe extern "C" fn(device: *mut umat_hal_device, stream: *mut umat_hal_stream)>,
    /// Starts the stream's queued commands, without waiting for them. The host calls it after each batch of commands,
    /// and before it uses an event. If it fails, the device is lost. Null if commands start by themselves.
    pub stream_flush:
        Option<unsafe extern "C" fn(device: *mut umat_hal_device, stream: *mut umat_hal_stream) -> umat_hal_status>,
    /// Queues a copy.
    pub stream_copy: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            stream: *mut umat_hal_stream,
            copy: *const umat_hal_copy,
        ) -> umat_hal_status,
    >,
    /// Makes the stream's later commands wait for a flushed event of the same device, and see what was written before
    /// it. The calling thread does not wait, and may destroy the event at once.
    pub stream_wait: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            stream: *mut umat_hal_stream,
            event: *mut umat_hal_event,
        ) -> umat_hal_status,
    >,

    /// Creates an event that completes when all that the stream holds so far has finished and is visible to the host.
    /// `flags` is 0 or `UMAT_HAL_EVENT_TIMED`.
    pub event_record: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            stream: *mut umat_hal_stream,
            flags: u32,
            event: *mut *mut umat_hal_event,
        ) -> umat_hal_status,
    >,
    /// Destroys an event, complete or not.
    pub event_destroy: Option<unsafe extern "C" fn(device: *mut umat_hal_device, event: *mut umat_hal_event)>,
    /// Sets `complete` to 0 or 1 without waiting. It fails if work before the event failed, and the device is then lost.
    pub event_query: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            event: *mut umat_hal_event,
            complete: *mut u32,
        ) -> umat_hal_status,
    >,
    /// Waits until the event is complete. It fails if work before the event failed, and the device is then lost.
    pub event_wait:
        Option<unsafe extern "C" fn(device: *mut umat_hal_device, event: *mut umat_hal_event) -> umat_hal_status>,
    /// Gives the device's time from one complete, timed event to another.
    pub event_elapsed: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            start: *mut umat_hal_event,
            end: *mut umat_hal_event,
            nanoseconds: *mut i64,
        ) -> umat_hal_status,
    >,

    /// Accepts or refuses a call, and reports the scratch memory that it needs. The host keeps the plan, which may be
    /// null, for all calls with the same attributes, types, shapes and strides whose offsets are equal modulo
    /// `base_alignment` and 16. Only those remainders of the offsets mean anything here.
    pub operator_prepare: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            call: *const umat_hal_call,
            plan: *mut *mut umat_hal_plan,
            scratch_bytes: *mut u64,
        ) -> umat_hal_status,
    >,
    /// Queues a prepared call. Several streams may use one plan at once.
    pub operator_enqueue: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            stream: *mut umat_hal_stream,
            plan: *mut umat_hal_plan,
            call: *const umat_hal_call,
        ) -> umat_hal_status,
    >,
    /// Destroys a plan that is not null.
    pub plan_destroy: Option<unsafe extern "C" fn(device: *mut umat_hal_device, plan: *mut umat_hal_plan)>,

    /// Compiles or loads a kernel. The text of a failure is the compiler's log.
    pub kernel_create: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            source: *const umat_hal_kernel_source,
            kernel: *mut *mut umat_hal_kernel,
        ) -> umat_hal_status,
    >,
    /// Destroys a kernel.
    pub kernel_destroy: Option<unsafe extern "C" fn(device: *mut umat_hal_device, kernel: *mut umat_hal_kernel)>,
    /// Hands `receive` the bytes from which `kernel_create` can load the kernel quickly in another process, once,
    /// before it returns.
    #[cfg_attr(feature = "layout-check", sabi(unsafe_opaque_field))]
    pub kernel_binary: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            kernel: *mut umat_hal_kernel,
            receive: umat_hal_receive,
            context: *mut c_void,
        ) -> umat_hal_status,
    >,
    /// Queues a kernel. Several streams may launch one kernel at once.
    #[cfg_attr(feature = "layout-check", sabi(last_prefix_field))]
    pub kernel_launch: Option<
        unsafe extern "C" fn(
            device: *mut umat_hal_device,
            stream: *mut umat_hal_stream,
            kernel: *mut umat_hal_kernel,
            launch: *const umat_hal_launch,
        ) -> umat_hal_status,
    >,
}

/// Takes a copy of some bytes.
pub type umat_hal_receive = Option<unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, count: u64)>;

/// The function that a plugin exports as `umat_hal_plugin_entry`. It keeps `host`, picks an ABI version no newer than
/// the host's, and gives its table. It touches no driver, and may be called more than once.
pub type umat_hal_entry =
    unsafe extern "C" fn(host: *const umat_hal_host, plugin: *mut *const umat_hal_plugin) -> umat_hal_status;

// SAFETY: the table's pointers name constant text, and its functions may be called from any thread.
unsafe impl Sync for umat_hal_plugin {}
// SAFETY: as for `Sync`.
unsafe impl Send for umat_hal_plugin {}
