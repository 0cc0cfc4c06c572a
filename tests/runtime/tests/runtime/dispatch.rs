//! Where a call runs, and what its outputs hold.

use std::io;
use std::sync::{Arc, Mutex};

use umat::{DType, ErrorKind, Route, UMat};
use umat_runtime_tests::{Entry, Fault, Late, Model, cpu, on_every_device};

use crate::calls::*;
use crate::child;

fn route(step: &str, input: &UMat) -> Route {
    let (result, route) = (call(step, &[input]).unwrap(), umat::last_route().unwrap());
    assert_eq!(result.device(), input.device());
    assert_eq!(bytes(&result), bytes(&call(step, &[&input.download().unwrap()]).unwrap()));
    route
}

#[test]
fn the_first_way_that_accepts_is_taken() {
    let [programmable, fixed] = [Model::Discrete, Model::FixedFunction].map(Late::new);
    let [first, second] = [&programmable, &fixed].map(|late| noise_on(late.device(), 1, &[32, 32, 3]));
    assert_eq!([route(INCREMENT, &first), route(BLUR, &first)], [Route::Backend, Route::Kernel]);
    assert_eq!([route(INCREMENT, &second), route(BLUR, &second)], [Route::Backend, Route::Fallback]);
    assert_eq!([&programmable, &fixed].map(|late| late.device().stats().fallbacks), [0, 1]);
    assert_eq!(second.strides(), [128, 3, 1]);

    programmable.fail(Entry::Enqueue, 0, Fault::Error(ErrorKind::Unsupported));
    assert_eq!(route(INCREMENT, &first), Route::Kernel);
    programmable.fail(Entry::Launch, 0, Fault::Error(ErrorKind::Unsupported));
    assert_eq!(route(BLUR, &first), Route::Fallback);
    programmable.fail(Entry::Enqueue, 0, Fault::Error(ErrorKind::OutOfMemory));
    assert_eq!(route(INCREMENT, &first), Route::Backend);
    programmable.fail(Entry::Enqueue, 0, Fault::Error(ErrorKind::Failed));
    assert_error(call(INCREMENT, &[&first]), ErrorKind::Failed, &["convert_to: late:", "injected"]);
    assert_eq!(umat::last_route(), None);
}

#[test]
fn a_fallback_is_logged_once_and_strict_mode_forbids_it() {
    let Some(role) = child::role() else {
        let log = child::output(&mut child::command("lenient"));
        assert_eq!(log.matches("umat: warn: gaussian_blur fell back from late:400 to the CPU: ").count(), 1, "{log}");
        assert!(!child::output(child::command("lenient").env("UMAT_LOG", "off")).contains("fell back"));
        child::output(child::command("strict").env("UMAT_STRICT", "1"));
        return;
    };
    let late = Late::new(Model::FixedFunction);
    let source = flat(late.device(), 1);
    assert_eq!(umat::is_strict(), role == "strict");
    if role == "lenient" {
        (0..3).for_each(|_| drop(call(BLUR, &[&source]).unwrap()));
        assert_eq!(umat::stats().fallbacks, 3);
        umat::set_strict(true);
    }
    assert_error(call(BLUR, &[&source]), ErrorKind::Unsupported, &["gaussian_blur", "late:400", "strict mode"]);
    assert_eq!(route(BLUR, &source.download().unwrap()), Route::Backend);
    let scope = umat::strict(false);
    assert_eq!(route(BLUR, &source), Route::Fallback);
    drop(scope);
    assert!(umat::is_strict());
}

#[derive(Clone, Default)]
struct Transcript(Arc<Mutex<Vec<u8>>>);

impl io::Write for Transcript {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn each_operator_has_a_span() {
    child::alone(|| {
        let (transcript, late) = (Transcript::default(), Late::new(Model::FixedFunction));
        let writer = transcript.clone();
        let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone()).finish();
        tracing::subscriber::with_default(subscriber, || call(BLUR, &[&flat(late.device(), 1)]).unwrap());
        let text = String::from_utf8(transcript.0.lock().unwrap().clone()).unwrap();
        assert!(
            text.contains(r#"operator{name="org.opencv.gaussian_blur" device="late:400"}: umat: gaussian_blur fell"#),
            "{text}"
        );
    });
}

#[test]
fn operands_that_do_not_fit_are_named() {
    let late = Late::new(Model::Discrete);
    let (here, there) = (flat(cpu(), 1), flat(late.device(), 1));
    let invalid = |outcome, parts: &[&str]| assert_error(outcome, ErrorKind::InvalidArgument, parts);
    invalid(call("add", &[&here, &there]).map(drop), &["add: src1 is on cpu but src2 is on late:"]);
    invalid(call_into(INCREMENT, &[&here], &there), &["convert_to: dst must be 8x8 u8 on cpu, got 8x8 u8 on late:"]);
    invalid(call_into(INCREMENT, &[&here], &here.slice(0, 1..).unwrap()), &["got 7x8 u8"]);
    invalid(call(BLUR, &[&here, &here]).map(drop), &["its inputs are src; got 2"]);
    invalid(call(INCREMENT, &[]).map(drop), &["src is required"]);
    invalid(umat::run_into(&step(INCREMENT), &[Some(&here)], &[]), &["its outputs are dst; got 0"]);
}

#[test]
fn an_output_may_overlap_its_input() {
    on_every_device(|device| {
        let results = [(device, true), (cpu(), false)].map(|(device, is_in_place)| {
            let image = noise_on(device, 1, &[33, 32, 3]);
            let source = if is_in_place { image.clone() } else { image.copy().unwrap() };
            call_into(BLUR, &[&source.slice(0, ..32).unwrap()], &image.slice(0, 1..).unwrap()).unwrap();
            bytes(&image)
        });
        assert_eq!(results[0], results[1]);
    });
}

#[test]
fn a_mask_leaves_zeros_in_a_new_output_and_old_values_in_another() {
    on_every_device(|device| {
        let (source, mask) = (flat(device, 3), device.allocator().zeros(DType::U8, [8, 8]).unwrap());
        mask.slice(0, ..4).unwrap().fill(&[1u8]).unwrap();
        drop([flat(device, 9), flat(cpu(), 9)]);
        assert_eq!(bytes(&call("add", &[&source, &source, &mask]).unwrap()), [[6; 32], [0; 32]].concat());
        call_into("add", &[&source, &source, &mask], &source).unwrap();
        assert_eq!(bytes(&source), [[6; 32], [3; 32]].concat());
    });
}
