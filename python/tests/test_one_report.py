"""One command with a scenario, an experiment and a script gives one of each report."""

import json
import subprocess

import pytest
from junitparser import Failure, JUnitXml
from junitparser.xunit2 import JUnitXml as RerunXml

SCRIPT = """
    from wiretrial import aetest

    print("loading")

    class Smoke(aetest.Testcase):
        @aetest.test
        def warms_up(self, steps, retry_count):
            print(f"<attempt {retry_count}>")
            with steps.start("connect"):
                assert retry_count > 0, "cold"

    class Broken(aetest.Testcase):
        @aetest.test
        def never(self):
            self.failed("no answer")

    class Measured(aetest.Testcase):
        @aetest.test
        def calls(self, wiretrial):
            wiretrial.run("wire.yaml")
"""
SCENARIO = """
    version: 0
    name: wire
    duration: 1s
    topology:
      nodes: [a, b]
      links: [{ id: wire, between: [a, b], both: { delay: 10ms } }]
    workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }]
"""
EXPERIMENT = {
    "version": 9,
    "name": "checkout",
    "nodes": [{"id": "start", "type": "start"}, {"id": "end", "type": "end"}],
}


@pytest.fixture
def output(binary, write):
    write("smoke.py", SCRIPT)
    write("wire.yaml", SCENARIO)
    write("checkout.json", json.dumps(EXPERIMENT))
    words = "run wire.yaml checkout.json smoke.py --retry retries=2 retry_wait=0"
    words += " --junit out.xml --report all.html"
    ended = subprocess.run([binary, *words.split()], capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1, ended.stderr
    return ended.stdout


def test_junit_has_a_case_a_test_with_its_earlier_attempts(output):
    suites = list(RerunXml.fromfile("out.xml"))
    assert [suite.name for suite in suites] == ["wire", "checkout", "smoke"]
    warms_up, never, calls = suites[2]
    assert warms_up.classname == "smoke.Smoke"
    assert warms_up.is_passed and calls.is_passed
    (flaky,) = warms_up.flaky_failures()
    assert "cold" in flaky.message
    assert (flaky.system_out, warms_up.system_out) == ("<attempt 0>", "<attempt 1>")
    assert [(type(it), it.message) for it in never.result] == [(Failure, "no answer")]
    assert len(never.rerun_failures()) == 2
    counted = JUnitXml.fromfile("out.xml")
    assert (counted.tests, counted.failures, counted.errors) == (1 + 2 + 3, 1, 0)


def test_there_is_one_tree_and_one_page(output, tmp_path):
    assert output.count("Task Result Details") == 1
    tasks = [line.split()[:2] for line in output.splitlines() if line.startswith("Task-")]
    assert tasks[:3] == [["Task-1:", "wire"], ["Task-2:", "checkout"], ["Task-3:", "smoke"]]
    assert "Task-3: smoke > Smoke passed on retry 1" in output
    assert output.split()[-3:] == ["Total", "Number", "5"]
    page = (tmp_path / "all.html").read_text(encoding="utf-8")
    assert page.count("<article>") == 3
    assert "attempt 0" in page and "attempt 1" in page and "<attempt" not in page


@pytest.mark.parametrize("kind", ["testcase", "testsection"])
def test_flaky_fail_fails_the_flaky_case_and_the_report(binary, write, tmp_path, kind):
    write("smoke.py", SCRIPT.replace('self.failed("no answer")', "pass"))
    write("wire.yaml", SCENARIO)
    words = f"run smoke.py --retry sections={kind} retry_wait=0 --flaky fail"
    words += " --junit out.xml --report all.md"
    ended = subprocess.run([binary, *words.split()], capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1, ended.stderr
    (suite,) = JUnitXml.fromfile("out.xml")
    assert [case.is_passed for case in suite] == [False, True, True]
    report = (tmp_path / "all.md").read_text(encoding="utf-8")
    assert "**FAILED**: 3 in all: 2 PASSED, 1 FAILED" in report and "passed on retry 1" in report
    kept = subprocess.run([binary, "report", "--json"], capture_output=True, timeout=60)
    record = json.loads(kept.stdout)
    assert (record["passed"], record["tree"]["result"]) == (False, "FAILED")
    subprocess.run([binary, "run", "wire.yaml"], check=True, capture_output=True, timeout=60)
    kept = subprocess.run([binary, "report", "--json"], capture_output=True, timeout=60)
    assert json.loads(kept.stdout)["scenario"]["name"] == "wire"


def test_two_scripts_of_one_name_are_told_apart_by_their_files(binary, write):
    files = ["a/smoke.py", "b/smoke.py", "a/other.py"]
    for file in files:
        write(file, "from wiretrial import aetest\nclass Case(aetest.Testcase): pass")
    subprocess.run([binary, "run", *files, "--junit", "out.xml"], capture_output=True, timeout=60)
    names = [
        (suite.name, case.classname) for suite in JUnitXml.fromfile("out.xml") for case in suite
    ]
    assert names == [(name, name) for name in ("a/smoke.py", "b/smoke.py", "other")]
