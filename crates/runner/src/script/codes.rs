//! What can go wrong around a script.

wiretrial_base::codes! {
    script_broken(file, cause) = "script.broken",
        "cannot load {file}: {cause}",
        "mend the script; `wiretrial validate` loads it without running a section";
    script_cut_short(cause) = "script.cut_short",
        "the script ended early: {cause}",
        "to leave a script, end a section with `goto=[\"exit\"]`";
    section_exception(cause) = "section.exception",
        "{cause}",
        "a failed `assert` is FAILED, and any other exception ERRORED";
    script_python(python, cause) = "script.python",
        "cannot run scripts with {python}: {cause}",
        "set WIRETRIAL_PYTHON to a Python, 3.11 or later, that has the `wiretrial` package";
    script_system() = "script.system",
        "scripts run only on Linux and macOS",
        "on Windows, use WSL 2, or call the Python library from pytest";
    script_package(python) = "script.package",
        "{python} has no `wiretrial` package, which scripts need",
        "install the package for that Python from a release's wheel or a clone (it is not on PyPI), or set WIRETRIAL_PYTHON to one that has it";
    script_protocol(cause) = "script.protocol",
        "cannot understand the script's Python: {cause}",
        "use the `wiretrial` package and the command of one version";
    script_not_replayed(path) = "script.not_replayed",
        "{path} is the result of a script",
        "name the folder of a run that it made, or run the script again";
    selection_invalid(option, word, cause) = "selection.invalid",
        "cannot read {word} for `{option}`: {cause}",
        "give names, or an expression such as \"And('^Bgp', Not('soak'))\"";
    selection_empty(options) = "selection.empty",
        "{options} selects nothing to run",
        "a section runs only if its container is selected too; `--groups` looks at a Testcase's `groups`";
    datafile_invalid(expected, found) = "datafile.invalid",
        "expected {expected}, found {found}",
        "a datafile has `parameters`, `common_setup`, `testcases` by class, and `common_cleanup`";
    manifest_invalid(expected, found) = "manifest.invalid",
        "expected {expected}, found {found}",
        "a manifest has `version: 1`, `type: easypy`, `arguments` and `profiles.<name>.arguments`";
    manifest_argument(name) = "manifest.argument",
        "`wiretrial run` has no option {name} that a manifest can set",
        "`arguments` are its long options without their dashes";
}
