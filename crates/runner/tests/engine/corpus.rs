//! The example files of the format's origin, and a recorded LTE link.

use std::fs;
use std::path::{Path, PathBuf};

use wiretrial_base::Seed;
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_runner::{Options, Record};

use crate::rig::{Rig, Run, assert_accounted_for};

/// `None`, outside CI, if the corpus is absent.
fn corpus(folder: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(folder);
    if !path.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is absent", path.display());
        eprintln!("skipped: {} is absent", path.display());
        return None;
    }
    Some(path)
}

#[test]
fn every_udp_scenario_runs_and_meets_its_checks() {
    let Some(folder) = corpus("scenarios") else { return };
    let mut runs = 0;
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension() != Some("yaml".as_ref()) {
            continue;
        }
        println!("{}", path.display());
        let scenario = Scenario::load(&path, &LoadOptions::default()).unwrap();
        let plan = scenario.plan();
        if !plan.tcp.is_empty() || !plan.programs.is_empty() {
            continue;
        }
        let options = Options { seed: plan.seed.or(Some(Seed(1))), ..Options::default() };
        let run = Run::of(scenario, &options);
        assert!(run.kept.passed());
        if let Record::Run(record) = &run.kept {
            assert_accounted_for(&run);
            let mut flows = record.workloads.iter().map(|flow| &flow.measures);
            assert!(flows.all(|it| it.sent > 0 && (it.received > 0 || it.refused == it.sent)));
        }
        runs += 1;
    }
    assert!(runs > 0);
}

#[test]
fn the_lte_traces_replay_at_their_capacity() {
    let Some(folder) = corpus("traces") else { return };
    for name in ["ATT-LTE-driving-2016.down", "ATT-LTE-driving-2016.up"] {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        let pass: Vec<u64> = text.lines().map(|line| line.parse().unwrap()).collect();
        let period = pass[pass.len() - 1];
        let mut expected = vec![0; 250];
        for at_ms in (0..3).flat_map(|n| pass.iter().map(move |at| n * period + at)) {
            expected.get_mut(at_ms as usize / 1000).into_iter().for_each(|count| *count += 1);
        }
        // The first flow fills the queue at once, and the second keeps it full.
        let link = "model: { kind: trace, forward: { file: lte, format: mahimahi } }";
        let run = Rig::link("250s", link)
            .file("lte", &text)
            .sending(&[(0, 1472); 1000], "")
            .flow("more", "kind: udp-cbr, rate: 50mbit, packet-size: 1472b")
            .without_packets()
            .run();
        let mut found = vec![0; 250];
        for bin in ["w", "more"].iter().flat_map(|id| run.series(id)).filter(|bin| bin.bin < 250) {
            found[bin.bin as usize] += bin.by_arrival.received;
        }
        assert_eq!(found, expected, "{name}");
    }
}
