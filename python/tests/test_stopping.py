"""Runs in the background, and every way in which a run or its engine is ended."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wiretrial
from wiretrial import events

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def endless(lossy, write):
    """Nearly 4 billion packets, which take minutes even in virtual time."""
    text = lossy.read_text().replace("duration: 1s", "duration: 24h").replace("800kbit", "35mbit")
    return write("endless.yaml", text)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def engine_of(run):
    return run._job.command._engine.process.pid


def test_a_started_run_tells_its_events_and_its_result(lossy):
    told = []
    with wiretrial.start(lossy, seed=1, on_result=told.append) as run:
        run.wait_until(0.5)
        assert run.elapsed >= 0.5
    assert run.done
    assert told == [run.result()]
    assert run.elapsed == 1.0
    assert list(run.events())[-1] == events.Finished()
    with pytest.raises(ValueError, match="not live"):
        run.link("wire")


def test_start_raises_what_is_wrong_at_once():
    with pytest.raises(wiretrial.ScenarioError, match=r"absent\.yaml"):
        wiretrial.start("absent.yaml")


def test_an_exception_in_the_block_cancels(endless):
    with pytest.raises(KeyError), wiretrial.start(endless) as run:
        raise KeyError
    assert run.done
    with pytest.raises(wiretrial.Cancelled):
        run.result()


def test_a_token_cancels_now_and_later(endless, lossy):
    token = wiretrial.CancelToken()
    with pytest.raises(wiretrial.Cancelled):
        wiretrial.run(endless, cancel=token, observer=lambda _: token.cancel())
    with pytest.raises(wiretrial.Cancelled):
        wiretrial.run(lossy, cancel=token)
    assert wiretrial.run(lossy)["flow"].sent == 1000


def test_an_observers_exception_stops_the_run(endless):
    with pytest.raises(ZeroDivisionError):
        wiretrial.run(endless, observer=lambda _: 1 / 0)


def test_threads_and_tasks_each_get_their_own_result(lossy):
    async def gather():
        return await asyncio.gather(*(wiretrial.run_async(lossy, seed=it) for it in range(8)))

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda seed: wiretrial.run(lossy, seed=seed), range(8)))
    assert [it.seed for it in results + asyncio.run(gather())] == [*range(8)] * 2


def test_a_cancelled_task_has_torn_its_run_down(endless):
    async def main():
        run = await wiretrial.start_async(endless)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run.result(), 0.01)
        assert run.done
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(wiretrial.run_async(endless), 0.01)

    asyncio.run(main())


def test_an_async_run_tells_its_events(lossy):
    async def main():
        async with wiretrial.start_async(lossy) as run:
            return [event async for event in run.events()]

    assert asyncio.run(main())[-1] == events.Finished()


def test_a_change_of_folder_reaches_the_engine(lossy, write, monkeypatch):
    other = write("other/lossy.yaml", lossy.read_text().replace("800kbit", "80kbit"))
    assert wiretrial.run("lossy.yaml")["flow"].sent == 1000
    monkeypatch.chdir(other.parent)
    assert wiretrial.run("lossy.yaml")["flow"].sent == 100


@linux
def test_an_engine_that_dies_is_an_error_and_is_replaced(endless, lossy):
    run = wiretrial.start(endless)
    os.kill(engine_of(run), signal.SIGKILL)
    with pytest.raises(wiretrial.BackendError, match="killed by signal 9"):
        run.result()
    assert wiretrial.run(lossy)["flow"].sent == 1000


@linux
def test_a_binary_that_is_no_engine_is_an_error_with_its_last_words(lossy, write, monkeypatch):
    monkeypatch.setenv("WIRETRIAL_BINARY", "other")
    with pytest.raises(wiretrial.BackendError, match="cannot start"):
        wiretrial.run(lossy)
    write("other", "#!/bin/sh\nprintf 'no such command' >&2; exit 2").chmod(0o755)
    with pytest.raises(wiretrial.BackendError, match=r"code 2.*\nno such command"):
        wiretrial.run(lossy)


CALLER = """
    import os, sys, time, wiretrial
    from wiretrial import _pool

    def tell(event):
        if isinstance(event, wiretrial.events.Started):
            [engine] = _pool._alive
            if os.fork() == 0:
                sys.stdin.read()
                os._exit(0)
            print(engine.process.pid, flush=True)

    wiretrial.run("endless.yaml", observer=tell, out="out")
    """


@linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_engine_outlives_its_python_though_a_forked_child_does(endless, write, name):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, write("caller.py", CALLER)], **pipes) as python:
        engine = int(python.stdout.readline())
        python.send_signal(signal.Signals[name])
        assert python.wait(60) == -signal.Signals[name]
        assert name == "SIGKILL" or is_gone(engine)
        eventually(lambda: is_gone(engine))


def test_python_ends_without_a_warning(lossy):
    code = "import wiretrial; wiretrial.run('lossy.yaml')"
    ended = subprocess.run([sys.executable, "-X", "dev", "-c", code], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_importing_the_package_loads_nothing_else():
    code = "import sys; old = {*sys.modules}; import wiretrial; print({*sys.modules} - old)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'wiretrial'}\n"
