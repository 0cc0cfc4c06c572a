//! What the runtime itself costs: one small call, and moving a frame between the host and a device.

mod bare;

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use umat::{Arithmetic, DType, Device};
use umat_benches::{SETS, median};

const SMALL: [usize; 3] = [64, 64, 3];
const FRAME: [usize; 3] = [2160, 3840, 3];
const CALLS: usize = 2000;

/// Times small calls and transfers by the host's clock.
#[derive(Parser)]
struct Options {
    /// Such as cuda, opencl:1 or cpu
    #[arg(required = true)]
    devices: Vec<Device>,
}

fn main() -> Result<()> {
    let _strict = umat::strict(true);
    for device in Options::parse().devices {
        println!("{device}: {}, {}", device.product(), device.driver());
        small_calls(&device)?;
        transfers(&device)?;
    }
    Ok(())
}

fn print(name: &str, time: Duration) {
    println!("{name:<36}{:>10.2} µs", time.as_secs_f64() * 1e6);
}

/// The time of one of many calls in a row, the wait for the last included.
fn each_of_many(mut call: impl FnMut() -> Result<()>, finish: impl Fn() -> Result<()>) -> Result<Duration> {
    let all = median(|| {
        let start = Instant::now();
        (0..CALLS).try_for_each(|_| call())?;
        finish().map(|()| start.elapsed())
    });
    Ok(all? / CALLS as u32)
}

fn small_calls(device: &Device) -> Result<()> {
    if device.backend() == "cuda" {
        let bare = bare::Add::new(device.index(), SMALL.iter().product())?;
        print("bare launch", each_of_many(|| bare.launch(), || bare.finish())?);
    }
    let image = |value: u8| device.allocator().filled(&[value], SMALL);
    let (first, second, sum) = (image(1)?, image(2)?, image(0)?);
    let finish = || Ok(device.synchronize()?);
    let add_into = || Ok(umat::add_into(&first, &second, &sum, Arithmetic::new())?);
    let add = || Ok(umat::add(&first, &second, Arithmetic::new()).map(drop)?);
    add()?;
    add_into()?;
    anyhow::ensure!(sum.to_vec::<u8>()?.iter().all(|&value| value == 3), "the sum is wrong");

    let before = device.stats();
    print("add, 64x64, into a destination", each_of_many(add_into, finish)?);
    print("add, 64x64, with a new result", each_of_many(add, finish)?);
    let after = device.stats();
    println!(
        "{} driver allocations in {} calls",
        after.allocations - before.allocations,
        after.launches - before.launches
    );
    Ok(())
}

fn transfers(device: &Device) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut ordinary = vec![vec![0u8; FRAME.iter().product()]; SETS];
    ordinary.iter_mut().for_each(|frame| rng.fill(frame));
    let (frame, pinned) = (device.allocator().zeros(DType::U8, FRAME)?, device.allocator().pinned(DType::U8, FRAME)?);
    frame.upload_into(&ordinary[0], None)?;
    anyhow::ensure!(frame.to_vec::<u8>()? == ordinary[0], "the frame came back changed");

    let time = |name: &str, transfer: &mut dyn FnMut(usize) -> umat::Result<()>| {
        let mut sets = (0..SETS).cycle();
        let time = median(|| {
            let start = Instant::now();
            transfer(sets.next().unwrap_or(0))?;
            device.synchronize().map(|()| start.elapsed())
        });
        time.map(|time| print(name, time))
    };
    time("4K upload from ordinary memory", &mut |set| frame.upload_into(&ordinary[set], None))?;
    time("4K download to ordinary memory", &mut |set| frame.download_into(&mut ordinary[set], None))?;
    time("4K upload from pinned memory", &mut |_| pinned.copy_to(&frame))?;
    time("4K download to pinned memory", &mut |_| frame.copy_to(&pinned))?;
    Ok(())
}
