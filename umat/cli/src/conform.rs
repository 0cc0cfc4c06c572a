//! `umat conform`.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use umat_conformance::{Level, Progress, Suite, Verdict};

use crate::console::say;

#[derive(clap::Args)]
pub struct Arguments {
    /// cpu, a backend such as vulkan, or a device such as cuda:1 [default: UMAT_DEVICE, or the best]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// A backend's file, libumat_backend_NAME.so, to test instead of an installed one
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// smoke, quick or full
    #[arg(long, default_value_t)]
    level: Level,
    /// Run only these: operators or groups of checks, parts of their names, or cases such as add/1f3
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    filter: Vec<String>,
    /// Leave out the cases whose names contain one of these
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',')]
    skip: Vec<String>,
    /// Fail each call that the device does not support
    #[arg(long)]
    strict: bool,
    /// Treat the device as if it had no optional features, and low limits
    #[arg(long)]
    mask_features: bool,
    /// Choose other cases and values
    #[arg(long, value_name = "NUMBER", default_value_t)]
    seed: u64,
    /// Worker processes; 0 runs the cases in this one, for a debugger [default: one for each core]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(..=256))]
    jobs: Option<u16>,
    /// The time after which a case has hung
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Print JSON instead of the table
    #[arg(long)]
    json: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Test umat's own kernels on the host executor
    #[arg(long, hide = true, conflicts_with_all = ["device", "plugin"])]
    interpret: bool,
}

/// Runs the suite, and fails unless the device passes.
pub fn run(arguments: Arguments) -> Result<()> {
    let mut suite = arguments.plugin.map_or_else(Suite::default, Suite::plugin);
    suite = arguments.device.into_iter().fold(suite, Suite::on);
    suite = arguments.filter.into_iter().fold(suite, Suite::filter);
    suite = arguments.skip.into_iter().fold(suite, Suite::skip);
    suite = arguments.jobs.into_iter().map(usize::from).fold(suite, Suite::jobs);
    let suite = suite
        .level(arguments.level)
        .seed(arguments.seed)
        .strict(arguments.strict)
        .mask_features(arguments.mask_features)
        .interpret(arguments.interpret)
        .timeout(Duration::from_secs(arguments.timeout.into()));

    let cannot_write = |file: &PathBuf| format!("cannot write {}", file.display());
    if let Some(file) = &arguments.junit {
        fs::File::options().append(true).create(true).open(file).with_context(|| cannot_write(file))?;
    }
    let mut meter = Meter { is_terminal: io::stderr().is_terminal(), shown: Instant::now(), failed: 0 };
    let report = suite.run_with(|progress| meter.show(progress));
    say(&if arguments.json { report.to_json() } else { report.to_string() })?;
    if let Some(file) = arguments.junit {
        fs::write(&file, report.to_junit()).with_context(|| cannot_write(&file))?;
    }
    match report.fault() {
        Some(fault) => bail!(fault),
        None => Ok(()),
    }
}

/// Progress on standard error: a line that a terminal rewrites, or else one now and then.
struct Meter {
    is_terminal: bool,
    shown: Instant,
    failed: usize,
}

impl Meter {
    fn show(&mut self, Progress { outcome, done, total, .. }: Progress<'_>) {
        const ERASE_LINE: &str = "\r\x1b[K";
        self.failed += usize::from(matches!(outcome.verdict, Verdict::Failed(_)));
        let pause = Duration::from_millis(if self.is_terminal { 100 } else { 10_000 });
        if done < total && self.shown.elapsed() < pause {
            return;
        }
        self.shown = Instant::now();
        let line = format!("{done} of {total} cases, {} failed: {}", self.failed, outcome.group());
        let text = match (self.is_terminal, done == total) {
            (true, true) => ERASE_LINE.into(),
            (true, false) => format!("{ERASE_LINE}{line}"),
            (false, true) => String::new(),
            (false, false) => line + "\n",
        };
        io::stderr().write_all(text.as_bytes()).ok();
    }
}
