//! Memory stays bounded, and running out of it is survivable.

use std::thread;

use umat::{DType, Device, ErrorKind};
use umat_runtime_tests::{Entry, Late, Model, cpu, on_every_device, real_devices};

use crate::calls::*;
use crate::child::{alone, resident_bytes};

#[test]
fn a_steady_loop_asks_the_driver_for_nothing() {
    alone(|| {
        on_every_device(|device| {
            let frame = |seed| bytes(&call(BLUR, &[&incremented(&noise_on(device, seed, &[32, 32, 3]))]).unwrap());
            (0..5).for_each(|seed| drop(frame(seed)));
            let before = umat::stats();
            (0..30).for_each(|seed| drop(frame(seed)));
            let after = umat::stats();
            assert_eq!((after.allocations, after.compiles), (before.allocations, before.compiles));
            assert!(after.launches >= before.launches + 60);
        });
    });
}

#[test]
fn a_download_takes_the_staging_memory_of_an_upload_that_is_still_queued() {
    let late = Late::new(Model::Discrete);
    let image = noise_on(late.device(), 1, &[32, 32, 3]);
    let allocated = late.live(Entry::Allocate);
    assert_eq!(bytes(&image), bytes(&noise_on(cpu(), 1, &[32, 32, 3])));
    assert_eq!(late.live(Entry::Allocate), allocated);
}

#[test]
fn stats_follow_the_memory() {
    let late = Late::new(Model::Shared);
    let (device, memory) =
        (late.device(), || (late.device().stats().bytes_in_use, late.device().stats().bytes_reserved));
    let image = device.allocator().zeros(DType::U8, [1000, 1000]).unwrap();
    let view = image.roi(0, 0, 1, 1).unwrap();
    drop(image);
    assert_eq!(memory(), (1 << 20, 1 << 20));
    drop(view);
    assert_eq!(memory(), (0, 1 << 20));
    device.allocator().trim().unwrap();
    assert_eq!((memory(), late.live(Entry::Allocate)), ((0, 0), 0));
}

#[test]
fn the_pool_keeps_no_more_than_its_limit_and_frees_nothing_in_use() {
    let late = Late::new(Model::Shared);
    let (device, allocator) = (late.device(), late.device().allocator());
    assert_eq!(allocator.pool_limit(), device.memory_bytes().unwrap() / 4);
    allocator.set_pool_limit(4096);
    // Each call's source and scratch memory are dropped while it is pending, and no two are of one size.
    let results: Vec<_> =
        (1..30).map(|rows| incremented(&allocator.filled(&[rows as u8], [rows, 100]).unwrap())).collect();
    (2..).zip(results).for_each(|(value, result)| assert_eq!(bytes(&result), vec![value; result.len()]));
    device.synchronize().unwrap();
    assert!(device.stats().bytes_reserved <= 4096, "{:?}", device.stats());
}

#[test]
fn running_out_frees_the_pool_and_then_gives_the_sizes() {
    let late = Late::new(Model::Shared);
    let allocator = late.device().allocator();
    late.limit_memory(1 << 20);
    let pending = incremented(&allocator.filled(&[1u8], [256, 1024]).unwrap());
    let large = allocator.zeros(DType::U8, [640, 1024]).unwrap();

    let attempts = late.calls(Entry::Allocate);
    let sizes = ["late:", "out of memory for 524288 bytes", "917504 of 1073741824 in use"];
    assert_error(allocator.zeros(DType::U8, [512, 1024]), ErrorKind::OutOfMemory, &sizes);
    assert_eq!(late.calls(Entry::Allocate), attempts + 2);
    drop(large);
    assert!(bytes(&incremented(&pending)).iter().all(|&byte| byte == 3));
}

#[test]
fn an_absurd_size_is_refused_and_the_device_stays_usable() {
    on_every_device(|device| {
        let refused = device.allocator().zeros(DType::F64, [1 << 25, 1 << 25]);
        assert_error(refused, ErrorKind::OutOfMemory, &[device.name(), "9007199254740992 bytes"]);
        assert_eq!(bytes(&incremented(&flat(device, 1))), [2; 64]);
    });
}

/// Waits now and then, as a driver keeps memory for the most work that it has ever been behind by.
fn in_bursts(device: Device, count: usize, mut work: impl FnMut()) {
    for _ in 0..count / 50 {
        (0..50).for_each(|_| work());
        device.synchronize().unwrap();
    }
}

#[test]
fn short_threads_leave_nothing_behind() {
    alone(|| {
        let late = Late::new(Model::Discrete);
        for device in [late.device(), cpu()].into_iter().chain(real_devices()) {
            let source = flat(device, 1);
            let threads = |count| {
                in_bursts(device, count, || {
                    thread::scope(|scope| scope.spawn(|| drop(incremented(&source))).join().unwrap())
                });
                (resident_bytes(), device.stats().bytes_reserved)
            };
            let (before, after) = (threads(1000), threads(2000));
            assert!(after.0 < before.0 + (4 << 20) && after.1 == before.1, "{device}: {before:?} became {after:?}");
        }
        assert_eq!(late.live(Entry::CreateStream), 2);
    });
}

#[test]
fn random_crops_take_bounded_memory_and_no_new_kernels() {
    alone(|| {
        for device in [cpu()].into_iter().chain(real_devices()) {
            let frame = noise_on(device, 1, &[1080, 1920]);
            let mut rng = fastrand::Rng::with_seed(1);
            let mut crops = |count| {
                in_bursts(device, count, || {
                    let (width, height) = (rng.usize(40..200), rng.usize(40..200));
                    let crop = frame.roi(rng.usize(..1920 - width), rng.usize(..1080 - height), width, height).unwrap();
                    call("resize size=16x16", &[&crop]).unwrap();
                    incremented(&crop);
                });
                (resident_bytes(), device.stats())
            };
            let (before, after) = (crops(2000), crops(8000));
            assert_eq!(after.1.compiles + after.1.cache_hits, before.1.compiles + before.1.cache_hits, "{device}");
            assert!(
                after.1.bytes_reserved < before.1.bytes_reserved + (1 << 20),
                "{device}: {before:?} became {after:?}"
            );
            assert!(after.0 < before.0 + (16 << 20), "{device}: {before:?} became {after:?}");
        }
    });
}

#[test]
fn evicted_plans_outlive_their_work() {
    let late = Late::new(Model::Shared);
    let source = flat(late.device(), 0);
    for index in 0..2000 {
        call(&format!("convert_to beta={index}"), &[&source]).unwrap();
    }
    assert!(late.live(Entry::Prepare) <= 512 + 257, "{} plans", late.live(Entry::Prepare));
}

#[test]
fn the_cpus_temporaries_are_freed_by_calls_on_another_device() {
    alone(|| {
        let (late, _lenient) = (Late::new(Model::FixedFunction), umat::strict(false));
        cpu().allocator().set_pool_limit(0);
        let image = flat(late.device(), 1);
        for _ in 0..10 {
            call("median_blur ksize=3", &[&image]).unwrap();
            assert_eq!(umat::last_route(), Some(umat::Route::Fallback));
        }
        assert_eq!(cpu().stats().bytes_reserved, 0);
    });
}
