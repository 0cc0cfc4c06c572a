//! The conformance suite, on the devices and plugins that need no hardware.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::process::{Run, cargo, command, target};
use crate::validation::Validation;
use crate::{Result, install};

/// What the quick level may compile on one device.
const MOST_KERNELS: u64 = 600;
/// For the examples that compile kernels. The kernels themselves are tested on the real backends.
const SAMPLE: &str = "--level smoke --filter abi,memory,streams,errors,kernels,add,gaussian_blur";
/// For Oclgrind, which is slow: an operator of each family, and most of those with shared memory or atomics.
const SIMULATED: &str = "kernels,add,lut,cvt_color,transpose,gaussian_blur,sobel,median_blur,erode,resize,warp_affine,\
                         pyr_down,sum_elems,min_max_loc,calc_hist,integral,canny,connected_components";

/// `umat conform` with these space-separated options. A loaded machine may be slow to compile.
fn conform(options: &str) -> Result<Command> {
    Ok(command(target()?.join("debug/umat"), &format!("conform --timeout 300 {options}")))
}

fn build() -> Result {
    install::system_packages()?;
    cargo("build --locked --workspace --lib --bins --examples --tests").run()
}

/// Shows a run's report, and fails if the run does or compiles too much.
fn run(conform: &mut Command) -> Result {
    let report = target()?.join("conformance.txt");
    eprintln!("$ umat {}", Vec::from_iter(conform.get_args().map(|word| word.to_string_lossy())).join(" "));
    let status = conform.stdout(fs::File::create(&report)?).status()?;
    let report = fs::read_to_string(report)?;
    let total = report.lines().rfind(|line| line.starts_with("total ")).unwrap_or_default();
    let kernels = total.split_whitespace().nth(4).and_then(|count| count.parse::<u64>().ok());
    if !status.success() || kernels.is_none_or(|kernels| kernels > MOST_KERNELS) {
        eprintln!("{report}");
        return Err(format!("the run must pass, with at most {MOST_KERNELS} kernels").into());
    }
    eprintln!("{}\n{total}", report.lines().next().unwrap_or_default());
    Ok(())
}

/// The step of `cargo xtask test`.
pub fn check() -> Result {
    build()?;
    run(&mut conform("--device cpu --strict")?)?;
    check_examples()?;
    oclgrind(&["--level", "smoke", "--filter", SIMULATED].map(OsString::from))?;
    for options in ["--device vulkan --mask-features --level smoke", "--device vulkan --strict"] {
        let mut vulkan = conform(options)?;
        let validation = Validation::watch(&mut vulkan)?;
        let outcome = run(&mut vulkan);
        outcome.and(validation.finish())?;
    }
    // To give a binary for the cache, PoCL compiles a kernel a second time.
    run(conform("--device opencl --strict")?.env("UMAT_CACHE_BYTES", "0"))
}

fn check_examples() -> Result {
    let (folder, rust) = (target()?.join("example-c"), target()?.join("debug/examples"));
    let make = |goal| command("make", &format!("--silent -C backends/example-c {goal}")).env("OUT", &folder).run();
    make("").and(make("kernels"))?;
    for (folder, backend, options) in [
        (&folder, "example", ""),
        (&folder, "jit", SAMPLE),
        (&rust, "tiny", "--level smoke"),
        (&rust, "rust_jit", SAMPLE),
    ] {
        run(conform(options)?.arg("--plugin").arg(folder.join(format!("libumat_backend_{backend}.so"))))?;
    }
    Ok(())
}

/// `cargo xtask oclgrind`.
pub fn under_oclgrind(options: &[OsString]) -> Result {
    build().and_then(|()| oclgrind(options))
}

/// Oclgrind only prints what it finds, so anything of its own on standard error is a failure.
fn oclgrind(options: &[OsString]) -> Result {
    let (vendors, log) = (target()?.join("oclgrind"), target()?.join("oclgrind.txt"));
    fs::create_dir_all(&vendors)?;
    fs::write(vendors.join("oclgrind.icd"), oclgrind_library()?.as_os_str().as_encoded_bytes())?;
    let mut conform = command(target()?.join("debug/umat"), "conform --device opencl --strict --timeout 3600");
    // Oclgrind aborts if two threads launch kernels at once.
    conform.args(["--skip", "threads"]).args(options).env("OCL_ICD_VENDORS", vendors).env_remove("OCL_ICD_FILENAMES");
    conform.env("OCLGRIND_DATA_RACES", "1").env("OCLGRIND_NUM_THREADS", "1").env("UMAT_CACHE_BYTES", "0");
    // It cannot run all that its own optimiser makes of a kernel, such as funnel shifts.
    conform.env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable");
    let outcome = run(conform.stderr(Stdio::from(fs::File::create(&log)?)));
    let log = fs::read_to_string(log)?;
    let is_ours = |line: &str| line.contains(" cases, ") || line.contains("misspelt") || line.ends_with(" generated.");
    let findings: Vec<_> = log.lines().filter(|line| !line.trim().is_empty() && !is_ours(line)).take(60).collect();
    if findings.is_empty() {
        return outcome;
    }
    eprintln!("{}", findings.join("\n"));
    Err("Oclgrind found a fault: see above".into())
}

fn oclgrind_library() -> Result<PathBuf> {
    let places = ["/usr/lib/oclgrind", "/usr/lib", "/usr/lib64", "/usr/local/lib"];
    let mut files = places.into_iter().map(|folder| PathBuf::from(folder).join("liboclgrind-rt-icd.so"));
    files.find(|file| file.exists()).ok_or_else(|| "liboclgrind-rt-icd.so was not found: install Oclgrind".into())
}
