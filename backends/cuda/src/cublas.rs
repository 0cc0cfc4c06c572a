//! cuBLAS, opened when a matrix product first asks for it. Its few entries are declared here, so no SDK is needed.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use cudarc::driver::sys::{CUdeviceptr, CUstream};
use libloading::Library;
use umat_hal_api::{Error, Result};

/// The newest first. One that is too new for the driver fails to start, and gives place to the next.
const FILES: [&str; 3] = if cfg!(windows) {
    ["cublas64_13.dll", "cublas64_12.dll", "cublas64_11.dll"]
} else {
    ["libcublas.so.13", "libcublas.so.12", "libcublas.so.11"]
};

type Handle = *mut c_void;
type Status = c_int;

/// `cublas?gemmStridedBatched`.
#[rustfmt::skip]
type Multiply = unsafe extern "C" fn(
    handle: Handle, transpose_a: c_int, transpose_b: c_int, m: c_int, n: c_int, k: c_int,
    alpha: *const c_void, a: CUdeviceptr, leading_a: c_int, stride_a: i64,
    b: CUdeviceptr, leading_b: c_int, stride_b: i64,
    beta: *const c_void, c: CUdeviceptr, leading_c: c_int, stride_c: i64,
    count: c_int,
) -> Status;

/// `cublas?geam`.
#[rustfmt::skip]
type Add = unsafe extern "C" fn(
    handle: Handle, transpose_a: c_int, transpose_b: c_int, m: c_int, n: c_int,
    alpha: *const c_void, a: CUdeviceptr, leading_a: c_int,
    beta: *const c_void, b: CUdeviceptr, leading_b: c_int,
    c: CUdeviceptr, leading_c: c_int,
) -> Status;

/// The entries for one type of element, to which their factors point on the host.
#[derive(Clone, Copy)]
pub(crate) struct Routines {
    pub multiply: Multiply,
    pub add: Add,
}

struct Entries {
    create: unsafe extern "C" fn(*mut Handle) -> Status,
    set_stream: unsafe extern "C" fn(Handle, CUstream) -> Status,
    set_workspace: unsafe extern "C" fn(Handle, CUdeviceptr, usize) -> Status,
    /// For f32 and for f64.
    routines: [Routines; 2],
    _library: Library,
}

/// Statics are never dropped, so a library stays loaded.
static LIBRARIES: [LazyLock<Option<Entries>>; 3] =
    [LazyLock::new(|| open(FILES[0])), LazyLock::new(|| open(FILES[1])), LazyLock::new(|| open(FILES[2]))];

fn open(file: &str) -> Option<Entries> {
    // SAFETY: loading cuBLAS runs only its own start-up code, and each entry has the type of its declaration.
    unsafe {
        let library = Library::new(file).ok()?;
        let routines = |multiply: &[u8], add: &[u8]| {
            Some(Routines { multiply: *library.get(multiply).ok()?, add: *library.get(add).ok()? })
        };
        Some(Entries {
            create: *library.get(b"cublasCreate_v2").ok()?,
            set_stream: *library.get(b"cublasSetStream_v2").ok()?,
            set_workspace: *library.get(b"cublasSetWorkspace_v2").ok()?,
            routines: [
                routines(b"cublasSgemmStridedBatched", b"cublasSgeam")?,
                routines(b"cublasDgemmStridedBatched", b"cublasDgeam")?,
            ],
            _library: library,
        })
    }
}

/// A device's handle. Like its context, it lasts as long as the process.
#[derive(Default)]
pub(crate) struct Cublas(OnceLock<Option<Started>>);

pub(crate) struct Started {
    entries: &'static Entries,
    handle: Mutex<Handle>,
}

// SAFETY: any thread may use a handle while its context is current.
unsafe impl Send for Started {}
// SAFETY: the lock keeps the handle's stream and workspace from changing under a call.
unsafe impl Sync for Started {}

impl Cublas {
    /// The device's context is current.
    pub fn start(&self) -> Result<&Started> {
        let start = |entries: &'static Entries| {
            let mut handle = ptr::null_mut();
            // SAFETY: the call writes the handle.
            (unsafe { (entries.create)(&mut handle) } == 0).then(|| Started { entries, handle: Mutex::new(handle) })
        };
        let started = self.0.get_or_init(|| LIBRARIES.iter().find_map(|library| start(library.as_ref()?)));
        started.as_ref().ok_or_else(|| Error::unsupported("cuBLAS is not installed, or did not start"))
    }
}

impl Started {
    /// Lets `queue` call the routines of one type on a stream, with a workspace at a multiple of 256 bytes.
    ///
    /// # Safety
    /// The stream and the workspace are this device's, and last until the work is done.
    pub unsafe fn on_stream(
        &self,
        stream: CUstream,
        (workspace, bytes): (CUdeviceptr, usize),
        is_double: bool,
        queue: impl FnOnce(Handle, Routines) -> Result<()>,
    ) -> Result<()> {
        let handle = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller's promise. Setting the stream forgets the workspace, so that comes second.
        unsafe {
            check((self.entries.set_stream)(*handle, stream))?;
            check((self.entries.set_workspace)(*handle, workspace, bytes))?;
        }
        queue(*handle, self.entries.routines[usize::from(is_double)])
    }
}

pub(crate) fn check(status: Status) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::failed(format!("cuBLAS failed with status {status}"))) }
}
