"""The pytest plugin, in suites that pytester runs."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from junitparser import Failure, JUnitXml, Properties

EXAMPLES = Path(__file__).parents[2] / "examples"
# 500 packets over a link of 20 ms.
STREAM = """
version: 0
name: stream
seed: 21
duration: 4s
params: { rtt: 40ms, loss: 1% }
topology:
  nodes: [near, far]
  links:
    - { id: path, between: [near, far], both: { delay: "{rtt / 2}", loss: "{loss}" } }
workloads:
  - { id: video, kind: udp-cbr, from: near, to: far, rate: 1mbit, packet-size: 1000b }
"""
CHECKED = f"""{STREAM}
expect:
  checks:
    - {{ name: little is lost, metric: video.loss_ratio, value: "< 5%" }}
    - {{ metric: video.delay.p99, value: "< {{rtt / 2 + 10ms}}" }}
"""
PROGRAM = """
version: 0
name: program
duration: 5s
until: hello
topology:
  nodes: [near, far]
  links: [{ id: path, between: [near, far] }]
workloads:
  - { id: hello, kind: command, node: near, run: ["true"] }
"""
REFUSED = """
version: 9
name: refused
params: [{ name: url, value: "" }]
nodes:
  - { id: start, type: start }
  - { id: call, type: http, request: { method: GET, url: "{{url}}" } }
  - { id: end, type: end }
"""
SLOW = """
version: 9
name: slow
nodes: [{ id: start, type: start }, { id: wait, type: delay, ms: 60000 }, { id: end, type: end }]
"""


@pytest.fixture
def suite(pytester, monkeypatch):
    """Runs the tests in a text, beside the files above."""
    monkeypatch.delenv("CI", raising=False)
    pytester.makefile(".yaml", stream=STREAM, checked=CHECKED, program=PROGRAM, refused=REFUSED)

    def run(text, *arguments):
        path = pytester.makepyfile(test_it=text)
        path.write_text(f"import asyncio, pytest, socket\n{path.read_text()}")
        return pytester.runpytest_subprocess(*arguments)

    return run


def test_a_set_has_intervals_and_a_param_moves_the_checks(suite):
    ended = suite(
        """
        from pytest_wiretrial import Runner

        def test_intervals(wiretrial: Runner) -> None:
            runs = wiretrial.run("stream.yaml", repetitions=5)
            assert 0 < runs.metric("video.loss_ratio").ci95_high < 0.05
            assert 0.020 <= runs.metric("video.delay.p99").ci95_high < 0.100

        def test_a_longer_path(wiretrial):
            result = wiretrial.run("checked.yaml", params={"rtt": "100ms"})
            assert result["video"].delay.min == pytest.approx(0.050)
            assert wiretrial.results == [result]
            print(result.expect.explain())
        """,
        "-s",
    )
    ended.assert_outcomes(passed=2)
    ended.stdout.fnmatch_lines(["*little is lost*"])


@pytest.mark.parametrize(
    "test",
    [
        'def test_it(wiretrial): wiretrial.run("checked.yaml", params=LOSSY)',
        'def test_it(wiretrial): wiretrial.run(wiretrial.load("checked.yaml", params=LOSSY))',
        'def test_it(wiretrial): asyncio.run(wiretrial.run_async("checked.yaml", params=LOSSY))',
        'def test_it(wiretrial): wiretrial.start("checked.yaml", params=LOSSY).result()',
        'def test_it(wiretrial):\n with wiretrial.start("checked.yaml", params=LOSSY): pass',
        'def test_it(wiretrial):\n run = wiretrial.start("checked.yaml", params=LOSSY)\n'
        " while not run.done: pass",
        '@pytest.mark.wiretrial("checked.yaml", params=LOSSY)\ndef test_it(): pass',
        '@pytest.mark.wiretrial("checked.yaml", params=LOSSY)\ndef test_it(wiretrial_result): pass',
        '@pytest.mark.wiretrial("checked.yaml", params=LOSSY, repetitions=5)\n'
        "def test_it(wiretrial_runs): pass",
    ],
    ids=["run", "load", "async", "start", "with", "unasked", "marker", "result", "runs"],
)
def test_a_failed_check_fails_the_call_of_a_test_that_asserts_nothing(suite, test):
    ended = suite(f'LOSSY = {{"loss": "30%"}}\n{test}', "--junitxml=out.xml")
    ended.assert_outcomes(failed=1)
    (case,) = cases("out.xml")
    (failure,) = case.result
    assert isinstance(failure, Failure)
    assert failure.message.startswith("Failed: stream: 1 of 2 checks failed")
    assert "little is lost" in failure.text
    assert "wiretrial run " in failure.text or "wiretrial replay " in failure.text


def test_the_command_in_a_failure_repeats_the_run(suite, pytester, binary):
    pytester.makefile(".yaml", **{"no seed": CHECKED.replace("seed: 21", "")})
    text = """
        def test_it(wiretrial):
            result = wiretrial.run("no seed.yaml", params={"loss": "30%"}, settle=1)
            print("lost", result["video"].lost, "with", result.seed.value)
        """
    ended = suite(text)
    line = next(line for line in ended.outlines if "wiretrial run " in line)
    words = shlex.split(line[line.index("wiretrial run ") :])
    again = subprocess.run([binary, *words[1:], "--json"], capture_output=True)
    result = json.loads(again.stdout)
    assert again.returncode == 1
    assert f"lost {result['workloads'][0]['lost']} with {result['seed']['value']}" in ended.outlines


def test_a_failed_experiment_fails_its_test_and_a_template_is_found(suite):
    ended = suite(
        """
        def test_refused(wiretrial):
            with socket.socket() as deaf:
                deaf.bind(("127.0.0.1", 0))
                url = "http://%s:%d/" % deaf.getsockname()
                wiretrial.run("refused.yaml", params={"url": url})

        def test_template(wiretrial): wiretrial.run("empty")
        """
    )
    ended.assert_outcomes(failed=1, passed=1)
    ended.stdout.fnmatch_lines(["*refused the connection*", "*wiretrial run *refused.yaml*"])


def test_an_error_shows_the_line_of_the_test_and_none_of_the_library(suite):
    ended = suite("def test_it(wiretrial): wiretrial.run('stream.yaml', params={'loss': 'x'})")
    ended.stdout.fnmatch_lines([">*wiretrial.run*", "E*ScenarioError*", "test_it.py:2: *Error"])


def test_a_unittest_case_is_judged_too(suite):
    text = """
        import unittest

        @pytest.mark.wiretrial("checked.yaml", params={"loss": "30%"})
        class Case(unittest.TestCase):
            def test_asserts_nothing(self): pass
            def test_fails_anyway(self): self.fail()
        """
    suite(text).assert_outcomes(failed=2)


def test_a_skip_does_not_hide_a_failed_run(suite):
    text = """
        def test_it(wiretrial):
            wiretrial.run("checked.yaml", params={"loss": "30%"})
            pytest.skip()
        """
    suite(text).assert_outcomes(skipped=1, errors=1)


def test_a_run_that_fails_in_a_teardown_is_an_error(suite):
    text = """
        @pytest.fixture
        def afterwards(wiretrial):
            yield
            wiretrial.run("checked.yaml", params={"loss": "30%"})

        def test_it(afterwards): pass
        """
    suite(text).assert_outcomes(passed=1, errors=1)


def test_a_failed_assertion_is_reported_once_with_the_numbers_of_each_run(suite):
    ended = suite(
        """
        def test_it(wiretrial, tmp_path):
            wiretrial.run("stream.yaml", seed=5)
            wiretrial.run("checked.yaml", seed=6, params={"loss": "30%"})
            assert 1 == 2
        """
    )
    ended.assert_outcomes(failed=1)
    ended.stdout.fnmatch_lines(
        [
            "E*assert 1 == 2",
            "*- wiretrial -*",
            "*seed 5*",
            "*of 500*",
            "*wiretrial?run-1-stream*",
            "*seed 6*",
            "*little is lost*",
            "*wiretrial?run-2-checked*",
        ]
    )


def test_xfail_expects_a_failed_check(suite):
    text = """
        @pytest.mark.xfail(strict=True)
        @pytest.mark.wiretrial("checked.yaml", params={"loss": "30%"})
        def test_it(): pass
        """
    suite(text).assert_outcomes(xfailed=1)


def test_the_marker_takes_the_options_of_run_and_the_closest_wins(suite):
    text = """
        pytestmark = pytest.mark.wiretrial("stream.yaml", seed=3, backend="sim", packets=True)

        def test_module(wiretrial_result):
            assert wiretrial_result.seed.value == 3
            assert len(wiretrial_result["video"].packets_table().to_dicts()) == 500

        @pytest.mark.wiretrial("stream.yaml", repetitions=6, jobs=1, confidence=0.9)
        def test_own(wiretrial_runs):
            assert (wiretrial_runs.repetitions, wiretrial_runs.seed.value) == (6, 21)

        @pytest.mark.wiretrial("checkout.yaml", network="4g", backend="sim", timeout=5, profile="")
        def test_experiment(wiretrial, wiretrial_result):
            assert wiretrial.results == [wiretrial_result]

        @pytest.mark.wiretrial("stream.yaml", matrix={"loss": ["0%", "100%"]})
        def test_matrix(wiretrial):
            assert [result["video"].lost for result in wiretrial.results] == [0, 500]
        """
    ended = suite(text, "--strict-markers", "-o", f"wiretrial_scenarios='{EXAMPLES}'")
    ended.assert_outcomes(passed=4)


def test_a_sweep_is_judged_like_any_result(suite):
    text = """
        import pytest

        @pytest.mark.wiretrial("checked.yaml", matrix={"loss": ["0%", "0.1%"]}, repetitions=5)
        def test_holds(wiretrial_sweep):
            assert len(wiretrial_sweep) == 2

        def test_breaks(wiretrial):
            wiretrial.run("checked.yaml", matrix={"loss": ["0%", "50%"]}, repetitions=5)
        """
    ended = suite(text)
    ended.assert_outcomes(passed=1, failed=1)
    ended.stdout.fnmatch_lines(["*1 of 2 points failed*"])


@pytest.mark.parametrize(
    ("marker", "fixture", "message"),
    [
        ("pytest.mark.skipif(False, reason='')", "wiretrial_result", "*needs a marker*"),
        ("pytest.mark.wiretrial", "", "*takes one file*"),
        ("pytest.mark.wiretrial('stream.yaml', 7)", "", "*takes one file*"),
        (
            "pytest.mark.wiretrial('a.yaml')\n@pytest.mark.wiretrial('b.yaml')",
            "",
            "*one wiretrial*",
        ),
        ("pytest.mark.wiretrial('stream.yaml', sede=7)", "", "E*sede*"),
        ("pytest.mark.wiretrial('stream.yaml')", "wiretrial_runs", "*fixture wiretrial_result*"),
        ("pytest.mark.wiretrial('stream.yaml', repetitions=5)", "wiretrial_result", "*a set of*"),
        ("pytest.mark.wiretrial('stream.yaml', params={'rtt': 'x'})", "", "*ScenarioError*"),
    ],
)
def test_a_wrong_marker_is_an_error(suite, marker, fixture, message):
    ended = suite(f"@{marker}\ndef test_it({fixture}): pass")
    ended.assert_outcomes(errors=1)
    ended.stdout.fnmatch_lines([message])


def test_files_are_sought_beside_the_test_then_in_the_ini_folders_then_in_the_root(suite, pytester):
    pytester.makeini("[pytest]\nwiretrial_scenarios = 'shared files'")
    for folder, names in {"deep": "a", "shared files": "ab", ".": "abc"}.items():
        (pytester.path / folder).mkdir(exist_ok=True)
        for name in names:
            text = STREAM.replace("seed: 21", f"seed: {len(names)}")
            (pytester.path / folder / f"{name}.yaml").write_text(text)
    text = """
        def test_found(wiretrial, monkeypatch, tmp_path):
            monkeypatch.chdir(tmp_path)
            assert [wiretrial.run(f"{name}.yaml").seed.value for name in "abc"] == [1, 2, 3]

        def test_missing(wiretrial): wiretrial.run("d.yaml")
        """
    pytester.makepyfile(**{"deep/test_deep": text})
    ended = suite("", "deep")
    ended.assert_outcomes(passed=1, failed=1)
    ended.stdout.fnmatch_lines(
        ["E*FileNotFoundError: d.yaml*", "E*deep", "E*shared files", f"E*{pytester.path}"],
        consecutive=True,
    )


def test_the_suites_seed_replaces_the_files_but_not_the_tests(suite):
    text = """
        @pytest.mark.wiretrial("stream.yaml")
        def test_it(wiretrial, wiretrial_result):
            wiretrial.run("stream.yaml", repetitions=5)
            wiretrial.start("stream.yaml").result()
            wiretrial.run("stream.yaml", seed=9)
            wiretrial.run(wiretrial.load("stream.yaml"))
            wiretrial.run(wiretrial.load("stream.yaml").with_seed(5))
            assert [it.seed.value for it in wiretrial.results] == [0, 0, 0, 9, 0, 5]
        """
    suite(text, "--wiretrial-seed=0").assert_outcomes(passed=1)


def test_a_run_is_judged_though_the_test_takes_it_from_the_results(suite):
    text = """
        def test_it(wiretrial):
            wiretrial.run("checked.yaml", params={"loss": "50%"})
            wiretrial.results.pop()
        """
    suite(text).assert_outcomes(failed=1)


def test_the_suites_backend_is_for_whatever_has_a_network(suite):
    text = f"""
        def test_link(wiretrial): wiretrial.run(r"{EXAMPLES / "checkout.yaml"}", network="lan")
        def test_no_link(wiretrial): wiretrial.run("empty")
        def test_no_link_started(wiretrial): wiretrial.start("empty").result()
        def test_no_link_async(wiretrial): asyncio.run(wiretrial.run_async("empty"))
        def test_program(wiretrial): wiretrial.run("program.yaml")
        """
    ended = suite(text, "--wiretrial-backend=sim")
    ended.assert_outcomes(passed=4, failed=1)
    ended.stdout.fnmatch_lines(["*_ test_program _*", "E*CapabilityError*"])


def test_the_suites_backend_gives_way_to_the_tests(suite, kernel, pytester):
    pytester.makefile(".yaml", short=STREAM.replace("4s", "200ms"))
    text = """
        def test_it(wiretrial):
            assert wiretrial.run("short.yaml").provenance.backend == "kernel"
            assert wiretrial.run("short.yaml", backend="sim").provenance.backend == "sim"
        """
    suite(text, "--wiretrial-backend=kernel").assert_outcomes(passed=1)


def test_a_run_left_going_is_cancelled(suite, pytester):
    pytester.makefile(".yaml", slow=SLOW)
    text = """
        runs = []
        def test_leaves(wiretrial): runs.append(wiretrial.start("slow.yaml"))
        def test_next():
            from wiretrial import Cancelled
            assert runs[0].done
            with pytest.raises(Cancelled): runs[0].result()
        """
    suite(text).assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("ci", "choice", "is_skipped"),
    [("", "auto", True), ("true", "auto", False), ("true", "skip", True), ("", "fail", False)],
)
def test_only_what_needs_a_lacking_backend_is_skipped(
    suite, pytester, kernel, monkeypatch, ci, choice, is_skipped
):
    monkeypatch.setenv("CI", ci)
    # This limit is that of a new user namespace, so it binds nothing else on the machine.
    forbid = 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'
    python = ("unshare", "-Ur", "sh", "-c", forbid, "sh", sys.executable)
    monkeypatch.setattr(pytester, "_getpytestargs", lambda: (*python, "-m", "pytest"))
    text = """
        def test_sim(wiretrial): wiretrial.run("stream.yaml")
        def test_program(wiretrial): wiretrial.run("program.yaml")

        @pytest.mark.wiretrial("stream.yaml", backend="kernel")
        def test_marked(): pass

        def test_a_link():
            from wiretrial import link
            with socket.create_server(("127.0.0.1", 0)) as server, link(server.getsockname()): pass

        def test_a_port_in_use_is_no_reason_to_skip():
            from wiretrial import relay
            with socket.create_server(("127.0.0.1", 0)) as server:
                with relay(server.getsockname()) as first:
                    relay(server.getsockname(), listen=first.address)
        """
    ended = suite(text, "-rs", f"--wiretrial-environment={choice}")
    if is_skipped:
        ended.assert_outcomes(passed=1, skipped=3, failed=1)
        ended.stdout.fnmatch_lines(["SKIPPED*test_it.py:*max_user_namespaces*"])
    else:
        ended.assert_outcomes(passed=1, errors=1, failed=3)
    ended.stdout.fnmatch_lines(["E*BackendError*in use*"])


def test_under_xdist_each_test_keeps_its_own_verdict_and_properties(suite):
    text = """
        @pytest.mark.parametrize("loss", [0, 100] * 4)
        def test_it(wiretrial, loss): wiretrial.run("checked.yaml", params={"loss": f"{loss}%"})
        """
    suite(text, "-n2", "--junitxml=out.xml").assert_outcomes(passed=4, failed=4)
    for case in cases("out.xml"):
        figures = {it.name: it.value for it in case.child(Properties)}
        assert int(figures["wiretrial.stream.video.lost"]) == (0 if case.is_passed else 500)


def test_a_suite_that_does_not_use_it_imports_only_the_hooks(suite):
    text = """
        import sys
        def test_it(request):
            assert request.config.getoption("wiretrial_environment") == "auto"
            assert [name for name in sys.modules if "wiretrial" in name] == ["pytest_wiretrial"]
        """
    suite(text).assert_outcomes(passed=1)


def cases(path):
    return [case for suite in JUnitXml.fromfile(path) for case in suite]
