//! A set's runs do not depend on how they were made.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use wiretrial_runner::Keep;
use wiretrial_stats::Outcome;

use crate::random::Case;
use crate::rig::{Rig, Run, assert_binomial};

fn set_of(mut rig: Rig, runs: u64, jobs: usize, keep: Keep) -> Run {
    rig.options.repetitions = Some(runs);
    rig.options.jobs = NonZeroUsize::new(jobs);
    rig.options.keep = keep;
    rig.without_packets().run()
}

/// Every file below `folder` by its path, without its time stamp.
fn contents(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = contents(&entry.path()).into_iter();
            files.extend(inner.map(|(path, text)| (format!("{name}/{path}"), text)));
            continue;
        }
        let mut text = fs::read_to_string(entry.path()).unwrap();
        if let Some(at) = text.find("\"started_at\"") {
            text.replace_range(at..at + text[at..].find('Z').unwrap(), "\"started_at\":\"");
        }
        files.insert(name, text);
    }
    files
}

fn assert_jobs_write_the_same(keep: Keep) {
    for case in (0..10).map(Case::new) {
        let expect = "expect: { checks: [{ metric: f0.loss_ratio, from: 1s, value: < 20% }] }";
        let [one, two] =
            [1, 2].map(|jobs| contents(&set_of(case.rig().with(expect), 6, jobs, keep).folder));
        assert!(one.keys().eq(two.keys()));
        for (path, text) in one {
            assert!(two[&path] == text, "{path} differs");
        }
    }
}

#[test]
fn one_job_and_two_write_the_same_bytes() {
    assert_jobs_write_the_same(Keep::Failing);
}

#[test]
fn one_job_and_two_write_the_same_bytes_when_all_runs_are_kept() {
    let files = contents(&set_of(Rig::link("1s", "").steady(1), 5, 1, Keep::All).folder);
    let [first, second] = ["run-001/result.json", "run-002/result.json"]
        .map(|path| serde_json::from_str::<serde_json::Value>(&files[path]).unwrap());
    assert_eq!(first["metrics"], second["metrics"]);
    assert_jobs_write_the_same(Keep::All);
}

#[test]
fn a_run_is_the_same_with_a_folder_without_one_and_alone() {
    for case in (10..30).map(Case::new) {
        let [brief, full] = [Keep::Failing, Keep::All].map(|keep| set_of(case.rig(), 5, 1, keep));
        let (brief, full) = (brief.set(), full.set());
        assert_eq!((&brief.metrics, &brief.partial), (&full.metrics, &full.partial));

        let last = &brief.runs[4];
        let alone = case.rig().seed(last.seed.0).without_packets().run();
        assert_eq!((&alone.record().digest, &last.directory), (&last.digest, &None));
        for metric in brief.metrics.iter().filter(|metric| metric.name != "passed") {
            assert_eq!(
                metric.values.to_vec().last(),
                alone.record().metrics.get(&metric.name),
                "{}",
                metric.name
            );
        }
    }
}

/// One packet a run, which must arrive in 90% of runs.
fn one_packet(loss: &str) -> Rig {
    let check = "{ metric: w.lost, value: < 1, share: '>= 90%' }";
    Rig::forward("1s", &format!("loss: {loss}"))
        .steady(1)
        .with(&format!("expect: {{ repetitions: 5, checks: [{check}] }}"))
}

#[test]
fn luck_does_not_pass_for_proof() {
    // Clopper-Pearson's lower end for n of n is 0.025^(1/n), which passes 90% at n = 36.
    for (runs, outcome) in
        [(5, Outcome::Undecided), (35, Outcome::Undecided), (36, Outcome::Passed)]
    {
        assert_eq!(set_of(one_packet("0%"), runs, 2, Keep::Failing).set().outcome, outcome);
    }
}

#[test]
fn runs_are_independent_and_the_failing_seeds_fail_again() {
    let run = set_of(one_packet("3%"), 2000, 2, Keep::Failing);
    let set = run.set();
    assert_binomial(set.failing_seeds.len() as u64, 2000, 0.03);
    assert!(set.passed);
    for seed in &set.failing_seeds[..5] {
        assert_eq!(Rig::forward("1s", "loss: 3%").steady(1).seed(seed.0).run().lost(), [0]);
    }
}
