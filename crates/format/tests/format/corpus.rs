//! The example files of the format's origin.

use std::path::{Path, PathBuf};

use wiretrial_format::{LoadOptions, Scenario};

/// The scenarios in a folder of the corpus; `None`, outside CI, if the corpus is absent.
fn scenarios(folder: &str) -> Option<Vec<PathBuf>> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let Ok(entries) = std::fs::read_dir(corpus.join(folder)) else {
        assert!(std::env::var_os("CI").is_none(), "{} is absent", corpus.display());
        eprintln!("skipped: {} is absent", corpus.display());
        return None;
    };
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension() == Some("yaml".as_ref())).collect();
    paths.sort();
    assert!(!paths.is_empty());
    Some(paths)
}

#[test]
fn every_valid_file_loads_and_its_long_form_stands_alone() {
    for path in scenarios("scenarios").into_iter().flatten() {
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
    for path in scenarios("scenarios/invalid").into_iter().flatten() {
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
