//! What can keep an experiment from starting, apart from its document.

wiretrial_base::codes! {
    secret_missing(name, folder) = "secret.missing",
        "the secret `{name}` is not set",
        "set the variable WIRETRIAL_SECRET_{name}, put a file `{name}` in {folder}, or run `wiretrial secret set {name}`";
    secret_name_invalid(name) = "secret.name_invalid",
        "{name} cannot name a secret",
        "use up to 128 letters, digits and `_`, not beginning with a digit";
    secret_too_large(name, max) = "secret.too_large",
        "the secret `{name}` is larger than {max} bytes",
        "check that it was given the right file";
    secret_empty(name) = "secret.empty",
        "no value was given for the secret `{name}`",
        "type or pipe one in; `wiretrial secret delete {name}` removes a secret";
    secret_not_text(name) = "secret.not_text",
        "the secret `{name}` is not UTF-8 text",
        "save it with the encoding UTF-8, or as Base64 if it is binary";
    secret_not_stored(name) = "secret.not_stored",
        "no secret `{name}` is stored",
        "`wiretrial secret list` names those that are";
    secret_store(path, cause) = "secret.store",
        "cannot use the secrets in {path}: {cause}",
        "mend or remove it, or give the secret as a variable WIRETRIAL_SECRET_<NAME>";
    secret_in_scenario(name) = "secret.in_scenario",
        "the value of the secret `{name}` is written in the scenario, its files or its params, which are stored with the result",
        "name it as a secret there too; if it is only a common word, choose a longer secret";
    run_limit_range(limit, max) = "run.limit_range",
        "a time limit of {limit} is out of range",
        "give one above zero and up to {max}";
    run_too_many(max) = "run.too_many",
        "this makes more than {max} runs",
        "use a smaller matrix or fewer repetitions, or split it over several commands";
    run_emulators_only(file) = "run.emulators_only",
        "{file} looks like a file of emulators, which has nothing to run",
        "serve them with `wiretrial emulate`";
    run_fixed_port(address) = "run.fixed_port",
        "runs cannot go at once, since each listens on {address}",
        "leave out `--jobs`";
    option_link(file) = "option.link",
        "{file} is a scenario, which has links of its own",
        "leave out the link's flags, and give the scenario's link a `profile` or those values";
    option_server(file) = "option.server",
        "{file} is not an experiment, and only those can be sent to a server",
        "leave out `--server`, and unset WIRETRIAL_SERVER";
    server_foreign(server, answer) = "server.foreign",
        "{server} does not answer as wiretrial does: it sent {answer}",
        "give the address that `wiretrial serve` printed, and check any proxy before it";
    server_lost(server, cause) = "server.lost",
        "no answer from the server {server}: {cause}",
        "check that `wiretrial serve` is running there; a run that has begun goes on, and keeps its report on the server";
    server_token(server) = "server.token",
        "the server {server} did not get its token",
        "give it with `--token-file` or in WIRETRIAL_TOKEN; the server keeps it in `token` in its data folder";
    option_needs_set(option) = "option.needs_set",
        "{option} is for a set of runs",
        "add `--repetitions N`";
    option_needs_auto() = "option.needs_auto",
        "`--max-repetitions` is for a set that chooses its own size",
        "add `--repetitions auto`, or give the size with `--repetitions N` alone";
    option_nothing_to_decide() = "option.nothing_to_decide",
        "`--repetitions auto` runs until the bounds on intervals and shares are decided, and this scenario has none",
        "add a check with `ci95-low`, `ci95-high`, `ci-low`, `ci-high` or `share`, or give a number of runs";
    option_auto_experiment(file) = "option.auto_experiment",
        "`--repetitions auto` needs something to decide, and {file} is an experiment, which has no bounds",
        "say how many of its runs must pass, as with `--share 95%`, or give a number of runs";
    check_needs_set(key) = "check.needs_set",
        "`{key}` needs a set of runs",
        "add `--repetitions N`, write `repetitions` under `expect`, or bound the one run with `value`";
    store_newer(path, version, newest) = "store.newer",
        "{path} is of version {version}, and this wiretrial reads up to version {newest}",
        "a later wiretrial wrote it: use that one, or a newer";
    runs_not_found(name) = "runs.not_found",
        "the history has no run {name}",
        "`wiretrial runs` lists the kept ones";
    compare_not_set(name) = "compare.not_set",
        "{name} is neither a set nor a sweep",
        "name two results made with `--repetitions`, or two runs of an experiment with a `load`; `wiretrial runs` lists the kept ones";
    compare_needs_sets() = "compare.needs_sets",
        "two single runs give no interval, which `--fail-on-regression`, `--metric` and `--confidence` need",
        "run the experiment with `--repetitions 5` or more, before and after, and compare those sets";
    compare_axes(a, b) = "compare.axes",
        "A varies {a}, but B varies {b}",
        "compare two sets, or two sweeps over the same parameters";
    compare_no_runs() = "compare.no_runs",
        "there is no point at which both A and B have runs",
        "the points of two sweeps are matched by their values; a result that was stopped early may have no runs";
    compare_metric_unknown(metric) = "compare.metric_unknown",
        "no run of A or B has the metric {metric}",
        "without `--metric`, `--json` lists all that they have";
    compare_no_better_way(metric) = "compare.no_better_way",
        "{metric} is neither better high nor better low, so it cannot regress",
        "give it a check with a floor or a ceiling, but not both, and run the file again";
    compare_tolerance_unit(metric, example) = "compare.tolerance_unit",
        "the tolerance is not in the unit of {metric}",
        "write a share, such as `5%`, or an amount, such as `{example}`";
    compare_level() = "compare.level",
        "a confidence level lies strictly between 0% and 100%",
        "write one such as `99%`";
    compare_no_load(a, b) = "compare.no_load",
        "neither {a} nor {b} measured a load",
        "only `http` nodes with a `load` are compared";
    limit_unknown(name) = "limit.unknown",
        "the file has no parameter {name}",
        "declare it under `params`; an experiment can also vary its link's `delay`, `jitter`, `loss` or `rate`";
    limit_conflict(name) = "limit.conflict",
        "{name} is varied, and also given a value",
        "give it only in `--vary`";
    limit_range(range, cause) = "limit.range",
        "{range} is not a range: {cause}",
        "write two values of one kind, such as `0%..20%`, `1mbit..10mbit` or `1..8`";
    limit_kind(kind, default, expected) = "limit.kind",
        "each end of the range is {kind}, but the parameter's default {default} is {expected}",
        "write the range as the default is written";
    limit_precision(precision, cause) = "limit.precision",
        "{precision} is not a precision: {cause}",
        "give a value of the parameter's kind, or a percentage of the range";
    limit_no_checks(name) = "limit.no_checks",
        "the scenario {name} has no checks that could stop holding",
        "say what must hold under `expect.checks`";
    matrix_empty(name) = "matrix.empty",
        "the matrix has no values for {name}",
        "give at least one";
    matrix_invalid(expected, found) = "matrix.invalid",
        "expected {expected}, found {found}",
        "a matrix file maps each name to a list of values, or lists maps from names to values";
    matrix_conflict(name) = "matrix.conflict",
        "{name} is given values in more than one way",
        "set it in only one of `--param`, `--matrix` and `--matrix-file`";
    matrix_too_large(points, max) = "matrix.too_large",
        "this sweep has {points} points, and the most is {max}",
        "use fewer values, or find a breaking point with `wiretrial limit`";
    matrix_confidence() = "matrix.confidence",
        "the points of this sweep differ in `statistic` or `confidence`",
        "run a sweep for each value, since its plots and tables show one kind of interval";
    matrix_changed(name) = "matrix.changed",
        "a file of {name} was changed during its sweep",
        "leave the files as they are until it has ended";
    matrix_unknown(name) = "matrix.unknown",
        "no file has a parameter {name}",
        "declare it under `params`, or take it out of the matrix";
}
