//! The example files of the formats' origins.

use std::path::{Path, PathBuf};

use wiretrial_format::experiment::{Choices, Experiment, FileKind, kind_of};
use wiretrial_format::{LoadOptions, Scenario};

/// The files of one kind in a folder of the corpus; `None`, outside CI, if the corpus is absent.
fn files(folder: &str, extension: &str) -> Option<Vec<PathBuf>> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let Ok(entries) = std::fs::read_dir(corpus.join(folder)) else {
        assert!(std::env::var_os("CI").is_none(), "{} is absent", corpus.display());
        eprintln!("skipped: {} is absent", corpus.display());
        return None;
    };
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension() == Some(extension.as_ref())).collect();
    paths.sort();
    assert!(!paths.is_empty());
    Some(paths)
}

#[test]
fn every_valid_file_loads_and_its_long_form_stands_alone() {
    for path in files("scenarios", "yaml").into_iter().flatten() {
        let scenario = Scenario::load(&path, &LoadOptions::default());
        crate::assert_stands_alone(&scenario.unwrap_or_else(|problems| panic!("{problems:#?}")));
    }
}

#[test]
fn every_invalid_file_is_refused_at_its_faulty_lines() {
    let expected: [(&str, &[u32]); 14] = [
        ("both-and-forward", &[10]),
        ("bursty-missing-pause", &[10]),
        ("command-unknown-node", &[18]),
        ("duplicate-key", &[3]),
        ("expect-unknown-metric", &[13, 14, 15]),
        ("expression-kinds", &[12]),
        ("gilbert-elliott-incomplete", &[10]),
        ("link-to-itself", &[8]),
        ("misspelled-key", &[10]),
        ("mtu-out-of-range", &[9]),
        ("node-does-not-exist", &[8]),
        ("poisson-key-of-bursty", &[10]),
        ("probability-above-hundred", &[10]),
        ("profile-unknown", &[9]),
    ];
    for path in files("scenarios/invalid", "yaml").into_iter().flatten() {
        let problems = Scenario::load(&path, &LoadOptions::default()).unwrap_err();
        let mut lines: Vec<_> =
            problems.iter().map(|it| it.location.as_ref().unwrap().line).collect();
        lines.dedup();
        if let Some((_, faulty)) =
            expected.iter().find(|it| path.file_stem() == Some(it.0.as_ref()))
        {
            assert_eq!(lines, *faulty, "{problems:#?}");
        }
    }
}

#[test]
fn every_experiment_is_valid_and_is_the_same_once_saved() {
    for path in files("experiments", "json").into_iter().flatten() {
        let experiment = Experiment::load(&path, false).unwrap_or_else(|it| panic!("{it:#?}"));
        let plan = experiment.plan(&Choices::default()).unwrap_or_else(|it| panic!("{it:#?}"));
        assert_eq!(plan.cookies, !path.to_string_lossy().ends_with(".v3.json"), "{path:?}");
        crate::experiments::assert_survives_saving(&experiment);
    }
}

#[test]
fn every_file_is_told_by_its_content() {
    let folders =
        [("experiments", "json", FileKind::Experiment), ("scenarios", "yaml", FileKind::Scenario)];
    for (folder, extension, kind) in folders {
        for path in files(folder, extension).into_iter().flatten() {
            assert_eq!(kind_of(&std::fs::read_to_string(&path).unwrap()), kind, "{path:?}");
        }
    }
}
