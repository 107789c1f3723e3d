//! Tests that start real labs. All their traffic stays inside those labs.

/// Makes a test of each function.
#[cfg(target_os = "linux")]
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub(crate) const TESTS: &[(&str, fn())] =
            &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}

#[cfg(target_os = "linux")]
mod engine;
#[cfg(target_os = "linux")]
mod nodes;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod rig;

#[cfg(not(target_os = "linux"))]
fn main() {}

#[cfg(target_os = "linux")]
fn main() -> std::process::ExitCode {
    use libtest_mimic::{Arguments, Trial};

    wiretrial_kernel::keep_lab_if_asked();
    if std::env::args().nth(1).is_some_and(|word| word == engine::ARGUMENT) {
        return engine::run();
    }
    let skip = rig::labs_are_forbidden();
    let tests = [engine::TESTS, nodes::TESTS, processes::TESTS, programs::TESTS].concat();
    let trials = tests.into_iter().map(|(name, test)| {
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(name.trim_start_matches("kernel::"), run).with_ignored_flag(skip)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
