//! Worker processes. A worker reads a request from each line of its input, and prints a marked line for each reply.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::session::{Reply, Request, Session};
use crate::suite::Subject;

/// Holds the subject, in a worker.
const VARIABLE: &str = "UMAT_CONFORM_WORKER";
/// Sets replies apart from what a plugin or a test harness prints.
const MARK: &str = "\u{1e}umat-conform ";

/// In a worker, answers requests until there are no more, and ends the process.
pub(crate) fn serve_if_asked() {
    let Some(subject) = env::var(VARIABLE).ok().and_then(|text| serde_json::from_str::<Subject>(&text).ok()) else {
        return;
    };
    // Input is read on a thread of its own, so that a worker that hangs still ends with its supervisor.
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        let lines = io::stdin().lines().map_while(Result::ok);
        lines
            .filter_map(|line| serde_json::from_str::<Request>(&line).ok())
            .for_each(|request| drop(sender.send(request)));
        std::process::exit(0);
    });
    let mut session = None;
    loop {
        // The sender lives until the process ends.
        let Ok(request) = requests.recv() else { continue };
        let reply = serde_json::to_string(&Session::answer(&mut session, &subject, &request)).unwrap_or_default();
        writeln!(io::stdout(), "{MARK}{reply}").ok();
    }
}

/// What a worker is started with: this program's own arguments, or in a test those that run that test alone.
pub(crate) fn arguments() -> Vec<std::ffi::OsString> {
    // Cargo ends a test's file name with a hash.
    let program = env::current_exe().unwrap_or_default();
    let hash = program.file_stem().and_then(|name| name.to_str()?.rsplit_once('-')).unwrap_or_default().1;
    let is_test = hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok();
    match thread::current().name() {
        Some(test) if is_test && test != "main" => {
            ["--exact", test, "--include-ignored", "--nocapture"].map(Into::into).into()
        }
        _ => env::args_os().skip(1).collect(),
    }
}

/// Why a worker gave no reply.
pub(crate) enum Silence {
    Hung,
    Ended(String),
}

pub(crate) struct Process {
    child: Child,
    replies: Receiver<Reply>,
}

impl Process {
    pub(crate) fn start(subject: &Subject, arguments: &[std::ffi::OsString]) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(arguments).env(VARIABLE, serde_json::to_string(subject)?);
        if subject.plugin.is_some() {
            command.env_remove("UMAT_PLUGIN_PATH");
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                let (other, reply) = line.split_once(MARK).unwrap_or((&line, ""));
                if !other.is_empty() && other != "running 1 test" {
                    eprintln!("{other}");
                }
                if let Ok(reply) = serde_json::from_str(reply) {
                    sender.send(reply).ok();
                }
            }
        });
        Ok(Self { child, replies })
    }

    pub(crate) fn ask(&mut self, request: &Request, timeout: Duration) -> Result<Reply, Silence> {
        if let (Some(input), Ok(line)) = (&mut self.child.stdin, serde_json::to_string(request)) {
            // A worker that has ended shows that below.
            writeln!(input, "{line}").ok();
        }
        match self.replies.recv_timeout(timeout) {
            Ok(reply) => Ok(reply),
            Err(RecvTimeoutError::Timeout) => Err(Silence::Hung),
            Err(RecvTimeoutError::Disconnected) => Err(Silence::Ended(self.end(timeout).unwrap_or_default())),
        }
    }

    /// Lets the worker end by itself, as a sanitizer needs for its report, and says how it went if not well.
    pub(crate) fn end(&mut self, timeout: Duration) -> Option<String> {
        drop(self.child.stdin.take());
        let start = Instant::now();
        while start.elapsed() < timeout {
            match self.child.try_wait() {
                Ok(None) => thread::sleep(Duration::from_millis(2)),
                Ok(Some(status)) => return (!status.success()).then(|| status.to_string()),
                Err(error) => return Some(error.to_string()),
            }
        }
        Some("it hung".into())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
