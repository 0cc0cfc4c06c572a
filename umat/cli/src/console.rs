//! What the command prints. Unlike `println!`, nothing here panics when a stream is closed.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::error::ErrorKind;

/// Prints to standard output. A reader that has left, as `head` does, is no reason to stop.
pub fn say(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Lines up rows of cells in columns.
pub fn table<const N: usize>(indent: &str, rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{:width$}", one_line(cell))).collect();
        format!("{indent}{}", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Prints an error as one line.
pub fn complain(message: &str) {
    writeln!(io::stderr(), "umat: {}", one_line(message)).ok();
}

/// Prints the help that was asked for, or in one line what is wrong with the arguments.
pub fn reject_arguments(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.print().ok();
    } else {
        let text = error.to_string();
        let paragraphs = text.trim_start_matches("error: ").split("\n\n");
        let reasons = paragraphs.take_while(|text| !text.starts_with("Usage:") && !text.starts_with("For more"));
        let reasons: Vec<_> = reasons.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        complain(&format!("{} (see --help)", reasons.join("; ")));
    }
    ExitCode::from(error.exit_code() as u8)
}

/// Escapes control characters, which file names and drivers' logs may hold.
pub fn one_line(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.trim_end().chars().map(escape).collect()
}
