"""`run` and its keywords, `replay`, `report` and `doctor`."""

import asyncio
import json
import re
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from junitparser import JUnitXml

import wiretrial
from wiretrial import events


def test_a_run_gives_what_the_command_line_gives(lossy, binary):
    result = wiretrial.run(lossy, seed=7, params={"loss": "10%"})
    words = [binary, "run", lossy, "--seed=7", "-p", "loss=10%", "--json"]
    printed = json.loads(subprocess.check_output(words).splitlines()[0])
    assert isinstance(result, wiretrial.Result)
    assert result.raw["workloads"] == printed["workloads"]
    assert result["flow"].sent == 1000


def test_a_failed_check_is_a_result_that_tells_how_to_repeat_it(lossy):
    result = wiretrial.run(lossy.name, seed=7, params={"loss": "50%"})
    assert not result.passed
    assert "wiretrial run lossy.yaml -p loss=50% --seed 7" in result.expect.explain()


def test_a_scenario_object_runs_without_its_file_and_the_call_wins(lossy):
    scenario = wiretrial.Scenario.load(lossy, params={"loss": "100%"}).with_seed(3)
    lossy.unlink()
    first = wiretrial.run(scenario)
    second = wiretrial.run(scenario, seed=0, params={"loss": "0%"})
    assert (first.seed, first["flow"].lost) == (3, 1000)
    assert (second.seed, second["flow"].lost) == (0, 0)


def test_numbers_are_seconds_and_ratios(lossy):
    runs = wiretrial.run(lossy, repetitions=5, confidence=0.9, jobs=1, keep="all", settle=0.25)
    assert (runs.confidence.level, len(runs.results)) == (0.9, 5)
    for width in (0.1 + 0.15, "250ms", timedelta(milliseconds=250)):
        assert wiretrial.run(lossy, bin=width).raw["workloads"][0]["series"]["bin_ns"] == 250e6


def test_templates_run_once_and_as_sets():
    assert wiretrial.run("empty", timeout=5).passed
    assert len(wiretrial.run("empty", repetitions=5).runs) == 5
    assert wiretrial.run("empty", network="4g", loss=0.01, backend="sim").backend == "sim"


def test_a_scenario_without_a_file_is_repeated_from_its_result(lossy, binary):
    scenario = wiretrial.Scenario.from_yaml(lossy.read_text(), params={"loss": "50%"})
    result = wiretrial.run(scenario)
    words = re.search(r"wiretrial (run .*)", result.expect.explain())[1].split()
    again = subprocess.run([binary, *words, "--json"], capture_output=True).stdout.splitlines()[0]
    assert json.loads(again)["workloads"] == result.raw["workloads"]


@pytest.mark.parametrize("retry", [{"retries": 1, "retry_wait": 0}, "retries=1 retry_wait=0"])
@pytest.mark.parametrize(("flaky", "passed"), [(None, True), ("fail", False)])
def test_a_retry_gives_the_attempt_that_counts(with_program, kernel, write, retry, flaky, passed):
    write("once", '#!/bin/sh\ntest -e "$1" || ! touch "$1"').chmod(0o755)
    assert wiretrial.run(with_program("./once"), retry=retry, flaky=flaky).passed == passed


def test_a_matrix_gives_a_result_for_each_combination(lossy):
    results = wiretrial.run(lossy, matrix={"loss": ["0%", "100%"]})
    assert [result["flow"].lost for result in results] == [0, 1000]
    assert not results and not results.passed
    with pytest.raises(AssertionError, match="loss=100%"):
        results.raise_for_failures()


def test_a_matrix_of_one_is_still_a_list(lossy, write):
    results = asyncio.run(wiretrial.run_async(lossy, matrix_file=write("m.yaml", "loss: [0%]")))
    assert results and [result["flow"].lost for result in results] == [0]


def test_a_scenario_and_its_run_may_both_allow_outside_files(lossy):
    scenario = wiretrial.Scenario.load(lossy, allow_outside_files=True)
    assert wiretrial.run(scenario, allow_outside_files=True).passed


def test_a_plain_run_imports_only_what_it_needs(lossy):
    code = "import sys, wiretrial; wiretrial.run('lossy.yaml', out='out'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not {"dataclasses", "difflib", "html", "asyncio"} & set(loaded.split())


def test_a_name_may_look_like_a_flag(lossy):
    lossy.rename("--é x.yaml")
    assert wiretrial.run("--é x.yaml", out="-out").out_dir == Path("-out").absolute()


def test_results_go_to_a_temporary_folder_unless_a_place_is_named(lossy, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    (tmp_path / "temp").mkdir()
    with pytest.raises(ValueError):
        wiretrial.run(lossy, seed=-1)
    assert [wiretrial.run(lossy).out_dir] == list((tmp_path / "temp").iterdir())
    assert wiretrial.run(lossy, data_dir="a").out_dir.parent == tmp_path / "a" / "runs"
    monkeypatch.setenv("WIRETRIAL_DATA_DIR", "b")
    assert wiretrial.run(lossy).out_dir.parent == tmp_path / "b" / "runs"


def test_every_flag_of_the_command_is_a_keyword(binary):
    manual = subprocess.check_output([binary, "run", "--help"], text=True)
    names = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", manual, re.MULTILINE))
    otherwise = {"help", "json", "events", "param", "repetitions", "matrix", "matrix-file"}
    of_scripts = {"datafile", "uids", "groups", "max-failures"}
    keywords = {name.replace("-", "_") for name in names - otherwise - of_scripts}
    assert keywords - {"dask"} == wiretrial.RunOptions.__annotations__.keys() - {
        "executor",
        "params",
        "observer",
        "cancel",
    }


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seed": -1}, "`seed`"),
        ({"seed": True}, "`seed`"),
        ({"seed": [1]}, "`seed`"),
        ({"repetitions": 2}, "repetitions"),
        ({"jobs": 2}, "`jobs`"),
        ({"repetitions": 5, "confidence": 95}, "`confidence`"),
        ({"backend": "simulator"}, "`backend`"),
        ({"settle": -1}, "`settle`"),
        ({"settle": float("nan")}, "`settle`"),
        ({"recovery_basis": "x"}, "`recovery_basis`"),
        ({"timeout": 3}, "`timeout` is for experiments"),
        ({"packets": "no"}, "`packets`"),
        ({"params": "loss=1%"}, "`params`"),
        ({"working_dir": "absent"}, "`working_dir`"),
        ({"observer": 3}, "`observer`"),
        ({"retry": {"retrys": 1}}, "retrys"),
        ({"jitter": 0.005}, "`jitter` needs a `delay`"),
        ({"bin": 0}, "bin"),
        ({"capture": ["absent"]}, "absent"),
        ({"recovery_window": 0}, "`recovery_window`"),
    ],
)
def test_a_bad_option_is_a_value_error_that_names_the_keyword(lossy, options, words):
    with pytest.raises(ValueError, match=words) as caught:
        wiretrial.run(lossy, **options)
    assert not re.search(r"--\w", str(caught.value))


def test_a_misspelt_keyword_gets_a_hint(lossy):
    with pytest.raises(TypeError, match=r"'sead'\. Did you mean 'seed'"):
        wiretrial.run(lossy, sead=1)


def test_a_broken_scenario_raises_the_text_of_the_command_line(lossy, binary):
    lossy.write_text(lossy.read_text().replace("10ms", "10").replace("to: b", "to: c"))
    shown = subprocess.run([binary, "run", lossy], capture_output=True, text=True).stderr
    with pytest.raises(wiretrial.ScenarioError) as caught:
        wiretrial.run(lossy)
    assert str(caught.value) == shown.rstrip()
    assert len(caught.value.problems) == 2


@pytest.fixture
def with_program(write):
    text = """
        version: 0
        name: p
        duration: 10s
        until: p
        topology: {nodes: [a, b], links: [{id: l, between: [a, b]}]}
        workloads:
          - {id: p, kind: command, node: a, run: [PROGRAM, made]}
          - {id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b}
        """
    return lambda program: write("p.yaml", text.replace("PROGRAM", program))


def test_a_backend_that_cannot_run_it_says_so(with_program):
    with pytest.raises(wiretrial.CapabilityError, match='backend="kernel"') as caught:
        wiretrial.run(with_program("touch"), backend="sim")
    assert len(caught.value.refusals) == 1


def test_programs_run_in_the_working_dir_or_raise(with_program, kernel, tmp_path):
    (tmp_path / "work").mkdir()
    wiretrial.run(with_program("touch"), working_dir="work")
    assert (tmp_path / "work" / "made").exists()
    with pytest.raises(wiretrial.RunError, match="absent"):
        wiretrial.run(with_program("./absent"))


def test_an_observer_hears_the_run_in_order(lossy):
    heard = []
    wiretrial.run(lossy, observer=heard.append)
    assert events.Started(1.0) in heard[:-1]
    assert heard[-1] == events.Finished()


def test_a_replay_reproduces_a_run_and_one_of_a_set(lossy):
    result, heard = wiretrial.run(lossy), []
    again = wiretrial.replay(result.out_dir, observer=heard.append)
    assert again.reproduced
    assert again.result()["flow"].lost == result["flow"].lost
    assert events.Started(1.0) in heard
    runs = wiretrial.run(lossy, repetitions=5)
    assert wiretrial.replay(runs, run=4, out="again").reproduced
    with pytest.raises(ValueError, match="`run=1`"):
        wiretrial.replay(runs)


def test_reports_and_properties_are_those_of_the_command_line(lossy, binary):
    result = wiretrial.run(lossy, junit="junit.xml")
    printed = subprocess.check_output([binary, "report", result.out_dir], text=True)
    assert wiretrial.report(result.out_dir) == printed
    [suite] = JUnitXml.fromfile("junit.xml")
    properties = dict(wiretrial.junit_properties(result))
    assert properties["wiretrial.lossy.flow.sent"] == "1000"
    assert properties.items() <= {it.name: it.value for it in suite.properties()}.items()
    with pytest.raises(ValueError, match="`format`"):
        wiretrial.report(result, "pdf")


def test_doctor_agrees_with_the_command_line(binary):
    report = wiretrial.doctor()
    assert report.ok == (subprocess.run([binary, "doctor"], capture_output=True).returncode == 0)
    assert report.ok == (not report.problems)
    assert report.checks[0].title in report.explain()
