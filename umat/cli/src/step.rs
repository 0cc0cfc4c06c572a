//! One `OP[:key=value,...]` argument of `umat run`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use umat_hal_api::spec::{Attributes, OperatorSpec};

/// An operator with its attributes, and the files that hold its further inputs.
pub struct Step<'a> {
    pub attributes: Attributes,
    /// An entry for each input after the first.
    pub files: Vec<Option<&'a Path>>,
}

impl<'a> Step<'a> {
    pub fn parse(argument: &'a str) -> Result<Self> {
        let (name, settings) = argument.split_once(':').unwrap_or((argument, ""));
        let spec = umat::operator(name)?;
        let name = spec.short_name();
        let (Some((first, further)), [_]) = (spec.inputs.split_first(), spec.outputs) else {
            bail!("{name}: a step must take an image and give one result");
        };

        let mut step = Self { attributes: Attributes::new(spec), files: vec![None; further.len()] };
        let mut seen = Vec::new();
        for setting in split_settings(settings) {
            let pair = setting.split_once('=').map(|(key, value)| (key.trim(), value));
            let (key, value) = pair.with_context(|| format!("{name}: expected key=value, got {setting:?}"))?;
            ensure!(!seen.contains(&key), "{name}: {key} is given twice");
            ensure!(key != first.name, "{name}: {key} is IN or the result of the step before, and cannot be set");
            if let Some(index) = further.iter().position(|input| input.name == key) {
                ensure!(!value.is_empty(), "{name}: {key} needs a file, as in {key}=other.png");
                step.files[index] = Some(Path::new(value));
            } else {
                step.attributes.parse(key, value)?;
            }
            seen.push(key);
        }
        for (input, file) in further.iter().zip(&step.files) {
            ensure!(input.optional || file.is_some(), "{name}: it needs another input, given as {}=FILE", input.name);
        }
        Ok(step)
    }

    pub fn spec(&self) -> &'static OperatorSpec {
        self.attributes.spec()
    }
}

/// Splits at each comma that a `key=` follows. Any other belongs to a value, such as a file's name.
fn split_settings(text: &str) -> Vec<&str> {
    let starts_with_key = |rest: &str| rest.split_once('=').is_some_and(|(key, _)| !key.contains(','));
    let (mut settings, mut start) = (Vec::new(), 0);
    for (comma, _) in text.match_indices(',').filter(|(comma, _)| starts_with_key(&text[comma + 1..])) {
        settings.push(&text[start..comma]);
        start = comma + 1;
    }
    settings.push(&text[start..]);
    settings.retain(|setting| !setting.is_empty());
    settings
}
