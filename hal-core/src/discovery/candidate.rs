//! Something that may be a backend, and what came of loading and starting it.

use std::path::{Path, PathBuf};

use umat_hal_api::abi::umat_hal_entry;
use umat_hal_api::{Error, ErrorKind, Result};

use super::search;
use crate::Device;
use crate::driver::Plugin;
use crate::log::log;
use crate::sync::Once;

/// The name of the backend in [`Parts::cpu`](super::Parts::cpu), which no plugin may take.
pub(super) const CPU: &str = "cpu";

pub(super) enum Source {
    File(PathBuf),
    Linked(umat_hal_entry),
}

pub(super) struct Candidate {
    pub(super) name: String,
    source: Source,
    plugin: Once<Result<Plugin>>,
    devices: Once<Result<Vec<Device>>>,
}

impl Candidate {
    pub(super) fn new(name: String, source: Source) -> Self {
        Self { name, source, plugin: Once::new(), devices: Once::new() }
    }

    /// A candidate, if the file is named like a plugin.
    pub(super) fn from_file(path: PathBuf) -> Option<Self> {
        Some(Self::new(search::backend_name(&path)?.into(), Source::File(path)))
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::File(path) => Some(path),
            Source::Linked(_) => None,
        }
    }

    pub(super) fn origin(&self) -> String {
        self.path().map_or_else(|| format!("the built-in {} backend", self.name), |path| path.display().to_string())
    }

    pub(super) fn is_loaded(&self) -> bool {
        matches!(self.plugin.get(), Some(Ok(_)))
    }

    /// Why loading failed, if it was tried.
    pub(super) fn rejection(&self) -> Option<&Error> {
        self.plugin.get()?.as_ref().err()
    }

    pub(super) fn plugin(&self) -> Result<&Plugin> {
        let load =
            || self.load().map_err(unavailable).inspect_err(|error| log!(INFO, "skipped {}: {error}", self.origin()));
        self.plugin.get_or_init(load).as_ref().map_err(Error::clone)
    }

    fn load(&self) -> Result<Plugin> {
        let is_fit = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_');
        let plugin = match &self.source {
            Source::File(_) if self.name.is_empty() || self.name == CPU || !self.name.chars().all(is_fit) => {
                return Err(Error::failed(
                    "a backend's name has only lower-case letters, digits and underscores, and is not cpu",
                ));
            }
            Source::File(path) => Plugin::load(path)?,
            // SAFETY: whoever installed the runtime vouched for its entry points.
            Source::Linked(entry) => unsafe { Plugin::enter(*entry) }?,
        };
        if plugin.name != self.name {
            return Err(Error::failed(format!(
                "it calls itself {:?}, so its file must be {}",
                plugin.name,
                search::file_name(&plugin.name)
            )));
        }
        Ok(plugin)
    }

    /// Starts the driver. There is at least one device.
    pub(super) fn devices(&'static self) -> Result<&'static [Device]> {
        let plugin = self.plugin()?;
        plugin.check_process()?;
        let start = || {
            let is_cpu = self.name == CPU;
            let mut infos = plugin.start(is_cpu).map_err(unavailable)?;
            infos.iter_mut().filter(|_| !is_cpu).for_each(crate::probe::restrict);
            if infos.is_empty() {
                return Err(Error::new(ErrorKind::Unavailable, "its driver lists no device"));
            }
            let name = |index| if is_cpu { CPU.into() } else { format!("{}:{index}", self.name) };
            Ok((0..).zip(infos).map(|(index, info)| Device::new(name(index), plugin, index, info)).collect())
        };
        self.devices.get_or_init(start).as_deref().map_err(Error::clone)
    }
}

fn unavailable(error: Error) -> Error {
    Error::new(ErrorKind::Unavailable, error.message())
}
