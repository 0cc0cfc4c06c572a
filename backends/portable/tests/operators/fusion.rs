//! `convert_to`, spliced into the blur's reads or writes, gives the pixels of two launches in one.
//! So do nested accessors.

use fastrand::Rng;
use umat_backend_portable::convert_to::ConvertTo;
use umat_backend_portable::gaussian_blur::plan_between;
use umat_backend_portable::resampling::nested;
use umat_backend_portable::warp::{Matrix, Warped};
use umat_hal_api::ops::{convert_to, gaussian_blur, resize, warp};
use umat_hal_api::spec::{Attributes, Request};
use umat_hal_api::{DType, DeviceInfo, KernelFormat, Layout, TensorDesc};
use umat_hal_kernel::access::{Format, Image, Mapped, MappedSink};
use umat_hal_kernel::emit::check;
use umat_hal_kernel::{Operand, Plan, executor, per_pixel};

use crate::elements::Elements;

fn device() -> DeviceInfo {
    check::full(KernelFormat::Ptx)
}

fn run(plan: &Plan, input: &Elements, output: TensorDesc) -> Elements {
    let mut bytes = vec![0; output.dense_bytes() as usize];
    executor::run_plan(plan, &[&input.bytes], &mut [&mut bytes]).unwrap();
    Elements { desc: output, bytes }
}

fn call(attributes: &Attributes, input: &Elements) -> Elements {
    let mut inputs = vec![None; attributes.spec().inputs.len()];
    inputs[0] = Some(input.desc);
    let outputs = attributes.spec().infer(attributes, &inputs).unwrap();
    run(
        &umat_backend_portable::plan(&Request::new(attributes, &inputs, &outputs), &device()).unwrap(),
        input,
        outputs[0],
    )
}

/// Converts `from` to `to`, before the blur or after it.
fn check_spliced(from: DType, to: DType, alpha: f64, converts_first: bool) {
    let (mut blur, mut convert) = (Attributes::new(&gaussian_blur::SPEC), Attributes::new(&convert_to::SPEC));
    blur.set("ksize", 11).unwrap().set("sigma", 3.0).unwrap().parse("border", "constant").unwrap();
    convert.set("dtype", to).unwrap().set("alpha", alpha).unwrap().set("beta", 7.5).unwrap();
    for width in [256, 251] {
        let desc = |dtype| TensorDesc::dense(dtype, Layout::HWC, &[20, width, 3]).unwrap();
        let input = Elements::random(&mut Rng::with_seed(width), desc(from));
        let steps = if converts_first { [&convert, &blur] } else { [&blur, &convert] };
        let expected = steps.into_iter().fold(input.clone(), |image, step| call(step, &image));

        let blurred = desc(if converts_first { to } else { from });
        let params = gaussian_blur::Params::new(&Request::new(&blur, &[Some(blurred)], &[blurred])).unwrap();
        let op = ConvertTo::new(
            &convert_to::Params::new(&Request::new(&convert, &[Some(desc(from)), None], &[desc(to)])).unwrap(),
        );
        let (source, sink) =
            (Image::of(Operand::Input(0), &desc(from)).unwrap(), Image::of(Operand::Output(0), &desc(to)).unwrap());
        let size = [width, 20, 1];
        let plan = if converts_first {
            plan_between(&params, Mapped::new(op, [source]), sink, size, &device())
        } else {
            plan_between(
                &params,
                source,
                MappedSink::new(Format { dtype: from, channels: 3 }, op, sink),
                size,
                &device(),
            )
        };
        let plan = plan.unwrap();
        assert_eq!((plan.launches.len(), plan.scratch_bytes), (1, 0));
        assert!(run(&plan, &input, desc(to)).bytes == expected.bytes, "{from} to {to}, {width} wide");
        check::assemble(&plan.launches[0].recipe.trace().unwrap(), &device()).unwrap();
    }
}

#[test]
fn into_the_reads() {
    check_spliced(DType::F32, DType::U8, 0.9, true);
    check_spliced(DType::U8, DType::F32, 1.0 / 255.0, true);
}

#[test]
fn into_the_writes() {
    check_spliced(DType::U8, DType::F32, 1.0 / 255.0, false);
    check_spliced(DType::U8, DType::F16, 0.3, false);
    check_spliced(DType::U16, DType::U8, 1.0 / 200.0, false);
}

#[test]
fn a_warp_of_a_resize_is_one_launch() {
    let (mut shrink, mut turn) = (Attributes::new(&resize::SPEC), Attributes::new(&warp::AFFINE));
    shrink.set("size", (24, 17)).unwrap().parse("interpolation", "area").unwrap();
    turn.parse("matrix", "0.9/0.3/-2/-0.3/0.9/4").unwrap().set("border_value", 50.0).unwrap();
    let desc = |rows, columns| TensorDesc::dense(DType::U8, Layout::HWC, &[rows, columns, 3]).unwrap();
    let (input, small) = (Elements::random(&mut Rng::with_seed(1), desc(40, 61)), desc(17, 24));

    let scales = resize::Params::new(&Request::new(&shrink, &[Some(input.desc)], &[small])).unwrap();
    let params = warp::Params::new(&Request::new(&turn, &[Some(small), None], &[small])).unwrap();
    let (source, mut tables) = (Image::of(Operand::Input(0), &input.desc).unwrap(), Vec::new());
    let shrunk =
        nested(&resize::Filter::Area.resampling(&scales.x, &scales.y, DType::U8), source, &mut tables).unwrap();
    let turned = Warped::new(&params, Matrix::new(&params, [24, 17]), shrunk, None);
    let launch = per_pixel::launch(turned, Image::of(Operand::Output(0), &small).unwrap(), [24, 17, 1], 1, &device());
    let plan = Plan { tables, ..launch.unwrap().into() };
    assert!(run(&plan, &input, small).bytes == call(&turn, &call(&shrink, &input)).bytes);
}
