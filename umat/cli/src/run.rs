//! `umat run`.

use std::iter;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use umat::{Device, Route, UMat};
use umat_hal_api::TensorDesc;

use crate::console::{one_line, say};
use crate::file::{self, Array, Destination};
use crate::step::Step;

#[derive(clap::Args)]
pub struct Arguments {
    /// A PNG, JPEG, TIFF, WebP, BMP or .npy file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The result, in the format that its extension names
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Operators to apply in order, such as gaussian_blur:ksize=11,sigma=3 (see `umat ops`)
    #[arg(value_name = "OP[:key=value,...]")]
    steps: Vec<String>,
    /// cpu, a backend such as vulkan, or a device such as cuda:1 [default: UMAT_DEVICE, or the best]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Fail if a step cannot run on the device, instead of running it on the CPU
    #[arg(long)]
    strict: bool,
}

/// Checks all that can be checked, and only then runs the steps and writes the result.
pub fn run(arguments: &Arguments) -> Result<()> {
    let steps = arguments.steps.iter().map(|step| Step::parse(step)).collect::<Result<Vec<_>>>()?;
    let destination = Destination::new(&arguments.output)?;
    let device = arguments.device.as_deref().map_or_else(Device::default_accelerator, str::parse)?;
    if arguments.strict {
        umat::set_strict(true);
    }
    let report = Report::new(&steps);

    let (mut image, mut desc) = load(&arguments.input, &device, &report)?;
    let mut calls = Vec::new();
    for step in &steps {
        let further = step.files.iter().map(|file| file.map(|file| load(file, &device, &report)).transpose());
        let (further, descs): (Vec<_>, Vec<_>) = further.map(|file| Ok(file?.unzip())).collect::<Result<_>>()?;
        desc = step.spec().infer(&step.attributes, &[&[Some(desc)], &descs[..]].concat())?[0];
        file::check_size(&desc).context(step.spec().short_name())?;
        calls.push((step, further, desc));
    }
    destination.check(&desc)?;

    for (step, further, desc) in calls {
        let (start, name) = (Instant::now(), step.spec().short_name());
        let inputs: Vec<_> = iter::once(Some(&image)).chain(further.iter().map(Option::as_ref)).collect();
        image = umat::run(&step.attributes, &inputs)?.remove(0);
        device.synchronize().context(name)?;
        report.stage(name, start, &format!("{}, {desc}", place(&device)))?;
    }

    let start = Instant::now();
    let bytes = image.to_bytes()?;
    drop(image);
    destination.write(Array { desc, bytes })?;
    report.stage("write", start, &arguments.output.to_string_lossy())
}

/// Reads a file onto the device.
fn load(path: &Path, device: &Device, report: &Report) -> Result<(UMat, TensorDesc)> {
    let start = Instant::now();
    let Array { desc, bytes } = file::read(path)?;
    let shape: Vec<_> = desc.shape().iter().map(|&size| size as usize).collect();
    let image = UMat::from_bytes(&bytes, desc.dtype(), shape)?;
    drop(bytes);
    let image = image.upload(device)?;
    device.synchronize()?;
    report.stage("read", start, &format!("{}, {desc}", path.display()))?;
    Ok((image, desc))
}

/// Where this thread's last call ran.
fn place(device: &Device) -> String {
    match umat::last_route() {
        Some(Route::Fallback) => format!("cpu (fell back from {device})"),
        _ => device.to_string(),
    }
}

/// Prints a line for each stage as it ends.
struct Report {
    name_width: usize,
}

impl Report {
    fn new(steps: &[Step]) -> Self {
        Self { name_width: steps.iter().map(|step| step.spec().short_name().len()).fold("write".len(), usize::max) }
    }

    fn stage(&self, name: &str, start: Instant, details: &str) -> Result<()> {
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        say(&format!("{name:width$} {milliseconds:9.2} ms  {}", one_line(details), width = self.name_width))
    }
}
