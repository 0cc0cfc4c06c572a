//! Starting, forking and exiting.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use umat::{DType, Device, ErrorKind};
use umat_runtime_tests::{Late, Model, cpu, real_device_names, real_devices};

use crate::calls::*;
use crate::child;

#[test]
fn work_on_the_cpu_loads_no_driver() {
    child::alone(|| {
        bytes(&call(BLUR, &[&noise_on(cpu(), 1, &[500, 500, 3])]).unwrap());
        umat::synchronize().unwrap();
        assert_eq!(umat::stats().launches, 1);
        let has_driver = || {
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            ["libcuda", "libOpenCL", "libvulkan"].iter().any(|driver| maps.contains(driver))
        };
        assert!(!has_driver());
        real_devices();
        assert!(has_driver());
    });
}

#[test]
fn exiting_with_work_queued_is_clean() {
    let Some(role) = child::role() else {
        for device in real_device_names().iter().map(String::as_str).chain(["late:0", "cpu"]) {
            for way in ["return", "exit"] {
                child::output(&mut child::command(&format!("{device} {way}")));
            }
        }
        return;
    };
    let (device, way) = role.split_once(' ').unwrap();
    let frame = noise_on(device.parse().unwrap(), 1, &[512, 512, 3]);
    call(BLUR, &[&frame.slice(0, ..32).unwrap()]).unwrap().wait().unwrap();
    let results: Vec<_> = (0..20).map(|_| call(BLUR, &[&frame]).unwrap()).collect();
    std::mem::forget((frame, results));
    if way == "exit" {
        std::process::exit(0);
    }
}

fn in_fork(test: impl FnOnce()) {
    // SAFETY: the child runs only the test, which is about what umat can do there, and never returns.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // A hang becomes a failure.
            libc::alarm(120);
            libc::_exit(catch_unwind(AssertUnwindSafe(test)).is_err().into());
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

#[test]
fn a_forked_child_gets_clear_errors_and_can_use_the_cpu() {
    child::alone(|| {
        let late = Late::new(Model::Discrete);
        let devices: Vec<_> = real_devices().into_iter().chain([late.device()]).collect();
        let mut mats: Vec<_> = devices.iter().map(|&device| incremented(&flat(device, 1))).collect();
        let pinned = late.device().allocator().pinned(DType::U8, [8, 8]).unwrap();
        let host = noise_on(cpu(), 1, &[600, 600, 3]);
        let expected = bytes(&call(BLUR, &[&host]).unwrap());

        let is_done = AtomicBool::new(false);
        thread::scope(|scope| {
            // Keeps the pools, the plan cache and the worker threads busy at the moment of each fork.
            scope.spawn(|| {
                while !is_done.load(SeqCst) {
                    call(BLUR, &[&host]).unwrap();
                }
            });
            let forks = catch_unwind(AssertUnwindSafe(|| {
                for _ in 0..10 {
                    in_fork(|| {
                        let refused = |outcome| assert_error(outcome, ErrorKind::Unavailable, &["forked"]);
                        for (device, mat) in devices.iter().zip(mats.drain(..)) {
                            refused(mat.to_vec::<u8>().map(drop));
                            refused(call(INCREMENT, &[&mat]).map(drop));
                            refused(host.upload(device).map(drop));
                            refused(device.name().parse::<Device>().map(drop));
                            refused(device.synchronize());
                            refused(device.allocator().trim());
                        }
                        refused(pinned.to_vec::<u8>().map(drop));
                        call_into(BLUR, &[&host], &host).unwrap();
                        assert!(bytes(&host) == expected);
                        umat::synchronize().unwrap();
                    });
                }
            }));
            is_done.store(true, SeqCst);
            forks.unwrap();
        });
        mats.iter().for_each(|mat| assert_eq!(bytes(mat), [2; 64]));
    });
}
