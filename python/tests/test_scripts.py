"""Scripts made of sections, started as `python x.py` and as `wiretrial run x.py`."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import pytest

CASES = Path(__file__).with_name("scripts")
HEAD = "import os, sys, time\nfrom wiretrial import aetest\n"
FOOT = "\nif __name__ == '__main__':\n    aetest.main()\n"


def outline(nodes, depth=0):
    for node in nodes:
        yield f"{'  ' * depth}{node['uid']} {node['result']}"
        yield from outline(node.get("children", []), depth + 1)


def result_line(output):
    result = json.loads(output.splitlines()[-1])
    assert result["type"] == "result"
    return result


def tree(output):
    """That of the only script, a line for each node."""
    (script,) = result_line(output)["children"]
    return list(outline(script["children"]))


def lines(text):
    return dedent(text).strip().splitlines()


def call(*words, **options):
    options.setdefault("input", "")
    return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=120, **options)


@pytest.fixture(params=["python", "wiretrial"])
def starter(request, binary):
    return [sys.executable] if request.param == "python" else [binary, "run"]


@pytest.fixture(autouse=True)
def _this_python(monkeypatch):
    monkeypatch.setenv("WIRETRIAL_PYTHON", sys.executable)


@pytest.fixture
def script(write):
    return lambda body, name="script.py": write(name, HEAD + dedent(body) + FOOT).name


@pytest.fixture
def run(starter, script):
    return lambda body, *words, **options: call(*starter, script(body), "--json", *words, **options)


@pytest.mark.parametrize("case", sorted(path.stem for path in CASES.glob("*.expected")))
def test_a_case_gives_its_tree(case, starter):
    for path in CASES.glob(f"{case}.*"):
        shutil.copy(path, ".")
    arguments = Path(f"{case}.args")
    words = arguments.read_text().splitlines() if arguments.exists() else []
    ended = call(*starter, f"{case}.py", "--json", *words)
    *expected, last = Path(f"{case}.expected").read_text(encoding="utf-8").splitlines()
    assert tree(ended.stdout) == expected, ended.stderr
    assert f"RESULT {result_line(ended.stdout)['result']}" == last
    assert ended.returncode == (0 if last.split()[1] in ("PASSED", "PASSX", "SKIPPED") else 1)


CONNECT = """
    class MyTestcase_1(aetest.Testcase):
        @aetest.setup
        def testcase_setup(self): pass
        {on_test}
        @aetest.test
        def connect_testcase(self, steps, retry, retry_count):
            with steps.start("Failure case") as step:
                if retry and retry_count > {fails_until}:
                    step.passed()
                step.failed()
        @aetest.cleanup
        def testcase_cleanup(self): pass
"""


def shows(ended, expected):
    shown = ended.stdout.partition("Task Result Details")[2].splitlines()[2:]
    words = [line.split() for line in lines(expected)]
    assert [line.split() for line in shown[: len(words)]] == words


def test_the_text_tree_of_a_retried_test(starter, script):
    body = CONNECT.format(on_test="@aetest.retry(retry_wait=0)", fails_until=1)
    shows(
        call(*starter, script(body, "script_1.py")),
        """
        Task-1: script_1 PASSX
        `-- MyTestcase_1 PASSX
            |-- testcase_setup PASSED
            |-- connect_testcase FAILED
            |   `-- STEP 1: Failure case FAILED
            |-- connect_testcase [Retry 1] FAILED
            |   `-- STEP 1: Failure case FAILED
            |-- connect_testcase [Retry 2] PASSX
            |   `-- STEP 1: Failure case PASSED
            `-- testcase_cleanup PASSED
        """,
    )


def test_the_text_tree_of_a_testcase_retried_through_a_manifest(binary, script, write):
    script(CONNECT.format(on_test="", fails_until=9))
    write("job.py", "from pyats.easypy import run\ndef main(runtime): run(testscript='script.py')")
    write("job.tem", "version: 1\ntype: easypy\n")
    attempt = """
        {0}-- MyTestcase_1 {1} FAILED
        {2} |-- testcase_setup PASSED
        {2} |-- connect_testcase FAILED
        {2} |   `-- STEP 1: Failure case FAILED
        {2} `-- testcase_cleanup PASSED"""
    attempts = ["|", "", "|"], ["|", "[Retry 1]", "|"], ["|", "[Retry 2]", "|"]
    shows(
        call(binary, "run", "manifest", "job.tem", "--retry", "retry_wait=0"),
        "Task-1: script FAILED"
        + "".join(attempt.format(*each) for each in (*attempts, ["`", "[Retry 3]", ""])),
    )


def test_retry_is_bare_or_positional_and_keeps_the_turns_of_a_generator(run):
    ended = run("""
        @aetest.retry(1, 0)
        class A(aetest.Testcase):
            @aetest.test.loop(n=(n for n in [1]))
            def turn(self, retry): assert retry
            @aetest.test
            @aetest.retry
            def bare(self): pass
    """)
    assert tree(ended.stdout) == lines("""
        A FAILED
          turn[n=1] FAILED
          bare PASSED
        A [Retry 1] PASSX
          turn[n=1] PASSED
          bare PASSED
    """)


def test_a_section_chosen_by_the_flag_counts_its_own_attempts(run):
    body = """
        class A(aetest.Testcase):
            counts = []
            @aetest.test
            def t(self, retry_count):
                self.counts.append(retry_count)
                assert self.counts == [0, 1, 0, 1]
    """
    settings = "sections=testcase,testsection", "retries=1", "retry_wait=0"
    assert result_line(run(body, "--retry", *settings).stdout)["result"] == "PASSX"


def test_only_the_last_attempts_jump_is_taken(run):
    ended = run("""
        @aetest.retry(retries=1, retry_wait=0)
        class A(aetest.Testcase):
            @aetest.test
            def leave(self, retry):
                if not retry: self.failed(goto=["common_cleanup"])
        class B(aetest.Testcase):
            @aetest.retry(retries=1, retry_wait=0)
            @aetest.test
            def leave(self, retry):
                if not retry: self.failed(goto=["exit"])
        class C(aetest.Testcase): pass
    """)
    assert tree(ended.stdout)[-4:] == lines("""
        B PASSX
          leave FAILED
          leave [Retry 1] PASSX
        C PASSED
    """)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("@aetest.retry\nclass S(aetest.CommonSetup): pass", "retr"),
        ("@aetest.retry(retires=2)\nclass A(aetest.Testcase): pass", "retires"),
        ("class S(aetest.CommonSetup): pass\nclass T(aetest.CommonSetup): pass", "S and T"),
        ("@aetest.loop(a=[1])\nclass S(aetest.CommonSetup): pass", "S cannot loop"),
        ("class A(aetest.Testcase):\n @aetest.subsection\n def s(self): pass", "A.s is an"),
    ],
)
def test_a_broken_rule_is_refused_before_anything_runs(starter, script, body, cause):
    first = "class First(aetest.Testcase):\n @aetest.test\n def t(self): open('ran', 'w')\n"
    ended = call(*starter, script(first + body))
    assert (ended.returncode, Path("ran").exists()) == (2, False)
    assert cause in ended.stderr


def test_a_script_that_fails_to_import_shows_its_own_traceback(binary, script):
    ended = call(binary, "run", script("import no_such_module"))
    assert ended.returncode == 2
    assert 'script.py", line 3' in ended.stderr
    assert "_task.py" not in ended.stderr


def test_parameters_win_in_order(starter, write):
    write(
        "data.yaml",
        """
        parameters: {b: file, c: file, d: file}
        common_setup: {site: lab}
        testcases:
          A: {uid: renamed, groups: [wanted], parameters: {e: file}, speed: 10}
        """,
    )
    write(
        "script.py",
        """
        from wiretrial import aetest
        parameters = dict.fromkeys("abcd", "module")
        class S(aetest.CommonSetup):
            @aetest.subsection
            def s(self): assert self.site == "lab"
        class A(aetest.Testcase):
            parameters = {"e": "class", "f": "class"}
            @aetest.test
            def t(self, a, b, c, d, e, f):
                assert [a, b, c, d, e, f] == "module file main flag file class".split()
                assert self.speed == 10
        class B(aetest.Testcase): pass
        aetest.main(c="main", d="main", groups="wanted")
        """,
    )
    ended = call(*starter, "script.py", "--json", "--datafile", "data.yaml", "-p", "d=flag")
    assert tree(ended.stdout) == [
        "common_setup PASSED",
        "  s PASSED",
        "renamed PASSED",
        "  t PASSED",
    ]


def test_max_failures_blocks_later_testcases(run):
    body = """
        @aetest.loop(n=[1, 2])
        class A(aetest.Testcase):
            @aetest.test
            def t(self): assert False
        class End(aetest.CommonCleanup): pass
    """
    assert tree(run(body, "--max-failures", "1").stdout)[2:] == [
        "A[n=2] BLOCKED",
        "common_cleanup PASSED",
    ]


def test_a_saved_file_imports_its_neighbours_and_runs_only_its_own_classes(starter, write):
    write("my tëst/base.py", HEAD + "class Base(aetest.Testcase): pass")
    text = HEAD + "from base import Base\nclass Prüfung(Base): pass" + FOOT
    Path("my tëst/a b.py").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert tree(call(*starter, "my tëst/a b.py", "--json").stdout) == ["Prüfung PASSED"]


def test_printing_logging_and_stdin_leave_the_engine_alone(run):
    body = """
        import logging
        class A(aetest.Testcase):
            @aetest.test
            def t(self):
                print('{"type":"finish"}', "x" * 200_000)
                os.write(1, b"\\xff\\n")
                logging.getLogger(__name__).info("logged words")
                assert sys.stdin.read() == "typed"
                self.passed("\\udc80")
    """
    ended = run(body, "--junit", "out.xml", input="typed")
    assert tree(ended.stdout) == ["A PASSED", "  t PASSED"]
    assert "logged words" in Path("out.xml").read_text(encoding="utf-8")


def test_a_body_that_is_not_plain_code_cannot_pass_unrun(run):
    ended = run("""
        class A(aetest.Testcase):
            @aetest.test
            async def awaited(self): assert False
            @aetest.test
            def generator(self): yield
            @aetest.test.loop(n=(1 / n for n in [1, 0]))
            def turns(self): pass
    """)
    assert tree(ended.stdout)[1:] == [
        "  awaited FAILED",
        "  generator ERRORED",
        "  turns[n=1.0] PASSED",
        "  turns ERRORED",
    ]


@pytest.mark.parametrize("leave", ["os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_a_script_that_leaves_keeps_what_was_finished(run, leave):
    ended = run(f"""
        class A(aetest.Testcase):
            @aetest.test
            def first(self): pass
            @aetest.test
            def leaves(self): {leave}
            @aetest.test
            def never(self): pass
    """)
    assert tree(ended.stdout) == ["A ERRORED", "  first PASSED", "  leaves ERRORED"]
    assert ended.returncode != 0


def test_after_sys_exit_only_cleanups_run(run):
    ended = run("""
        @aetest.retry(retries=1, retry_wait=0, section_results=["errored"])
        class A(aetest.Testcase):
            @aetest.test.loop(n=[1, 2])
            def leaves(self): sys.exit(0)
            @aetest.test
            def never(self): pass
            @aetest.cleanup
            def tidy(self): pass
        class B(aetest.Testcase): pass
        class Last(aetest.CommonCleanup):
            @aetest.subsection
            def tidy(self): pass
    """)
    assert tree(ended.stdout) == [
        "A ERRORED",
        "  leaves[n=1] ERRORED",
        "  never BLOCKED",
        "  tidy PASSED",
        "B BLOCKED",
        "common_cleanup PASSED",
        "  tidy PASSED",
    ]
    assert ended.returncode == 1


def test_a_forked_child_does_not_speak_for_the_script(run):
    ended = run("""
        import multiprocessing
        class A(aetest.Testcase):
            @aetest.test.loop(code=[7, 0])
            def forks(self, code):
                if child := os.fork():
                    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == code
                elif code:
                    sys.exit(code)
            @aetest.test
            def terminates(self):
                context = multiprocessing.get_context("fork")
                ready = context.Event()
                child = context.Process(target=lambda: (ready.set(), time.sleep(100)))
                child.start()
                ready.wait()
                child.terminate()
                child.join()
                assert child.exitcode == -15
    """)
    assert (tree(ended.stdout)[0], len(tree(ended.stdout))) == ("A PASSED", 4)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_aborts_the_section_and_cleanups_run(starter, script, number):
    name = script("""
        class A(aetest.Testcase):
            @aetest.test
            def waits(self, steps):
                with steps.start("long"):
                    open("waiting", "w").close()
                    time.sleep(100)
            @aetest.test
            def later(self): pass
            @aetest.cleanup
            def tidy(self): pass
        class B(aetest.Testcase): pass
        class End(aetest.CommonCleanup):
            @aetest.subsection
            def release(self): pass
    """)
    with subprocess.Popen([*starter, name, "--json"], stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not Path("waiting").exists():
            time.sleep(0.01)
        process.send_signal(number)
        output = process.communicate(timeout=60)[0]
    assert process.returncode != 0
    assert tree(output) == lines("""
        A ABORTED
          waits ABORTED
            STEP 1: long ABORTED
          later BLOCKED
          tidy PASSED
        B BLOCKED
        common_cleanup PASSED
          release PASSED
    """)


def test_a_script_parses_flags_of_its_own_and_goes_on_after_main(write):
    write(
        "script.py",
        """
        import argparse
        from wiretrial import aetest
        class A(aetest.Testcase):
            @aetest.test
            def t(self, site): assert site != "lab"
        parser = argparse.ArgumentParser()
        parser.add_argument("--site")
        result = aetest.main(**vars(parser.parse_known_args()[0]))
        never_closed = open("after", "w")
        never_closed.write(str(result))
        """,
    )
    ended = call(sys.executable, "script.py", "--site", "lab", "--json")
    assert (tree(ended.stdout)[0], ended.returncode) == ("A FAILED", 1)
    assert (Path("after").read_text(), ended.stderr.count("SystemExit")) == ("failed", 0)


@pytest.mark.parametrize("installed", [False, True])
def test_imports_of_pyats_give_our_modules(binary, write, installed):
    if installed:
        write("pyats/aetest/__init__.py", "raise ImportError")
        write("pyats/topology.py", "")
    write(
        "script.py",
        f"""
        import importlib.util
        import pyats.aetest.loop
        from pyats import aetest, easypy
        from pyats.aetest.loop import Iteration
        from pyats.aetest.steps import Steps
        from pyats.results import Passed
        import wiretrial.aetest
        assert aetest is pyats.aetest is wiretrial.aetest
        assert bool(importlib.util.find_spec("pyats.topology")) == {installed}
        @aetest.loop(n=[1])
        class A(aetest.Testcase): pass
        """,
    )
    assert tree(call(binary, "run", "script.py", "--json").stdout) == ["A[n=1] PASSED"]


def test_a_job_runs_tasks_that_share_nothing(binary, script, write):
    for folder in ("one", "two"):
        write(f"{folder}/helper.py", f"NAME = {folder!r}")
        body = """
            from helper import NAME
            class A(aetest.Testcase):
                @aetest.test
                def t(self, name):
                    if name != NAME: sys.exit()
            class B(aetest.Testcase): pass
        """
        script(body, f"{folder}/check.py")
    write(
        "job.py",
        """
        from wiretrial.easypy import run
        def main(runtime):
            if not run(testscript="one/check.py", name="other", runtime=runtime):
                assert run(testscript="two/check.py", task_id="again", name="two", uids="A")
        """,
    )
    ended = call(binary, "run", "job", "job.py", "--json")
    shown = "\n".join(line.strip() for line in outline(result_line(ended.stdout)["children"]))
    assert shown.endswith(
        "Task-1: check ERRORED\nA ERRORED\nt ERRORED\nB BLOCKED\n"
        "again: check PASSED\nA PASSED\nt PASSED"
    )


def test_a_run_is_listed_under_its_section_and_keeps_its_seed_on_a_retry(run, project):
    shutil.copy(project / "examples" / "call.yaml", ".")
    ended = run("""
        class A(aetest.Testcase):
            results = []
            @aetest.retry(retries=1, retry_wait=0)
            @aetest.test
            def again(self, wiretrial):
                self.results.append(wiretrial.run("call.yaml"))
                first, second = (self.results * 2)[:2]
                assert first.seed == second.seed and first.path != second.path
            @aetest.test
            def asserts_nothing(self, wiretrial):
                wiretrial.run("call.yaml", params={"loss": "50%"})
    """)
    _, again, failed = result_line(ended.stdout)["children"][0]["children"][0]["children"]
    assert (again["result"], failed["result"]) == ("PASSX", "FAILED")
    assert [run["result"] for run in failed["children"]] == ["FAILED"]
