use std::fmt;

use crate::abi;

/// A result whose error is umat's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in the terms that decide what a caller can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The device cannot do this. Nothing was queued, and another device may be able to.
    Unsupported,
    /// Memory ran out. Nothing was queued, and the device is still usable.
    OutOfMemory,
    /// An argument is wrong, on any device.
    InvalidArgument,
    /// The device, its driver or its plugin is missing, or cannot be used from this process.
    Unavailable,
    /// Queued work failed. The device and everything on it is lost until the process ends.
    DeviceLost,
    /// Any other failure of a driver or a plugin.
    Failed,
}

/// An error, with a message that names its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

impl Error {
    /// An error of any kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into().into() }
    }

    /// An [`ErrorKind::Unsupported`] error.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// An [`ErrorKind::InvalidArgument`] error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// An [`ErrorKind::Failed`] error.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The text that `Display` prints.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The same error, prefixed with where it happened.
    #[must_use]
    pub fn context(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

abi::coded!(ErrorKind: abi::umat_hal_status, Failed {
    Unsupported = UMAT_HAL_UNSUPPORTED,
    OutOfMemory = UMAT_HAL_OUT_OF_MEMORY,
    InvalidArgument = UMAT_HAL_INVALID_ARGUMENT,
    Unavailable = UMAT_HAL_UNAVAILABLE,
    DeviceLost = UMAT_HAL_DEVICE_LOST,
    Failed = UMAT_HAL_FAILED,
});
