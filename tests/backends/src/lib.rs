//! The least host that can call a backend. It checks nothing: each test keeps the ABI's promises itself.

#![allow(missing_docs)]

mod device;

use std::cell::RefCell;
use std::ffi::c_char;
use std::ptr;
use std::sync::LazyLock;

pub use device::{Buffer, Device, Event, Kernel, Object, Stream};
use umat_hal_api::abi::*;
use umat_hal_api::{DeviceInfo, DeviceKind, Error, ErrorKind, Result};

const BACKENDS: [(&str, umat_hal_entry); 3] =
    [("cuda", umat_cuda::ENTRY), ("opencl", umat_opencl::ENTRY), ("vulkan", umat_vulkan::ENTRY)];

thread_local!(static ERROR: RefCell<String> = const { RefCell::new(String::new()) });

/// Calls an entry, and gives its status and text as a result.
macro_rules! call {
    ($entry:expr, $($argument:expr),*) => {{
        let entry = $entry.expect("these backends have every entry");
        // SAFETY: the handles are live, and the tests keep the ABI's other promises.
        $crate::outcome(unsafe { entry($($argument),*) })
    }};
}
use call;

fn outcome(status: umat_hal_status) -> Result<()> {
    if status == UMAT_HAL_OK { Ok(()) } else { Err(Error::new(ErrorKind::from_abi(status), ERROR.take())) }
}

/// A backend's table, and what it says of its devices.
pub fn start(name: &str) -> Result<(&'static umat_hal_plugin, Vec<DeviceInfo>)> {
    unsafe extern "C" fn set_error(text: *const c_char) {
        // SAFETY: the plugin passes a C string.
        ERROR.set(unsafe { text_at(text) }.into_owned());
    }
    static HOST: LazyLock<umat_hal_host> = LazyLock::new(|| umat_hal_host {
        abi_version: UMAT_HAL_ABI_VERSION,
        set_error: Some(set_error),
        ..SizedStruct::empty()
    });
    let (mut table, mut count) = (ptr::null(), 0);
    call!(BACKENDS.iter().find(|backend| backend.0 == name).map(|backend| backend.1), &*HOST, &mut table)?;
    // SAFETY: the table lives as long as the process.
    let table = unsafe { &*table };
    call!(table.device_count, &mut count)?;
    let describe = |index| {
        let mut info = umat_hal_device_info::empty();
        call!(table.device_describe, index, &mut info).map(|()| DeviceInfo::from_abi(&info))
    };
    Ok((table, (0..count).map(describe).collect::<Result<_>>()?))
}

/// The devices that `UMAT_TEST_DEVICES` names among these backends'. A bare name means the first real one, if any.
pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let names = std::env::var("UMAT_TEST_DEVICES").unwrap_or("opencl,vulkan".into());
        let open = |name: &str| {
            let (backend, index) = name.split_once(':').map_or((name, None), |(name, index)| (name, Some(index)));
            let backend = BACKENDS.iter().find(|known| known.0 == backend)?.0;
            let (table, infos) = start(backend).expect(name);
            let best = infos.iter().position(|info| info.kind != DeviceKind::Software).unwrap_or(0);
            let index = index.map_or(best, |index| index.parse().expect(name));
            Some(Device::open(backend, table, index as u32, infos[index].clone()).expect(name))
        };
        names.split(',').filter_map(open).collect()
    });
    &DEVICES
}
