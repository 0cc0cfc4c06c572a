//! The table of functions, the description of the device, and structs of other lengths.

use std::mem::offset_of;

use umat_hal_api::abi::{self, SizedStruct, umat_hal_copy, umat_hal_device_info, umat_hal_plugin};
use umat_hal_api::{KernelFormat, Result};

use super::bench::{Bench, compare, pattern};
use super::{Check, require};

pub(super) const CHECKS: &[Check] = &[
    Check::new("table", "the table has the entries that the device's claims call for", table),
    Check::new("description", "the description is complete, and the same each time", description),
    Check::new(
        "other_descriptions",
        "device_describe fills no more of a struct than both sides know",
        other_descriptions,
    ),
    Check::new("longer_argument", "a later host's longer struct is accepted", longer_argument),
    Check::new("extensions", "an unknown extension, or version of one, is null", extensions)
        .only_if(|bench| bench.table().extension.is_some()),
];

fn table(bench: &Bench) -> Result<()> {
    let table = bench.table();
    let size = table.size as usize;
    require!(size.is_multiple_of(align_of::<umat_hal_plugin>()), "its size, {size}, ends inside an entry");
    // SAFETY: the version is a C string, or null.
    require!(!unsafe { abi::text_at(table.version) }.is_empty(), "it has no version");
    let compiles = bench.info.kernel_format != KernelFormat::None;
    macro_rules! needed {
        ($is_needed:expr, $by:literal: $($entry:ident),*) => {$(
            require!(!$is_needed || table.$entry.is_some(), "{} is null, and {} needs it", stringify!($entry), $by);
        )*};
    }
    needed!(true, "every device": buffer_allocate, buffer_free, buffer_map, stream_create, stream_copy);
    needed!(bench.has_events(), "a device that is not synchronous": event_destroy);
    needed!(compiles, "a device with a kernel_format": kernel_create, kernel_destroy, kernel_launch);
    needed!(table.operator_prepare.is_some(), "a device with operator_prepare": operator_enqueue);
    Ok(())
}

/// Room for a struct that is longer than ours.
#[repr(C)]
struct Longer<T>(T, [u8; 64]);

/// What `device_describe` makes of a struct of `size` bytes, and of the bytes after it.
fn described(bench: &Bench, size: usize) -> Result<(umat_hal_device_info, Vec<u8>)> {
    const POISON: u8 = 0xa5;
    let mut room = Longer(umat_hal_device_info { size: size as u32, ..SizedStruct::empty() }, [0; 64]);
    let (start, whole) = ((&raw mut room).cast::<u8>(), size_of_val(&room));
    // SAFETY: the struct has no padding, any bytes are valid in it, and there is room for `size` of them.
    let (status, bytes) = unsafe {
        start.add(size).write_bytes(POISON, whole - size);
        let status = bench.table().device_describe.map(|entry| entry(bench.device.index() as u32, start.cast()));
        (status, abi::slice_at(start, whole as u64).to_vec())
    };
    require!(status == Some(abi::UMAT_HAL_OK), "device_describe refused a struct of {size} bytes");
    require!(room.0.size as usize == size, "device_describe changed the size from {size} to {}", room.0.size);
    require!(bytes[size..].iter().all(|&byte| byte == POISON), "device_describe wrote past a struct of {size} bytes");
    Ok((room.0, bytes))
}

fn description(bench: &Bench) -> Result<()> {
    let size = size_of::<umat_hal_device_info>();
    let ((info, first), (_, second)) = (described(bench, size)?, described(bench, size)?);
    compare("the second description", &second, &first)?;
    require!(info.name[0] != 0, "the name is empty");
    require!(info.name.contains(&0) && info.driver.contains(&0), "the name or the driver has no zero byte at its end");
    require!(info.reserved == 0, "reserved is not 0");
    if info.kernel_format != abi::UMAT_HAL_KERNEL_NONE {
        require!(bench.info.kernel_format != KernelFormat::None, "kernel_format {} is unknown", info.kernel_format);
        let limits = [
            ("kernel_version", info.kernel_version),
            ("max_workgroup_size", info.max_workgroup_size),
            ("max_grid", info.max_grid.into_iter().min().unwrap_or(0)),
            ("max_buffers", info.max_buffers),
        ];
        for (name, value) in limits {
            require!(value > 0, "{name} is 0, though the device compiles kernels");
        }
    }
    Ok(())
}

fn other_descriptions(bench: &Bench) -> Result<()> {
    let (shorter, ours) = (offset_of!(umat_hal_device_info, features), size_of::<umat_hal_device_info>());
    let whole = described(bench, ours)?.1;
    compare("a shorter description", &described(bench, shorter)?.1[4..shorter], &whole[4..])?;
    compare("a longer description", &described(bench, ours + 32)?.1[4..ours], &whole[4..])
}

fn longer_argument(bench: &Bench) -> Result<()> {
    let (mut stream, data) = (bench.stream()?, pattern(100, 1));
    let (from, to) = (stream.upload(&data)?, stream.upload(&[0; 100])?);
    let copy = stream.describe_copy((&from, (0, 100)), (&to, (0, 100)), [1, 100]);
    let longer = Longer(umat_hal_copy { size: size_of::<Longer<umat_hal_copy>>() as u32, ..copy }, [0; 64]);
    // SAFETY: the copy is valid, and as long as it says.
    unsafe { stream.queue.copy(&longer.0) }?;
    compare("the copy", &stream.download(&to)?, &data)
}

fn extensions(bench: &Bench) -> Result<()> {
    for (name, version) in [(c"org.umat.unknown", 1), (c"", 1), (abi::UMAT_HAL_EXTENSION_INTEROP, u32::MAX)] {
        // SAFETY: the name is a C string.
        let found = bench.table().extension.map(|find| unsafe { find(name.as_ptr(), version) });
        require!(found.is_none_or(|table| table.is_null()), "it gave a table for {name:?} at version {version}");
    }
    Ok(())
}
