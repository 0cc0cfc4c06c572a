//! Plugins that were built before or after this host.

use umat_conformance::{Level, Suite};

use crate::plugin::{self, CURRENT, Change, FROZEN};

fn assert_works(name: &str, header: &str, changes: &[Change]) {
    let suite = Suite::plugin(plugin::build(name, header, changes)).level(Level::Smoke).jobs(1);
    let report = ["abi", "streams", "add", "gaussian_blur", "binning"].into_iter().fold(suite, Suite::filter).run();
    assert!(report.is_success(), "{report}");
}

#[test]
fn a_plugin_built_from_the_frozen_header_passes() {
    assert_works("frozen", FROZEN, &[]);
}

#[test]
fn what_follows_a_shorter_table_is_not_read() {
    let shorter = ".size = offsetof(umat_hal_plugin, event_elapsed), .event_elapsed = (void *)abort,";
    let path = plugin::build("shortest", CURRENT, &[("src/plugin.c", ".size = sizeof table,", shorter)]);
    // The table ends before the operators' entries, so the device has none.
    let report = Suite::plugin(path).filter("streams").filter("add").jobs(1).run();
    assert!(report.failed() == 0 && report.fault().unwrap().contains("no operator was tested"), "{report}");
}

#[test]
fn a_shorter_table_passes() {
    assert_works(
        "shorter",
        CURRENT,
        &[("src/plugin.c", ".size = sizeof table,", ".size = offsetof(umat_hal_plugin, kernel_create),")],
    );
}

#[test]
fn a_longer_table_passes() {
    let longer = "static struct { umat_hal_plugin known; void (*later[8])(void); } longer; longer.known = table; \
                  longer.known.size = sizeof longer; longer.later[0] = abort; *plugin = &longer.known;";
    assert_works("longer", CURRENT, &[("src/plugin.c", "*plugin = &table;", longer)]);
}
