//! Vulkan's validation layer, for every process that a command starts.

use std::fs::{self, File};
use std::io::{self, Read};
use std::process::Command;
use std::thread::{self, JoinHandle};

use crate::Result;
use crate::process::{Run, command, target};

const ENABLES: &str = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:\
                       VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT";

/// Collects what the layer says. It writes to a named pipe, because a test may swallow its children's output, and each
/// Vulkan instance would truncate a file.
pub struct Validation {
    /// Keeps the pipe from ending between one instance and the next.
    writer: File,
    reader: JoinHandle<io::Result<Vec<u8>>>,
}

impl Validation {
    /// Turns the layer on for `tests`, with synchronization validation.
    pub fn watch(tests: &mut Command) -> Result<Self> {
        let folder = target()?.join("vulkan-validation");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        let (pipe, settings) = (folder.join("messages"), folder.join("vk_layer_settings.txt"));
        command("mkfifo", "").arg(&pipe).read()?;
        fs::write(
            &settings,
            format!(
                "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
                 khronos_validation.report_flags = error,warn,perf,info\n\
                 khronos_validation.log_filename = {}\n",
                pipe.display()
            ),
        )?;
        tests.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        tests.env("VK_LAYER_ENABLES", ENABLES).env("VK_LAYER_SETTINGS_PATH", settings);

        let writer = File::options().read(true).write(true).open(&pipe)?;
        let mut messages = File::open(&pipe)?;
        let reader = thread::spawn(move || {
            let mut log = Vec::new();
            messages.read_to_end(&mut log).map(|_| log)
        });
        Ok(Self { writer, reader })
    }

    /// Fails, and shows why, if the layer complained or never ran.
    pub fn finish(self) -> Result {
        drop(self.writer);
        let log = self.reader.join().map_err(|_| "the reader of Vulkan's messages panicked")??;
        let instances = judge(&String::from_utf8_lossy(&log)).inspect_err(|error| eprintln!("{error}"));
        let instances = instances.map_err(|_| "Vulkan validation failed: see above")?;
        eprintln!("Vulkan validation, with synchronization, was silent in {instances} instances.");
        Ok(())
    }
}

/// Counts the instances in which the layer announced synchronization validation.
fn judge(log: &str) -> Result<usize> {
    const COMPLAINTS: [&str; 3] = ["Validation Error", "Validation Warning", "Validation Performance Warning"];
    let complaints: Vec<_> = log.lines().filter(|line| COMPLAINTS.iter().any(|kind| line.contains(kind))).collect();
    if !complaints.is_empty() {
        let first = complaints[..complaints.len().min(20)].join("\n");
        return Err(format!("{first}\nVulkan's validation layer complained {} times.", complaints.len()).into());
    }
    let announces = |line: &&str| line.contains("Current Enables") && line.contains("SYNCHRONIZATION_VALIDATION");
    match log.lines().filter(announces).count() {
        0 => Err("No test loaded Vulkan's validation layer with synchronization validation.".into()),
        instances => Ok(instances),
    }
}

#[cfg(test)]
mod tests {
    use super::judge;

    const LOADED: &str = "Validation Information: Khronos Validation Layer Active:\n    \
                          Current Enables: VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION.\n";

    #[test]
    fn only_a_loaded_and_silent_layer_passes() {
        assert_eq!(judge(&LOADED.repeat(2)).unwrap(), 2);
        assert!(judge("").is_err());
        assert!(judge("Khronos Validation Layer Active:\n    Current Enables: None.\n").is_err());
        let hazard = format!("{LOADED}Validation Error: [ SYNC-HAZARD-READ-AFTER-WRITE ]\n");
        assert!(judge(&hazard).unwrap_err().to_string().contains("SYNC-HAZARD"));
    }
}
