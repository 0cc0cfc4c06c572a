//! The devices in `UMAT_TEST_DEVICES` give the executor's results. These tests need no tool but the driver.

use umat_hal_api::{DType, DeviceInfo, Features, KernelFormat, Layout, Result, TensorDesc};
use umat_hal_core::{Device, Tensor};
use umat_hal_kernel::emit::check;
use umat_hal_kernel::ir::{Kernel, Op, Type};
use umat_hal_kernel::{Launch, Operand};
use umat_kernel_tests::{Signature, Width};

use crate::operations;
use crate::seeds::{DEFAULT_COUNT, check_programs};

fn devices() -> Vec<Device> {
    let names = std::env::var("UMAT_TEST_DEVICES").unwrap_or("opencl,vulkan".into());
    names.split(',').map(|name| name.parse::<umat::Device>().unwrap_or_else(|error| panic!("{error}")).core()).collect()
}

/// Runs a kernel whose buffers are `input` and then `outputs`, written for `info`, and returns the outputs.
fn run<const N: usize>(
    (device, info): (Device, &DeviceInfo),
    (kernel, grid, scalars): (&Kernel, [u32; 3], &[u8]),
    input: &[u8],
    outputs: [&[u8]; N],
) -> Result<[Vec<u8>; N]> {
    let upload = |bytes: &[u8]| {
        Tensor::from_bytes(device, &TensorDesc::dense(DType::U8, Layout::Plain, &[bytes.len() as u64])?, bytes)
    };
    let (input, outputs) = (upload(input)?, outputs.into_iter().map(upload).collect::<Result<Vec<_>>>()?);
    let buffers = [Operand::Input(0)].into_iter().chain((0..N).map(Operand::Output)).collect();
    let plan = Launch { recipe: kernel.clone().into(), grid, buffers, scalars: scalars.into() }.into();
    // SAFETY: the executor, which checks every access, accepts these kernels on buffers of these lengths.
    unsafe { device.run_plan_as(info, &plan, &[&input], &outputs.iter().collect::<Vec<_>>()) }?;
    let results = outputs.iter().map(Tensor::to_bytes).collect::<Result<Vec<_>>>()?;
    Ok(results.try_into().expect("there is one for each output"))
}

/// `pretend` says what a device claims to be, for a program of some width.
fn check_devices(count: u64, pretend: impl Fn(DeviceInfo, Width) -> DeviceInfo + Sync) {
    let devices = devices();
    check_programs(count, |program| {
        let expected = program.execute(&program.kernel).map_err(|error| error.to_string())?;
        let check = |&device: &Device| {
            let info = pretend(device.info().clone(), program.width);
            let (launch, [log, cells]) = ((&program.kernel, program.grid, &program.scalars[..]), &program.outputs);
            let actual = run((device, &info), launch, &program.input, [log, cells]).map_err(|error| error.to_string());
            actual
                .and_then(|actual| program.compare(&expected, &actual))
                .err()
                .map(|fault| format!("on {device}, {fault}"))
        };
        let faults: Vec<_> = devices.iter().filter_map(check).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n    ")) }
    });
}

#[test]
fn programs_give_the_executors_results() {
    check_devices(DEFAULT_COUNT, |info, _| info);
}

#[test]
fn programs_give_them_without_optional_features() {
    // These take long to compile, and all of their lowering is also tested on the executor.
    check_devices(DEFAULT_COUNT / 3, |mut info, width| {
        let bare = check::bare(info.kernel_format);
        info.features = Features::NONE.with(Features::F64 | Features::I64, width == Width::Wide);
        info.inline_scalar_bytes = info.inline_scalar_bytes.min(bare.inline_scalar_bytes);
        if info.kernel_format == KernelFormat::Ptx {
            info.kernel_version = bare.kernel_version;
        }
        info
    });
}

#[test]
fn approximations_are_close() {
    const WORKGROUPS: u32 = 16;
    const COUNT: u32 = WORKGROUPS * operations::WORKGROUP;
    // Errors are relative to the result, or to 1 if that is smaller.
    for (op, exact, [low, high], tolerance) in [
        (Op::Exp2, f64::exp2 as fn(f64) -> f64, [-20.0, 20.0], 1e-5),
        (Op::Log2, f64::log2, [0.01, 50.0], 1e-5),
        (Op::Sin, f64::sin, [-std::f32::consts::PI, std::f32::consts::PI], 1.0 / 2048.0),
        (Op::Cos, f64::cos, [-std::f32::consts::PI, std::f32::consts::PI], 1.0 / 2048.0),
    ] {
        let kernel = operations::kernel(&Signature { op, operands: vec![Type::F32], result: Type::F32 });
        let cells: Vec<_> = (0..COUNT).map(|index| [low + (high - low) * index as f32 / COUNT as f32, 0.0]).collect();
        let bytes = bytemuck::cast_slice(&cells);
        for device in devices() {
            let [output] = run((device, device.info()), (&kernel, [WORKGROUPS, 1, 1], &[]), bytes, [bytes]).unwrap();
            for ([operand, _], [actual, _]) in cells.iter().zip(bytemuck::pod_collect_to_vec::<u8, [f32; 2]>(&output)) {
                let expected = exact((*operand).into());
                let error = (f64::from(actual) - expected).abs() / expected.abs().max(1.0);
                assert!(error <= tolerance, "on {device}, {op:?} of {operand} gave {actual}, not {expected}");
            }
        }
    }
}
