//! Compilation, launches, and the events that order them.

use umat_backend_tests::{Buffer, Device, Kernel, Stream};
use umat_hal_api::abi::UMAT_HAL_EVENT_TIMED;
use umat_hal_api::{DType, KernelFormat, Layout, Result, TensorDesc};
use umat_hal_kernel::access::Tensor;
use umat_hal_kernel::emit::{Code, emit};
use umat_hal_kernel::{Argument, Grid, Launch, Operand, U32, global_id, kernel};

use crate::{on_each, pattern, refusal};

const SHAPE: [usize; 3] = [3, 100, 320];
const BYTES: usize = SHAPE[0] * SHAPE[1] * SHAPE[2];

#[derive(Argument)]
struct Raise {
    amount: U32,
    input: Tensor<u32>,
    output: Tensor<u32>,
}

#[kernel]
fn raise(Raise { amount, input, output }: &Raise) {
    let [x, y, z] = global_id();
    output[[z, y, x]] = (input[[z, y, x]] + *amount) & 255;
}

fn plan(device: &Device, amount: u8) -> Result<Launch> {
    let desc = TensorDesc::dense(DType::U8, Layout::Plain, &SHAPE.map(|side| side as _))?;
    let (input, output) = (Tensor::new(Operand::Input(0), &desc)?, Tensor::new(Operand::Output(0), &desc)?);
    let grid = Grid::covering([2, 1, 0].map(|axis| SHAPE[axis] as u64), [32, 4, 1]);
    Launch::new(raise, Raise { amount: U32::new(amount.into()), input, output }, grid, &device.info)
}

fn code(device: &Device) -> Result<Code> {
    emit(&plan(device, 0)?.recipe.trace()?, &device.info)
}

/// Queues `raise` from the start of one buffer to the start of another.
fn run(stream: &Stream<'_>, kernel: &Kernel<'_>, launch: &Launch, buffers: [&Buffer<'_>; 2]) -> Result<()> {
    stream.launch(kernel, launch.grid, &buffers.map(|buffer| buffer.binding(0, BYTES)), &launch.scalars)
}

fn raised(data: &[u8], amount: u8) -> Vec<u8> {
    data.iter().map(|byte| byte.wrapping_add(amount)).collect()
}

#[test]
fn a_kernel_runs_from_its_source_and_from_its_binary() {
    on_each(|device, stream| {
        let (code, launch, data) = (code(device)?, plan(device, 7)?, pattern(BYTES + 512));
        let compiled = device.kernel(&code, &[])?;
        let loaded = device.kernel(&code, &compiled.binary()?)?;
        for kernel in [compiled, loaded] {
            let (input, output) = (stream.upload(&data)?, stream.upload(&data)?);
            stream.launch(
                &kernel,
                launch.grid,
                &[input.binding(512, BYTES), output.binding(256, BYTES)],
                &launch.scalars,
            )?;
            let expected = [&data[..256], &raised(&data[512..], 7), &data[BYTES + 256..]].concat();
            assert!(stream.download(&output, data.len())? == expected);
        }
        Ok(())
    });
}

#[test]
fn bad_source_fails_with_the_log_and_a_bad_binary_is_refused() {
    on_each(|device, _| {
        // Vulkan leaves checking a module to its user.
        if device.info.kernel_format != KernelFormat::SpirV {
            let mut code = code(device)?;
            assert!(refusal(device.kernel(&code, &[0x55; 256])).is_some());
            let end = code.bytes.len() - "}\n".len();
            code.bytes.splice(end..end, *b"misspelt;");
            let error = device.kernel(&code, &[]).err().unwrap();
            assert!(error.message().contains("misspelt"), "{error}");
        }
        Ok(())
    });
}

#[test]
fn threads_launch_one_kernel_with_their_own_arguments() {
    on_each(|device, _| {
        let (kernel, data) = (device.kernel(&code(device)?, &[])?, pattern(BYTES));
        let work = |amount: u8| {
            let (stream, launch) = (device.stream()?, plan(device, amount)?);
            let (a, b) = (stream.upload(&data)?, stream.upload(&data)?);
            [[&a, &b], [&b, &a]].repeat(10).into_iter().try_for_each(|pair| run(&stream, &kernel, &launch, pair))?;
            stream.download(&a, BYTES)
        };
        std::thread::scope(|scope| {
            for (amount, thread) in [1, 2, 3, 4].map(|amount| (amount, scope.spawn(move || work(amount)))) {
                assert!(thread.join().unwrap()? == raised(&data, 20 * amount));
            }
            Ok(())
        })
    });
}

#[test]
fn events_order_streams_and_time_their_work() {
    on_each(|device, producer| {
        let (kernel, launch, data) = (device.kernel(&code(device)?, &[])?, plan(device, 1)?, pattern(BYTES));
        let (consumer, a, b, c) =
            (device.stream()?, producer.upload(&data)?, producer.upload(&data)?, producer.upload(&data)?);
        let start = producer.record(UMAT_HAL_EVENT_TIMED)?;
        [[&a, &b], [&b, &a]].repeat(25).into_iter().try_for_each(|pair| run(producer, &kernel, &launch, pair))?;
        let end = producer.record(UMAT_HAL_EVENT_TIMED)?;
        consumer.order_after(&producer.record(0)?)?;
        run(&consumer, &kernel, &launch, [&a, &c])?;
        assert!(consumer.download(&c, BYTES)? == raised(&data, 51));
        assert!(start.is_complete()? && end.is_complete()?);
        assert!(end.since(&start)? > 0);
        Ok(())
    });
}
