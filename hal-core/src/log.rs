//! Lines for people: `tracing` events, which also go to standard error as `UMAT_LOG` says.

use std::io::Write;

use tracing::Level;
use tracing::level_filters::LevelFilter;

use crate::sync::Once;

/// `log!(WARN, "format", ..)`.
macro_rules! log {
    ($level:ident, $($text:tt)*) => {
        $crate::log::write(tracing::Level::$level, format_args!($($text)*))
    };
}
pub(crate) use log;

pub(crate) fn write(level: Level, text: std::fmt::Arguments<'_>) {
    // `tracing` wants each event's level to be a constant.
    match level {
        Level::ERROR => tracing::error!(target: "umat", "{text}"),
        Level::WARN => tracing::warn!(target: "umat", "{text}"),
        Level::INFO => tracing::info!(target: "umat", "{text}"),
        _ => tracing::debug!(target: "umat", "{text}"),
    }
    if level <= printed_level() {
        let line = format!("umat: {}: {text}\n", level.as_str().to_lowercase());
        // A closed standard error is no reason to fail a call.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

fn printed_level() -> LevelFilter {
    static SETTING: Once<Option<LevelFilter>> = Once::new();
    let setting = SETTING.get_or_init(|| setting("UMAT_LOG")?.to_str()?.parse().ok());
    // A program with a subscriber of its own has chosen where warnings go.
    setting.unwrap_or(if tracing::dispatcher::has_been_set() { LevelFilter::OFF } else { LevelFilter::WARN })
}

/// An environment variable, unless it is unset or empty.
pub(crate) fn setting(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
