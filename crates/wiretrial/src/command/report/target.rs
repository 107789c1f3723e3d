//! Refuses the files that a report should not be written to.

use std::path::Path;

use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::{Experiment, load_emulators};
use wiretrial_format::{LoadOptions, Scenario};

/// A report may replace a report, but never a file to run, as `--junit *.yaml` would.
pub(crate) fn check_target(path: &Path) -> Result<(), Diagnostic> {
    let loads = || {
        Scenario::load(path, &LoadOptions::default()).is_ok()
            || Experiment::load(path, false).is_ok()
            || load_emulators(path, &Default::default()).is_ok()
    };
    if path.is_file()
        && (has_extension(path, &["yaml", "yml", "py", "tem"])
            || (has_extension(path, &["json"]) && loads()))
    {
        let message = format!("the report would replace {}, which is no report", path.display());
        return Err(Diagnostic::new("option.report", message)
            .with_help("name a file for the report, such as `report.xml`"));
    }
    Ok(())
}

/// `plot.png` would hold SVG, which nothing would then open.
pub(super) fn check_picture_name(path: &Path) -> Result<(), Diagnostic> {
    if has_extension(path, &["png", "pdf", "jpg", "jpeg", "eps"]) {
        let message = format!("{} would hold SVG", path.display());
        return Err(Diagnostic::new("option.report", message).with_help("end its name in .svg"));
    }
    Ok(())
}

fn has_extension(path: &Path, among: &[&str]) -> bool {
    path.extension().is_some_and(|it| among.iter().any(|name| it.eq_ignore_ascii_case(name)))
}
