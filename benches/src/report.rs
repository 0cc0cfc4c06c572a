//! The command line and the table of a benchmark.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use umat::Device;

use crate::timing;
use crate::workload::{Outcome, Workload};

/// Checks each workload against the CPU backend, and times it.
#[derive(Parser)]
struct Options {
    /// Such as cuda, opencl:1 or cpu [default: the best accelerator]
    devices: Vec<String>,
    /// Runs the workload of this name alone; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
}

/// Prints a table for each device on the command line. A failure does not stop the rest.
pub fn main(workloads: &[Workload]) -> ExitCode {
    let Options { devices, only } = Options::parse();
    let names: Vec<_> = workloads.iter().map(|workload| workload.name).collect();
    if let Some(unknown) = only.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no workload {unknown:?}; there are {names:?}");
        return ExitCode::FAILURE;
    }
    let chosen = |workload: &&Workload| only.is_empty() || only.iter().any(|name| name == workload.name);
    let workloads: Vec<_> = workloads.iter().filter(chosen).collect();
    let named = devices.iter().map(|name| name.parse());
    let mut passed = true;
    for device in named.chain(devices.is_empty().then(Device::default_accelerator)) {
        passed &= table(device, &workloads).inspect_err(|error| eprintln!("{error:#}")).unwrap_or(false);
    }
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Whether every workload passed.
fn table(device: umat::Result<Device>, workloads: &[&Workload]) -> Result<bool> {
    let device = device?;
    println!("{device}: {}, {}", device.product(), device.driver());
    let bandwidth = timing::bandwidth(&device)?;
    println!("{:<24}{:>10}{:>11}{:>10}{:>15}", "", "wall µs", "events µs", "floor µs", "first call ms");
    let mut passed = true;
    for workload in workloads {
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        match workload.run(&device) {
            Ok(Outcome { first, timing, bytes }) => println!(
                "{:<24}{:>10.1}{:>11.1}{:>10.1}{:>15}",
                workload.name,
                micros(timing.wall),
                micros(timing.events),
                bytes as f64 / bandwidth * 1e6,
                first.as_millis()
            ),
            Err(error) => {
                println!("{:<24}failed: {error:#}", workload.name);
                passed = false;
            }
        }
    }
    Ok(passed)
}
