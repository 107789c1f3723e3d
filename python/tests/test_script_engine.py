"""What the engine does around a script: checks before it, its output, its ends, what is kept."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import pytest

HEAD = "import os, subprocess, sys, time\nfrom wiretrial import aetest\n"
TAIL = '\nif __name__ == "__main__":\n    aetest.main()\n'

MARKS = """
    class Marks(aetest.Testcase):
        groups = ["quick"]

        @aetest.test
        def mark(self):
            open("ran", "w").close()
"""

SCENARIO = """
    version: 0
    name: lossy
    duration: 1s
    topology:
      nodes: [a, b]
      links:
        - { id: wire, between: [a, b], both: { delay: 1ms, loss: 50% } }
    workloads:
      - { id: flow, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: 500b }
    expect:
      checks:
        - { metric: flow.loss_ratio, value: "< 1%" }
"""


@pytest.fixture(autouse=True)
def _this_python(monkeypatch):
    monkeypatch.setenv("WIRETRIAL_PYTHON", sys.executable)


@pytest.fixture
def script(write):
    return lambda body, name="s.py": write(name, HEAD + dedent(body) + TAIL)


@pytest.fixture
def cli(binary):
    return lambda *words: finish([binary, *words])


@pytest.fixture(params=["wiretrial run", "python"])
def starter(request, binary):
    return [sys.executable] if request.param == "python" else [binary, "run"]


def finish(words):
    return subprocess.run(words, capture_output=True, text=True, timeout=60, input="")


def walk(node):
    for child in node["children"]:
        yield child
        yield from walk(child)


def results(stdout):
    lines = [json.loads(line) for line in stdout.splitlines()]
    (last,) = [line for line in lines if line.get("type") == "result"]
    return {node["uid"]: node for node in walk(last)}


def verdicts(stdout):
    return {uid: node["result"] for uid, node in results(stdout).items()}


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    state = finish(["ps", "-o", "stat=", "-p", str(pid)]).stdout.strip()
    return not state or state.startswith("Z")


@contextmanager
def waiting(words):
    """A command in a group of its own, once its script has made the file `pid`."""
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            until(lambda: Path("pid").exists() and Path("pid").read_text())
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--retry", "retrys=2"], "retrys"),
        (["--retry", '{"testcases": {"Marks.nark": {}}}'], "Marks.mark"),
        (["--uids", "Absent"], "selects nothing"),
        (["--groups", "Not('quick')"], "selects nothing"),
        (["--uids", "And('a'"], "expected `,` or `)`"),
        (["--uids", "Marks", "second.py"], "is a file"),
        (["--datafile", "data.yaml"], "data.yaml:1:1"),
        (["broken.py"], "ZeroDivisionError"),
        (["decorated.py"], "retries"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(cli, script, write, words, named):
    script(MARKS)
    script(MARKS, "second.py")
    script("1 / 0", "broken.py")
    script("@aetest.retry(retries=-1)\nclass Odd(aetest.Testcase): pass", "decorated.py")
    write("data.yaml", "paramters: {}")
    write("lossy.yaml", SCENARIO)
    done = cli("run", "lossy.yaml", "s.py", *words)
    assert (done.returncode, named in done.stderr) == (2, True), done.stderr
    assert not Path("ran").exists()
    assert not list(Path().glob(".wiretrial/runs/*"))


def test_a_name_or_a_selection_need_match_in_only_one_file(cli, script):
    script(MARKS)
    script("class Other(aetest.Testcase): pass", "other.py")
    words = ["--groups", "quick", "--retry", '{"testcases": {"Other": {}}}']
    done = cli("run", "other.py", "s.py", "--json", *words)
    assert done.returncode == 0
    assert list(results(done.stdout)) == ["Task-1: other", "Task-2: s", "Marks", "mark"]


def test_a_script_is_known_by_its_content(cli, script):
    script(MARKS, "smoke test")
    assert "1 container, 1 section" in cli("validate", "smoke test").stdout
    assert not Path("ran").exists()
    assert cli("run", "smoke test").returncode == 0
    assert Path("ran").exists()


def test_a_python_without_the_package_is_named(cli, script, write, monkeypatch):
    script(MARKS)
    bare = write("bare", f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    bare.chmod(0o755)
    for python, advice in [(bare, "PyPI"), ("./absent", "WIRETRIAL_PYTHON")]:
        monkeypatch.setenv("WIRETRIAL_PYTHON", str(python))
        done = cli("run", "s.py")
        assert (done.returncode, advice in done.stderr) == (3, True), done.stderr


def test_values_reach_a_script_as_they_were_written(cli, script, write):
    script("""
        class Values(aetest.Testcase):
            @aetest.test
            def check(self, count, release, code, share, word):
                assert (count, release, code, share, word) == (3, "1.10", "007", 0.5, "on")
                assert self.ports == [80, "81"]
    """)
    data = """
        parameters: { count: 1, code: 007, share: 0.50, word: on }
        testcases:
          Values: { uid: 7, ports: [80, "81"] }
    """
    write("data.yaml", data)
    values = ["-p", "count=3", "-p", "release=1.10"]
    done = cli("run", "s.py", "--datafile", "data.yaml", "--json", *values)
    assert verdicts(done.stdout)["7"] == "PASSED", done.stdout


def test_each_attempt_keeps_its_own_output(starter, script, cli):
    script("""
        class Noisy(aetest.Testcase):
            @aetest.retry(retries=1, retry_wait=0)
            @aetest.test
            def talk(self, retry_count):
                print("python", retry_count, repr(sys.stdin.read()))
                os.write(2, b"raw \\xff\\n")
                subprocess.run(["echo", "child"])
                assert retry_count
    """)
    assert "python 1 ''\n" in subprocess.run(
        [*starter, "s.py"], capture_output=True, input=b""
    ).stdout.decode(errors="replace")
    done = finish([*starter, "s.py", "--json"])
    assert (verdicts(done.stdout)["talk [Retry 1]"], done.stderr) == ("PASSX", "")
    record = json.loads(cli("report", "--json").stdout)
    assert (record["format"], record["version"]) == ("wiretrial-script", 0)
    last = record["tree"]["children"][0]["children"][0]
    for number, attempt in enumerate([*last["attempts"], last]):
        assert attempt["output"] == [f"python {number} ''", "raw \ufffd", "child"]
    assert "Retry 1" in cli("report").stdout
    assert [json.loads(it)["name"] for it in cli("runs", "--json").stdout.splitlines()] == ["s"] * 2


def test_a_secret_that_a_script_tells_is_masked(cli, script, monkeypatch):
    monkeypatch.setenv("WIRETRIAL_SECRET_KEY", "hunter22")
    script("""
        class Loose(aetest.Testcase):
            @aetest.test
            def tell(self):
                print(os.environ["WIRETRIAL_SECRET_KEY"], end="")
                raise ValueError(os.environ["WIRETRIAL_SECRET_KEY"])
    """)
    done = cli("run", "s.py", "--junit", "out.xml")
    assert done.stdout.startswith("********\nERRORED")
    for text in (done.stdout, Path("out.xml").read_text(), cli("report", "--json").stdout):
        assert "ValueError" in text and "hunter22" not in text


def test_a_secret_that_is_printed_in_pieces_is_masked(starter, script, monkeypatch):
    monkeypatch.setenv("WIRETRIAL_SECRET_KEY", "hunter 22")
    script("""
        class Loose(aetest.Testcase):
            @aetest.test
            def tell(self):
                for letter in os.environ["WIRETRIAL_SECRET_KEY"] + "\\nhunt":
                    os.write(1, letter.encode())
                    time.sleep(0.01)
    """)
    assert finish([*starter, "s.py"]).stdout.startswith("*********\nhunt\n")


def test_each_of_many_scripts_is_imported_once(cli, script):
    body = "print(__file__, file=open('imports', 'a'))\nclass Case(aetest.Testcase): pass"
    names = [script(body, f"s{number}.py") for number in range(17)]
    assert cli("run", *names).returncode == 0
    assert Path("imports").read_text().splitlines() == list(map(str, names))


def test_a_matrix_imports_a_script_once_for_each_run(cli, script):
    script("print(file=open('imports', 'a'))\nclass Case(aetest.Testcase): pass")
    assert cli("run", "s.py", "--matrix", "n=1,2,3").returncode == 0
    assert Path("imports").read_text() == "\n" * 3


@pytest.mark.parametrize("end", ["sys.exit(0)", "os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_a_script_that_ends_early_fails_and_keeps_what_was_finished(cli, script, end):
    script(f"""
        class Case(aetest.Testcase):
            @aetest.test
            def first(self):
                pass

            @aetest.test
            def last(self):
                {end}
    """)
    done = cli("run", "s.py", "--json")
    found = verdicts(done.stdout)
    assert (done.returncode, found["first"], found["last"]) == (1, "PASSED", "ERRORED")


SLOW = """
    class Case(aetest.Testcase):
        @aetest.retry(retries=1, retry_wait=600)
        @aetest.test
        def slow(self):
            with open("pid", "w") as file:
                file.write(str(os.getpid()))
            {}

        @aetest.cleanup
        def tidy(self):
            time.sleep(0.2)
"""


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
@pytest.mark.parametrize("stay", ["time.sleep(600)", "self.failed()"])
def test_a_signal_aborts_the_section_or_the_wait(starter, script, send, number, stay):
    script(SLOW.format(stay))
    with waiting([*starter, "s.py", "--json"]) as process:
        time.sleep(0.2)
        send(process.pid, number)
        found = verdicts(process.communicate(timeout=30)[0])
    assert found.get("slow [Retry 1]", found["slow"]) == "ABORTED"
    assert (found["tidy"], process.returncode) == ("PASSED", 128 + number)


def test_a_stop_that_python_sleeps_through_is_repeated(binary, script):
    script("""
        import signal

        class Case(aetest.Testcase):
            @aetest.test
            def slow(self):
                ours = signal.signal(signal.SIGURG, lambda *_: signal.signal(signal.SIGURG, ours))
                with open("pid", "w") as file:
                    file.write(str(os.getpid()))
                time.sleep(600)
    """)
    with waiting([binary, "run", "s.py", "--json"]) as process:
        process.terminate()
        found = verdicts(process.communicate(timeout=30)[0])
    assert (found["slow"], process.returncode) == ("ABORTED", 128 + signal.SIGTERM)


def test_a_second_signal_quits_at_once(starter, script):
    script(
        SLOW.format("time.sleep(600)").replace(
            "time.sleep(0.2)", "os.remove('pid'); time.sleep(600)"
        )
    )
    with waiting([*starter, "s.py"]) as process:
        os.killpg(process.pid, signal.SIGINT)
        until(lambda: not Path("pid").exists())
        os.killpg(process.pid, signal.SIGINT)
        process.communicate(timeout=30)
    assert process.returncode == 130


@pytest.mark.parametrize("stay", ["time.sleep(600)", "self.failed()"])
def test_a_kill_leaves_neither_process(starter, script, stay):
    if sys.platform != "linux":
        pytest.skip("only Linux ends a child with its parent")
    script(SLOW.format(stay))
    with waiting([*starter, "s.py"]) as process:
        others = finish(["ps", "-o", "pid=", "--ppid", str(process.pid)]).stdout.split()
        assert others
        process.kill()
        until(lambda: all(map(is_gone, others)))


# Its child is in a session of its own, where no signal to the script's group reaches it.
STARTS = """
    class Case(aetest.Testcase):
        @aetest.test
        def starts(self):
            child = subprocess.Popen(["sleep", "60"], start_new_session=True)
            with open("pid", "w") as file:
                file.write(str(child.pid))
            time.sleep({})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows whose they are")
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)],
)
def test_a_script_that_is_stopped_or_killed_leaves_no_process(starter, script, send, number):
    script(STARTS.format(600))
    with waiting([*starter, "s.py"]) as process:
        send(process.pid, number)
        until(lambda: is_gone(Path("pid").read_text()))


def test_a_script_that_comes_to_its_end_may_leave_a_process(starter, script):
    script(STARTS.format(0))
    assert finish([*starter, "s.py"]).returncode == 0
    child = int(Path("pid").read_text())
    assert not is_gone(child)
    os.kill(child, signal.SIGKILL)


def test_a_retry_keeps_each_runs_seed_and_a_failed_set_is_not_retried(cli, script, write):
    write("lossy.yaml", SCENARIO)
    script("""
        @aetest.retry(retries=1, retry_wait=0)
        class Runs(aetest.Testcase):
            @aetest.test
            def twice(self, wiretrial):
                wiretrial.run("lossy.yaml")
                wiretrial.run("lossy.yaml")

        @aetest.retry(retries=1, retry_wait=0)
        class Sets(aetest.Testcase):
            @aetest.retry(retries=1, retry_wait=0)
            @aetest.test
            def many(self, wiretrial):
                wiretrial.run("lossy.yaml", repetitions=5)
    """)
    found = results(cli("run", "s.py", "--json", "--data-dir", "kept", "--backend", "sim").stdout)
    first, second = (
        [Path(run["evidence"]) for run in found[uid]["children"][0]["children"]]
        for uid in ("Runs", "Runs [Retry 1]")
    )
    seeds = [json.loads((it / "result.json").read_text())["seed"]["value"] for it in first + second]
    assert len({*first, *second}) == 4
    assert {it.parent for it in first + second} == {Path("kept/runs").resolve()}
    assert seeds[:2] == seeds[2:] and seeds[0] != seeds[1]
    assert not {"many [Retry 1]", "Sets [Retry 1]"} & found.keys()
    assert found["many"]["result"] == "FAILED" and "not retried" in found["many"]["reason"]


@pytest.fixture
def job(script, write):
    case = """
        class Case(aetest.Testcase):
            @aetest.test
            def check(self, retry_count, needed, site):
                assert retry_count >= needed and site == "lab"
    """
    script(case, "lab/s.py")
    main = """
        from pathlib import Path
        from wiretrial.easypy import run

        def main(runtime):
            run(testscript=Path(__file__).with_name("s.py"), task_id="smoke")
    """
    write("lab/job.py", main)
    write("lab/retry.yaml", "{retries: 2, retry_wait: 0}")
    manifest = """
        version: 1
        type: easypy
        arguments:
          param: { needed: 1, site: lab }
        profiles:
          patient:
            arguments: { retry: retry.yaml }
    """
    return write("lab/job.tem", manifest)


@pytest.mark.parametrize(
    ("words", "attempts", "code"),
    [
        ([], 1, 1),
        (["-p", "needed=0"], 1, 0),
        (["--profile", "patient"], 2, 0),
        (["--profile", "patient", "-p", "needed=9"], 3, 1),
        (["--profile", "patient", "--retry", "retries=0"], 1, 1),
    ],
)
def test_the_command_line_wins_over_a_manifest(cli, job, words, attempts, code):
    done = cli("run", "manifest", job, "--json", *words)
    assert (len(results(done.stdout)["smoke: s"]["children"]), done.returncode) == (attempts, code)


@pytest.mark.parametrize(
    ("more", "words", "named"),
    [
        ("runtimes: {}", [], "runtimes"),
        ("  other: { arguments: { testbed-file: a } }", [], "testbed-file"),
        ("", ["--profile", "patent"], "patient"),
        ("", ["--retry", '{"testcases": {"Cases": {}}}'], "Cases"),
    ],
)
def test_a_mistake_around_a_manifest_is_named(cli, job, more, words, named):
    job.write_text(job.read_text() + more)
    done = cli("run", "manifest", job, *words)
    assert (done.returncode, named in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("sections", "counts"), [("testcase", "01"), ("testcase,testsection", "00")]
)
def test_a_section_with_a_retry_of_its_own_counts_for_itself(script, cli, sections, counts):
    script("""
        class Case(aetest.Testcase):
            @aetest.test
            def steady(self, retry_count):
                with open("counts", "a") as file:
                    file.write(str(retry_count))

            @aetest.cleanup
            def cleanup(self, retry):
                assert retry
    """)
    assert cli("run", "s.py", "--retry", f"sections={sections}", "retry_wait=0").returncode == 0
    assert Path("counts").read_text() == counts
