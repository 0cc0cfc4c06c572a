//! The C header, from the ABI's Rust definition.

use std::fs;
use std::path::Path;

use crate::Result;

/// The files of `hal-api/src/abi` that hold Rust's side only.
const RUST_ONLY: &[&str] = &["mod.rs", "growth.rs", "layout.rs"];

pub fn generate(here: &Path, abi: &Path) -> Result<String> {
    let mut sources = fs::read_dir(abi)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sources.retain(|source| !RUST_ONLY.iter().any(|name| source.ends_with(name)));
    sources.sort();

    let mut config = cbindgen::Config::from_file(here.join("cbindgen.toml"))?;
    // cbindgen leaves out strings, and the types that no function mentions, such as an extension's table.
    for source in &sources {
        let text = fs::read_to_string(source)?;
        config.export.include.extend(public_types(&text));
        config.after_includes.get_or_insert_default().extend(string_macros(&text));
    }
    let builder = cbindgen::Builder::new().with_config(config).with_src(here.join("entry.rs"));
    let mut header = Vec::new();
    sources.iter().fold(builder, cbindgen::Builder::with_src).generate()?.write(&mut header);
    // What Rust spells as a struct of no size is an incomplete type in C.
    Ok(String::from_utf8(header)?.replace(" {\n    uint8_t _opaque[0];\n}", ""))
}

/// A `#define` for each `CStr` constant, under its comment.
fn string_macros(source: &str) -> impl Iterator<Item = String> {
    source.split("\n\n").flat_map(|paragraph| paragraph.split(";\n")).filter_map(|item| {
        let (comment, constant) = item.split_once("pub const ")?;
        let (name, text) = constant.split_once(": &CStr = c")?;
        Some(format!("\n\n{}#define {name} {}", comment.replace("///", "//"), text.trim_end_matches(';')))
    })
}

fn public_types(source: &str) -> impl Iterator<Item = String> {
    let declarations =
        source.lines().filter_map(|line| line.strip_prefix("pub struct ").or(line.strip_prefix("pub type ")));
    declarations.filter_map(|declaration| declaration.split(' ').next()).map(str::to_owned)
}
