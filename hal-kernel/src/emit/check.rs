//! For tests: made-up devices of every format, and the vendors' own validators.

use std::io::Write;
use std::process::{Command, Stdio};

use umat_hal_api::{DeviceInfo, DeviceKind, Error, ErrorKind, Features, KernelFormat, Result};

use super::{Code, emit};
use crate::ir::Kernel;

/// A device with every feature.
pub fn full(format: KernelFormat) -> DeviceInfo {
    let exact = Features::EXACT_FMA | Features::EXACT_DIVIDE | Features::EXACT_SQRT;
    let types = Features::F64 | Features::I64 | Features::STORAGE_8 | Features::STORAGE_16;
    let mut device = bare(format);
    device.name = format!("full {format:?}");
    device.features = (exact | types | Features::DOT_PRODUCT)
        .with(Features::PAIRS, format != KernelFormat::SpirV)
        .with(Features::INLINE_PTX, format == KernelFormat::OpenClC)
        .with(Features::FLOAT_CONTROLS | Features::HALF_PAIRS, format == KernelFormat::SpirV);
    device.max_workgroup_size = 1024;
    device.shared_memory_bytes = 48 << 10;
    device.max_buffers = 32;
    device.inline_scalar_bytes = 256;
    if format == KernelFormat::Ptx {
        device.kernel_version = 90;
    }
    device
}

/// A device with no features and low limits.
pub fn bare(format: KernelFormat) -> DeviceInfo {
    let mut device = DeviceInfo::new(format!("bare {format:?}"), DeviceKind::Accelerator);
    device.kernel_format = format;
    device.kernel_version = match format {
        KernelFormat::Ptx => 50,
        KernelFormat::OpenClC => 120,
        _ => 0x10300,
    };
    device.max_workgroup_size = 256;
    device.max_grid = [65_535; 3];
    device.shared_memory_bytes = 16 << 10;
    device.max_buffers = 8;
    device.inline_scalar_bytes = 128;
    device
}

/// A full and a bare device of each format.
pub fn model_devices() -> Vec<DeviceInfo> {
    let formats = [KernelFormat::Ptx, KernelFormat::OpenClC, KernelFormat::SpirV];
    formats.into_iter().flat_map(|format| [full(format), bare(format)]).collect()
}

/// Emits a kernel, and puts PTX through `ptxas` (or `$UMAT_TEST_PTXAS`) and SPIR-V through `spirv-val`.
///
/// OpenCL C is only emitted: its compiler is in the driver.
pub fn assemble(kernel: &Kernel, device: &DeviceInfo) -> Result<Code> {
    let code = emit(kernel, device)?;
    let checked = match device.kernel_format {
        KernelFormat::Ptx => {
            let ptxas = std::env::var_os("UMAT_TEST_PTXAS").unwrap_or("ptxas".into());
            run(Command::new(ptxas).args(["--gpu-name=sm_90", "--opt-level=0", "--output-file=/dev/null", "-"]), &code)
        }
        KernelFormat::SpirV => run(Command::new("spirv-val").args(["--target-env", "vulkan1.1", "-"]), &code),
        _ => Ok(()),
    };
    checked.map_err(|error| error.context(format_args!("kernel {} for {}", kernel.name, device.name)))?;
    Ok(code)
}

/// [`assemble`]s a kernel for every model device. Only a bare one may find it unsupported.
pub fn assemble_everywhere(kernel: &Kernel) -> Result<()> {
    model_devices().iter().try_for_each(|device| match assemble(kernel, device) {
        Err(error) if error.kind() != ErrorKind::Unsupported || device.features != Features::NONE => Err(error),
        _ => Ok(()),
    })
}

fn run(command: &mut Command, code: &Code) -> Result<()> {
    let tool = command.get_program().display().to_string();
    let output = (command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn())
        .and_then(|mut child| {
            let mut input = child.stdin.take().expect("it was piped");
            // From another thread, because a tool may fill its output pipe first. One that stops reading has failed.
            std::thread::scope(|scope| {
                scope.spawn(move || input.write_all(&code.bytes));
                child.wait_with_output()
            })
        })
        .map_err(|error| Error::failed(format!("cannot run {tool}: {error}")))?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::failed(format!("{tool} rejects the code: {}", String::from_utf8_lossy(&output.stderr))))
}
