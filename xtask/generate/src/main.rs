//! Writes the C header and the operator reference, or with `--check` fails if one is out of date.

#![forbid(unsafe_code)]

mod header;
mod reference;
mod sources;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match update(env::args().any(|argument| argument == "--check")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn update(check: bool) -> Result<()> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (root, api) = (here.join("../.."), here.join("../../hal-api/src"));
    for (file, text) in [
        ("hal-api/include/umat_hal.h", header::generate(here, &api.join("abi"))?),
        ("docs/operators.md", reference::generate(&api)?),
    ] {
        if !check {
            fs::write(root.join(file), text)?;
        } else if fs::read_to_string(root.join(file)).ok() != Some(text) {
            return Err(format!("{file} is out of date: run `cargo xtask generate`").into());
        }
    }
    Ok(())
}
