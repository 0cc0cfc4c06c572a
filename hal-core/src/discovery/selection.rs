//! Choosing a device, starting no more drivers than the choice needs.

use umat_hal_api::{DeviceKind, Error, ErrorKind, Result};

use super::candidate::{CPU, Candidate, Source};
use super::{backend, backend_names, parts, search};
use crate::Device;
use crate::log::{log, setting};
use crate::sync::Once;

/// Lower is better. Devices from `SOFTWARE` on are used only when named.
fn rank(device: &Device) -> u8 {
    match device.info().kind {
        DeviceKind::DiscreteGpu => 0,
        DeviceKind::Accelerator => 1,
        DeviceKind::IntegratedGpu => 2,
        _ => SOFTWARE,
    }
}
const SOFTWARE: u8 = 3;

fn devices_of(name: &str) -> Result<&'static [Device]> {
    let Some(candidate) = backend(name) else {
        if parts().preferred.contains(&name) {
            return Err(Error::new(ErrorKind::Unavailable, search::not_found(name)));
        }
        let names: Vec<_> = [CPU].into_iter().chain(backend_names()).collect();
        return Err(Error::new(
            ErrorKind::Unavailable,
            format!("no backend is named {name:?}; there are {}", names.join(", ")),
        ));
    };
    candidate.devices()
}

impl Device {
    /// The CPU backend. It loads no plugin and no driver.
    pub fn cpu() -> Self {
        static BACKEND: Once<Candidate> = Once::new();
        static DEVICE: Once<Device> = Once::new();
        *DEVICE.get_or_init(|| {
            let backend = BACKEND.get_or_init(|| Candidate::new(CPU.into(), Source::Linked(parts().cpu)));
            backend.devices().expect("the CPU backend needs nothing that can be missing")[0]
        })
    }

    /// The CPU, then every backend's devices. It starts every driver, but opens no device.
    pub fn all() -> Vec<Self> {
        let others = backend_names().into_iter().filter_map(|name| devices_of(name).ok()).flatten().copied();
        [Self::cpu()].into_iter().chain(others).collect()
    }

    /// Opens `cpu`, a numbered device such as `cuda:0`, or the best device of a backend such as `vulkan`.
    pub fn by_name(name: &str) -> Result<Self> {
        let lowered = name.trim().to_ascii_lowercase();
        let (backend, index) = match lowered.split_once(':') {
            Some((backend, index)) => {
                let malformed = |_| Error::invalid(format!("a device is named like cpu, cuda or cuda:0, got {name:?}"));
                (backend, Some(index.parse::<usize>().map_err(malformed)?))
            }
            None => (lowered.as_str(), None),
        };
        let unavailable = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Unavailable, format!("device {name:?} is unavailable: {why}"))
        };
        let devices =
            if backend == CPU { &[Self::cpu()] } else { devices_of(backend).map_err(|error| unavailable(&error))? };
        let chosen = index.map_or_else(|| devices.iter().min_by_key(|device| rank(device)), |index| devices.get(index));
        let names = || devices.iter().map(|device| device.name()).collect::<Vec<_>>().join(", ");
        chosen.ok_or_else(|| unavailable(&format_args!("its backend has only {}", names())))?.opened()
    }

    /// Opens a GPU by its place among all of them, discrete ones first. Each is counted once, under its best backend.
    pub fn gpu(index: usize) -> Result<Self> {
        let mut gpus: Vec<Self> = Vec::new();
        for devices in backend_names().into_iter().filter_map(|name| devices_of(name).ok()) {
            let earlier = gpus.clone();
            let is_gpu =
                |device: &&Self| matches!(device.info().kind, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu);
            let is_new = |device: &&Self| earlier.iter().all(|known| known.info().name != device.info().name);
            gpus.extend(devices.iter().filter(is_gpu).filter(is_new));
            gpus.sort_by_key(rank);
            if gpus.get(index).is_some_and(|gpu| rank(gpu) == 0) {
                break;
            }
        }
        let missing =
            || Error::new(ErrorKind::Unavailable, format!("there is no GPU {index}; {} were found", gpus.len()));
        gpus.get(index).ok_or_else(missing)?.opened()
    }

    /// Opens the device that `UMAT_DEVICE` names, or else the best real accelerator, or else the CPU.
    pub fn default_accelerator() -> Result<Self> {
        static CHOICE: Once<Device> = Once::new();
        let choose = || match setting("UMAT_DEVICE") {
            Some(name) => Self::by_name(&name.to_string_lossy()).map_err(|error| error.context("UMAT_DEVICE")),
            None => Ok(best_accelerator()),
        };
        CHOICE.get_or_try_init(choose).copied()
    }

    fn opened(self) -> Result<Self> {
        self.driver().map(|_| self)
    }
}

fn best_accelerator() -> Device {
    let mut reasons = Vec::new();
    // One pass for each rank, so that a discrete GPU under the first backend spares starting the others.
    for wanted in 0..=SOFTWARE {
        for name in backend_names() {
            let devices =
                devices_of(name).inspect_err(|error| reasons.extend((wanted == 0).then(|| format!("{name}: {error}"))));
            for device in devices.into_iter().flatten().filter(|device| rank(device) == wanted) {
                if wanted == SOFTWARE {
                    reasons.push(format!("{device} is a software driver, which is used only when named"));
                    continue;
                }
                match device.opened() {
                    Ok(device) => return device,
                    Err(error) => reasons.push(error.to_string()),
                }
            }
        }
    }
    let reasons = if reasons.is_empty() { "no backend was found".into() } else { reasons.join("; ") };
    log!(INFO, "the default accelerator is the CPU: {reasons}");
    Device::cpu()
}
