//! umat's Vulkan backend: memory, streams and SPIR-V kernels on any Vulkan 1.1 device with timeline semaphores.
//!
//! The loader is opened at run time, so this builds with no SDK and links to no GPU library.

mod backend;
mod batch;
mod capabilities;
mod device;
mod error;
mod event;
mod hazard;
mod info;
mod interop;
mod kernel;
mod memory;
mod queue;
mod stream;
mod submitter;

use umat_hal_api::abi::umat_hal_entry;

/// The backend's entry point, for linking it into a program.
pub const ENTRY: umat_hal_entry = umat_hal_api::sdk::entry::<backend::Vulkan>;
