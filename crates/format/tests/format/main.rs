//! Loads scenarios and experiments through the public interface.

mod corpus;
mod experiments;
mod hosted;
mod long_form;
mod plans;
mod refusals;
mod retry;
mod round_trip;

use std::path::Path;

use wiretrial_base::Diagnostic;
use wiretrial_format::{LoadOptions, Scenario};

fn try_load_in(folder: &Path, text: &str) -> Result<Scenario, Vec<Diagnostic>> {
    Scenario::from_text(text, "test.yaml", folder, &LoadOptions::default())
}

fn load_in(folder: &Path, text: &str) -> Scenario {
    try_load_in(folder, text).unwrap_or_else(|problems| panic!("{problems:#?}"))
}

/// Loads `text` where it can find no other file.
fn load(text: &str) -> Scenario {
    load_in(Path::new("no-such-folder"), text)
}

/// Both long forms load, without any other file, to the same scenario.
fn assert_stands_alone(scenario: &Scenario) {
    for text in [scenario.canonical_json(), scenario.to_yaml()] {
        let again = load(&text);
        assert_eq!(again.differences(scenario), Vec::<String>::new());
        assert_eq!(again.plan().hash, scenario.plan().hash);
        assert_eq!(again.plan().timeline, scenario.plan().timeline);
        let links = again.plan().topology.links().iter().zip(scenario.plan().topology.links());
        for (one, other) in links {
            assert_eq!((&one.impairments, one.queues), (&other.impairments, other.queues));
            assert!(one.model == other.model, "the model of {}", one.name);
        }
    }
}

const FLOW: &str = "{ id: w, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: 1000b }";

/// A scenario of 10 s with the link `l` from `a` to `b` and the flow `w`. Each of `changes` replaces
/// or adds a top-level key; `link: …` adds to the link's keys instead.
fn sketch(changes: &[&str]) -> String {
    let link = changes.iter().find_map(|change| change.strip_prefix("link: ")).unwrap_or_default();
    let topology =
        format!("topology:\n  nodes: [a, b]\n  links:\n    - {{ id: l, between: [a, b], {link} }}");
    let workloads = format!("workloads: [{FLOW}]");
    let key = |line: &str| line.trim_start_matches('^').split(':').next().map(str::to_owned);
    let mut lines = vec!["version: 0", "name: t", "duration: 10s", &topology, &workloads];
    lines.retain(|line| changes.iter().all(|change| key(change) != key(line)));
    lines.extend(changes.iter().filter(|change| !change.starts_with("link: ")));
    lines.join("\n")
}

/// A folder with small data files of each kind.
fn data_folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let samples: String = (0..200).map(|sample| format!("{sample}\n")).collect();
    let files = [
        ("samples.txt", samples.as_str()),
        ("link.csv", "time,rate,delay\n0s,1mbit,5ms\n1s,2mbit,20ms\n"),
        ("stall.csv", "time,rate\n0s,1mbit\n1s,0bit\n"),
        ("cell.down", "1\n1\n5\n200\n"),
        ("packets.csv", "0ms,100b\n7ms,1400b\n"),
    ];
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}
