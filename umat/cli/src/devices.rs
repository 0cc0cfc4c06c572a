//! `umat devices`.

use anyhow::Result;
use serde_json::json;
use umat::Device;

use crate::console::{complain, say, table};

/// Prints the devices, and the backends and plugin files that give none.
pub fn list(as_json: bool) -> Result<()> {
    // The list is what helps someone whose UMAT_DEVICE names no device, so that must not stop it.
    let default = Device::default_accelerator().inspect_err(|error| complain(error.message())).ok();
    let is_default = |device: &Device| default.as_ref() == Some(device);
    if as_json { print_json(is_default) } else { print_tables(is_default) }
}

fn print_tables(is_default: impl Fn(&Device) -> bool) -> Result<()> {
    let mut rows = vec![["DEVICE", "KIND", "MEMORY", "PRODUCT", "DRIVER"].map(String::from)];
    rows.extend(Device::all().iter().map(|device| {
        let name = format!("{}{}", device.name(), if is_default(device) { " (default)" } else { "" });
        let memory = device.memory_bytes().map(|bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)));
        let memory = memory.unwrap_or("unknown".into());
        [name, device.kind().to_string(), memory, device.product().into(), device.driver().into()]
    }));
    say(&table("", &rows))?;

    let row = |backend: umat::Unavailable| {
        let file = backend.path.map(|path| format!(" ({})", path.display())).unwrap_or_default();
        [backend.name, backend.reason + &file]
    };
    let rows: Vec<_> = Device::unavailable().into_iter().map(row).collect();
    if rows.is_empty() { Ok(()) } else { say(&format!("\nUnavailable:\n{}", table("  ", &rows))) }
}

fn print_json(is_default: impl Fn(&Device) -> bool) -> Result<()> {
    let devices = Device::all().into_iter().map(|device| {
        json!({
            "name": device.name(),
            "default": is_default(&device),
            "kind": device.kind().to_string().to_lowercase().replace(' ', "_"),
            "memory_bytes": device.memory_bytes(),
            "product": device.product(),
            "driver": device.driver(),
        })
    });
    let unavailable = Device::unavailable().into_iter().map(|backend| {
        let path = backend.path.map(|path| path.display().to_string());
        json!({ "name": backend.name, "path": path, "reason": backend.reason })
    });
    say(&format!("{:#}", json!({ "devices": Vec::from_iter(devices), "unavailable": Vec::from_iter(unavailable) })))
}
