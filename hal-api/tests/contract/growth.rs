//! The other side of the ABI may have been built against a shorter or a longer struct.

use std::mem::offset_of;

use umat_hal_api::abi::{SizedStruct, UMAT_HAL_OK, umat_hal_device_info, umat_hal_plugin};
use umat_hal_api::{DeviceInfo, DeviceKind};

use crate::host;

const POISON: u8 = 0xa5;

/// Memory in which another build keeps a struct of `size` bytes, followed by other things.
#[repr(align(8))]
struct Theirs([u8; 1024]);

impl Theirs {
    fn new(size: usize) -> Self {
        let mut bytes = [POISON; 1024];
        bytes[..size].fill(0);
        bytes[..4].copy_from_slice(&(size as u32).to_ne_bytes());
        Self(bytes)
    }

    fn pointer<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

/// A table as it reads once it has passed through a struct of `size` bytes.
fn table_through(size: usize) -> umat_hal_plugin {
    let mut theirs = Theirs::new(size);
    // SAFETY: there is room for `size` bytes.
    unsafe {
        host::load().write(theirs.pointer());
        umat_hal_plugin::read(theirs.pointer())
    }
}

#[test]
fn entries_that_a_shorter_table_lacks_are_null() {
    let size = offset_of!(umat_hal_plugin, kernel_create);
    let table = table_through(size);
    assert_eq!(table.size as usize, size);
    assert!(table.device_count.is_some() && table.plan_destroy.is_some());
    assert!(table.kernel_create.is_none() && table.kernel_launch.is_none());
}

#[test]
fn a_longer_table_is_read_as_far_as_it_is_known() {
    let size = size_of::<umat_hal_plugin>() + 64;
    let table = table_through(size);
    assert_eq!(table.size as usize, size);
    assert!(table.device_count.is_some() && table.kernel_launch.is_some());
}

#[test]
fn a_plugin_fills_only_what_both_sides_know() {
    let (older, current) = (offset_of!(umat_hal_device_info, max_allocation_bytes), size_of::<umat_hal_device_info>());
    for (size, max_allocation_bytes) in [(older, u64::MAX), (current, 4096), (current + 40, 4096)] {
        let mut theirs = Theirs::new(size);
        // SAFETY: there is room for `size` bytes.
        let raw = unsafe {
            assert_eq!(host::load().device_describe.unwrap()(0, theirs.pointer()), UMAT_HAL_OK);
            umat_hal_device_info::read(theirs.pointer())
        };
        let info = DeviceInfo::from_abi(&raw);
        assert_eq!((raw.size as usize, info.name.as_str(), info.kind), (size, "Toy", DeviceKind::Accelerator));
        assert_eq!(info.max_allocation_bytes, max_allocation_bytes);
        assert!(theirs.0[current.min(size)..size].iter().all(|&byte| byte == 0));
        assert!(theirs.0[size..].iter().all(|&byte| byte == POISON));
    }
}
