//! The same files on both backends.

use std::path::Path;
use std::thread;

use serde_json::Value;
use wiretrial_base::Time;

use crate::lab::{Lab, in_project};
use crate::needs::lacks;
use crate::rig::{Ended, assert_contains, entries};

/// The keys that place something on the scenario's clock.
const SCHEDULE: [&str; 10] =
    ["duration", "at", "every", "until", "outage", "start", "stop", "for", "stay", "begin"];
const LONGEST: Time = Time::from_millis(1500);
/// Labs mostly wait, but too many at once would starve each other's pumps.
const SIDE_BY_SIDE: usize = 7;

fn time(value: &Value) -> Option<Time> {
    value.as_str()?.parse().ok()
}

fn hasten(value: &mut Value, factor: u64) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| hasten(item, factor)),
        Value::Object(fields) => {
            for (key, value) in fields {
                match time(value).filter(|_| SCHEDULE.contains(&key.as_str())) {
                    Some(time) => *value = format!("{}ns", time.0 / factor).into(),
                    None => hasten(value, factor),
                }
            }
        }
        _ => {}
    }
}

/// Runs a short copy of `file` on `kernel`, and holds it against `sim` if that can run it.
fn check(lab: &Lab, file: &Path) {
    let mut scenario = Ended::of(lab.command("expand --json").arg(file)).with_code(0).json();
    let factor = time(&scenario["duration"]).unwrap().0.div_ceil(LONGEST.0);
    hasten(&mut scenario, factor);
    let name = file.file_name().unwrap().to_str().unwrap();
    lab.write(name, &scenario.to_string());
    let run = |backend| {
        Ended::of(&mut lab.command(&format!("run {name} --json --seed 3 --backend {backend}")))
    };
    let (real, simulated) = (run("kernel"), run("sim"));

    if name == "program-under-test.yaml" {
        let real = real.with_code(4);
        assert_contains(&(real.stdout + &real.stderr), "my-server");
    } else if real.json()["tcp"].as_array().is_some_and(|transfers| !transfers.is_empty()) {
        // Real TCP never runs as its model does to the byte.
        let simulated = Some(simulated).filter(|it| !it.stdout.contains("backend.refused"));
        for result in [real].into_iter().chain(simulated).map(|ended| ended.with_code(0).json()) {
            for transfer in result["tcp"].as_array().unwrap() {
                assert!(transfer["bytes_received"].as_u64() > Some(0), "{name}: {transfer}");
            }
        }
    } else {
        let [real, simulated] = [real, simulated].map(|ended| ended.with_code(0).json());
        assert_eq!((&real["backend"], &real["lab"]["valid"]), (&"kernel".into(), &true.into()));
        assert!(simulated["digest"].is_string() || simulated["runs"].is_array());
        for key in ["digest", "runs/0/digest", "runs/4/digest", "metrics"] {
            let pointer = format!("/{key}");
            assert_eq!(real.pointer(&pointer), simulated.pointer(&pointer), "{key} of {name}");
        }
    }
}

fn check_folder(lab: &Lab, folder: &Path, at_least: usize) {
    let mut files = entries(folder);
    files.retain(|file| file.extension().is_some_and(|it| it == "yaml"));
    assert!(files.len() >= at_least, "{files:?}");
    for batch in files.chunks(SIDE_BY_SIDE) {
        thread::scope(|scope| {
            for file in batch {
                let thread = thread::Builder::new().name(file.display().to_string());
                thread.spawn_scoped(scope, || check(lab, file)).unwrap();
            }
        });
    }
}

#[test]
fn the_corpus_runs_and_its_generated_traffic_fares_as_in_virtual_time() {
    let Some(lab) = Lab::with(&[]) else { return };
    let corpus = in_project("../shared/corpus/scenarios");
    if !lacks("the corpus", corpus.exists()) {
        check_folder(&lab, &corpus, 27);
    }
}

#[test]
fn the_cases_give_equal_results_on_both_backends() {
    let Some(lab) = Lab::with(&[]) else { return };
    check_folder(&lab, &in_project("crates/wiretrial/tests/cases/both"), 4);
}
