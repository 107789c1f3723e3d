//! What can keep a run from being shrunk.

wiretrial_base::codes! {
    shrink_passed(run) = "shrink.passed",
        "{run} passed, so there is no failure to shrink",
        "name a run that failed; `wiretrial runs` lists the kept ones";
    shrink_none_failed(set) = "shrink.none_failed",
        "no run of {set} failed by itself",
        "a bound on a mean or an interval is missed by no single run; give the check a `value`";
    shrink_interrupted(run) = "shrink.interrupted",
        "{run} was interrupted, so it has no failure to shrink",
        "let the run finish";
    shrink_not_set(run) = "shrink.not_set",
        "`--run` chooses a run of a set, and {run} is a single run",
        "leave out `--run`";
    shrink_no_run(run, count) = "shrink.no_run",
        "the set has no run {run}",
        "it has {count} runs, each numbered one above its `index` in runset.json";
    shrink_not_scenario(result) = "shrink.not_scenario",
        "{result} is not a scenario's run or set, and only those keep what was run",
        "put an experiment on a scenario's node with `kind: experiment`, and shrink a run of that";
    shrink_sweep(result) = "shrink.sweep",
        "{result} is a sweep, and not a run or a set",
        "run a failing point again with its `-p NAME=VALUE` and the sweep's `--seed`, and shrink that";
    shrink_not_repeated(run) = "shrink.not_repeated",
        "{run} did not fail in the same way when it was made again",
        "in real time, raise `--tries`; a failure that needs `--settle` cannot be written in a file";
    shrink_exists(file) = "shrink.exists",
        "{file} exists already",
        "choose another name, or replace it with `--force`";
}
