//! Uses of a `UMat` happen in the order of their calls, whichever threads and streams make them.

use std::thread;
use std::time::{Duration, Instant};

use umat::{ErrorKind, Stream, UMat};
use umat_runtime_tests::{Entry, Late, Model, cpu, on_every_device};

use crate::calls::*;

/// Runs `work` on a thread, and so on a stream, of its own.
fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn a_umat_is_send_and_sync() {
    fn shared_by_threads<T: Send + Sync>(value: T) -> T {
        value
    }
    let mat = shared_by_threads(flat(cpu(), 3));
    assert_eq!(elsewhere(|| bytes(&mat)), [3; 64]);
}

#[test]
fn a_read_follows_the_write_of_a_thread_that_is_gone() {
    on_every_device(|device| {
        let _own = Stream::current(&device).unwrap();
        let made = elsewhere(|| incremented(&flat(device, 1)));
        assert_eq!(bytes(&incremented(&made)), [3; 64]);
    });
}

#[test]
fn a_write_follows_the_reads_of_other_streams() {
    on_every_device(|device| {
        let source = flat(device, 1);
        let streams = [(); 2].map(|()| Stream::new(&device).unwrap());
        let readers = streams.each_ref().map(|stream| {
            let _scope = stream.enter();
            incremented(&source)
        });
        source.upload_into(&[9u8; 64], None).unwrap();
        assert_eq!(bytes(&source), [9; 64]);
        readers.iter().for_each(|reader| assert_eq!(bytes(reader), [2; 64]));
    });
}

#[test]
fn a_dropped_temporary_is_not_reused_under_its_readers() {
    on_every_device(|device| {
        let temporaries: Vec<_> = (0..20).map(|value| flat(device, value)).collect();
        let results: Vec<_> = temporaries.iter().map(incremented).collect();
        drop(temporaries);
        elsewhere(|| {
            let others: Vec<_> = (0..20).map(|_| flat(device, 200)).collect();
            others.iter().for_each(|other| assert_eq!(bytes(other), [200; 64]));
        });
        (1..).zip(&results).for_each(|(value, result)| assert_eq!(bytes(result), [value; 64]));
    });
}

#[test]
fn calls_in_place_from_many_threads_all_count() {
    on_every_device(|device| {
        let [left, right] = [0, 0].map(|value| flat(device, value));
        thread::scope(|scope| {
            for thread in 0..8 {
                let (counted, other) = if thread % 2 == 0 { (&left, &right) } else { (&right, &left) };
                scope.spawn(move || {
                    for _ in 0..50 {
                        call_into(INCREMENT, &[counted], counted).unwrap();
                        // Two operands, which half of the threads name in the other order.
                        let sum = bytes(&call("add", &[counted, other]).unwrap());
                        assert_eq!(sum, [sum[0]; 64]);
                    }
                });
            }
        });
        assert_eq!((bytes(&left), bytes(&right)), (vec![200; 64], vec![200; 64]));
    });
}

#[test]
fn threads_with_different_sigmas_get_their_serial_results() {
    on_every_device(|device| {
        thread::scope(|scope| {
            for sigma in [0.6, 2.5] {
                scope.spawn(move || {
                    let blur =
                        |on| call(&format!("gaussian_blur ksize=3 sigma={sigma}"), &[&noise_on(on, 1, &[32, 32, 3])]);
                    let results: Vec<UMat> = (0..10).map(|_| blur(device).unwrap()).collect();
                    results.iter().for_each(|result| assert_eq!(bytes(result), bytes(&blur(cpu()).unwrap())));
                });
            }
        });
    });
}

#[test]
fn one_stream_needs_no_events_and_two_need_one_wait() {
    let late = Late::new(Model::Discrete);
    let inputs = [flat(late.device(), 1), flat(late.device(), 2)];
    let recorded = late.calls(Entry::Record);
    let sum = (0..20).fold(inputs[0].clone(), |sum, _| call("add", &[&sum, &inputs[1]]).unwrap());
    assert_eq!(late.calls(Entry::Record), recorded);

    let results = elsewhere(|| [&sum, &inputs[0], &inputs[1]].map(incremented));
    assert_eq!(late.calls(Entry::OrderAfter), 1);
    assert_eq!(late.calls(Entry::Wait), 0);
    assert_eq!(results.map(|result| bytes(&result)[0]), [42, 2, 3]);
}

#[test]
fn calls_return_before_their_work_and_devices_do_not_wait_for_each_other() {
    let devices = [Late::new(Model::Discrete), Late::new(Model::Discrete)];
    let [first, second] = devices.each_ref().map(|late| incremented(&flat(late.device(), 1)));
    assert!(!first.is_ready().unwrap() && !second.is_ready().unwrap());
    assert_eq!(bytes(&second), [2; 64]);
    assert!(!first.is_ready().unwrap() && second.is_ready().unwrap());
    first.wait().unwrap();
    assert!(first.is_ready().unwrap());
}

#[test]
fn queued_work_is_bounded() {
    let late = Late::new(Model::Discrete);
    let source = flat(late.device(), 1);
    for _ in 0..3000 {
        incremented(&source);
        assert!(late.pending() < 700, "{} commands are pending", late.pending());
    }
    assert!(late.live(Entry::Record) < 10);
}

/// Gives up only on a hang: how long it takes is not what is tested.
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "{what} never happened");
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn queued_work_makes_progress_without_a_wait() {
    let late = Late::new(Model::Discrete);
    late.run_unasked();
    let _result = incremented(&flat(late.device(), 1));
    eventually("running the work", || late.pending() == 0);
    for device in umat_runtime_tests::real_devices() {
        let result = incremented(&flat(device, 1));
        eventually("being ready", || result.is_ready().unwrap());
    }
}

#[test]
fn a_scope_changes_the_threads_stream_until_it_ends() {
    let late = Late::new(Model::Discrete);
    let (device, source) = (late.device(), flat(late.device(), 1));
    let stream = Stream::new(&device).unwrap();
    let scope = stream.enter();
    let inside = incremented(&source);
    drop(scope);
    let outside = incremented(&source);
    stream.synchronize().unwrap();
    assert!(inside.is_ready().unwrap() && !outside.is_ready().unwrap());
    device.synchronize().unwrap();
    assert!(outside.is_ready().unwrap());
}

#[test]
fn events_order_streams_and_measure_time() {
    on_every_device(|device| {
        let (first, second) = (Stream::current(&device).unwrap(), Stream::new(&device).unwrap());
        let start = first.record().unwrap();
        let result = incremented(&noise_on(device, 1, &[64, 64]));
        let end = first.record().unwrap();
        second.wait_for(&end).unwrap();
        second.record().unwrap().synchronize().unwrap();
        assert!(end.is_ready().unwrap());
        assert!(end.since(&start).unwrap() > Duration::ZERO);
        assert_eq!(start.since(&end).unwrap(), Duration::ZERO);
        drop(result);
    });
    let events =
        [cpu(), Late::new(Model::Shared).device()].map(|device| Stream::current(&device).unwrap().record().unwrap());
    assert_error(events[0].since(&events[1]), ErrorKind::InvalidArgument, &["cpu", "late:", "no common clock"]);
}
