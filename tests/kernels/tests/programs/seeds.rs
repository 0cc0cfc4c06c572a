//! Which programs a test runs.

use std::sync::Mutex;

use umat_kernel_tests::Program;

/// Few enough for software drivers to compile, and enough to cover the IR.
pub const DEFAULT_COUNT: u64 = 12;

/// Checks programs in parallel, by default `usual` of them, and fails with all that went wrong.
pub fn check_programs(usual: u64, check: impl Fn(&Program) -> Result<(), String> + Sync) {
    let count = setting("UMAT_TEST_PROGRAMS").unwrap_or(usual);
    let first = setting("UMAT_TEST_SEED").unwrap_or(0);
    assert!(count > 0, "UMAT_TEST_PROGRAMS must be at least 1");
    let failures = Mutex::new(Vec::new());
    umat_threads::for_each(count as usize, &|index| {
        let seed = first.wrapping_add(index as u64);
        if let Err(failure) = check(&Program::new(seed)) {
            failures.lock().unwrap().push(format!("UMAT_TEST_SEED={seed} UMAT_TEST_PROGRAMS=1: {failure}"));
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} of {count} programs failed:\n{}", failures.len(), failures.join("\n"));
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, got {text:?}")))
}
