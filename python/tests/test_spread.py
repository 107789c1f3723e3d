"""Sets and sweeps on the workers of an executor, and on a real Dask cluster."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from junitparser import JUnitXml

import wiretrial

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


def findings(folder):
    """All of a record but when, where and how fast it was made."""
    paths = [Path(folder, name) for name in ("runset.json", "sweep.json")]
    [record] = [json.loads(path.read_text()) for path in paths if path.exists()]
    del record["provenance"]
    return record


class Watched(Executor):
    """Threads, with a look at what is sent. `before` comes between the caller and each task."""

    def __init__(self, before=lambda number, arguments: arguments):
        self.sent, self.before, self.pool = [], before, ThreadPoolExecutor(1)

    def submit(self, function, *arguments):
        self.sent.append(arguments)
        number = len(self.sent)
        return self.pool.submit(lambda: function(*self.before(number, arguments)))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where temporary folders go."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_cluster_that_loses_a_worker_finds_what_one_process_does(lossy, binary, tmp_path):
    from distributed import Client, LocalCluster

    options = {"repetitions": 64, "seed": 7, "params": {"loss": "19%"}}
    alone = wiretrial.run(lossy.name, out="alone", **options)
    assert not alone.passed
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "workers",
    )
    with cluster, Client(cluster) as client:
        words = ["run", lossy.name, "--repetitions=64", "--seed=7", "--param=loss=19%", "--json"]
        words += ["--dask", cluster.scheduler_address, "--out=typed", "--junit=junit.xml"]
        environment = {**os.environ, "WIRETRIAL_PYTHON": sys.executable}
        typed = subprocess.run([binary, *words], env=environment, capture_output=True, text=True)
        assert (typed.returncode, typed.stderr) == (1, ""), typed.stdout
        assert json.loads(typed.stdout)["metrics"] == findings("alone")["metrics"]
        assert findings("typed") == findings("alone")
        assert JUnitXml.fromfile("junit.xml").failures > 0

        victims = list(client.run(os.getpid).values())[:1]
        finished = []

        def kill_half_way(event):
            finished.extend([event] * isinstance(event, wiretrial.events.RepetitionFinished))
            if len(finished) == 16:
                os.kill(victims.pop(), signal.SIGKILL)

        wiretrial.run(lossy.name, executor=client, observer=kill_half_way, out="spread", **options)
    assert not victims
    assert sorted(event.index for event in finished) == list(range(64))
    assert findings("spread") == findings("alone")
    assert sorted(os.listdir("spread")) == sorted(os.listdir("alone"))


def test_a_sweep_in_other_processes_with_a_drawn_seed(lossy, write):
    options = {"repetitions": 5, "matrix_file": write("axes/m.yaml", "loss: [1%, 30%]")}
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        wiretrial.run(lossy.name, executor=pool, out="spread", **options)
    spread = findings("spread")
    wiretrial.run(lossy.name, out="alone", seed=int(spread["seed"]["value"]), **options)
    assert spread["points"] == findings("alone")["points"]


def test_workers_get_the_files_and_leave_nothing(write, scratch):
    write("my project/parts/real.yaml", "content: { id: wire, between: [a, b] }")
    write("my project/unused.txt", "stays at home")
    Path("my project/net.yaml").symlink_to("parts/real.yaml")
    file = write(
        "my project/é.yaml",
        """
        version: 0
        name: parts
        duration: 1s
        topology: { nodes: [a, b], links: [{ include: net.yaml }] }
        workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 8kbit, packet-size: 100b }]
        """,
    )

    def remove_the_originals(number, arguments):
        shutil.rmtree(file.parent, ignore_errors=True)
        return arguments

    workers = Watched(remove_the_originals)
    result = wiretrial.run(file, repetitions=5, executor=workers, out="out")
    assert result.passed
    assert len(findings("out")["runs"]) == len(workers.sent) == 5
    assert b"stays at home" not in workers.sent[0][2]
    assert not os.listdir(scratch)


def test_a_scenario_that_has_no_file(lossy):
    scenario = wiretrial.Scenario.from_yaml(lossy.read_text())
    wiretrial.run(scenario, repetitions=5, seed=1, executor=Watched(), out="spread")
    wiretrial.run(scenario, repetitions=5, seed=1, out="alone")
    assert findings("spread") == findings("alone")


@pytest.fixture
def secretive(write):
    """An experiment with a secret, and a `ca` that also holds a private key."""
    write("ca.pem", CERTIFICATE + "-----BEGIN PRIVATE KEY-----\nBBBB\n-----END PRIVATE KEY-----\n")
    return write(
        "secretive.yaml",
        """
        version: 9
        name: secretive
        params: [{ name: note, value: none }]
        nodes:
          - { id: start, type: start }
          - id: ask
            type: http
            request:
              method: GET
              url: "https://127.0.0.1:1/{{note}}"
              headers: [[Authorization, "{{secret.TOKEN}}"]]
              ca: ca.pem
          - { id: end, type: end }
        """,
    )


def test_no_secret_is_sent(secretive, monkeypatch):
    def lose_the_secret(number, arguments):
        monkeypatch.delenv("WIRETRIAL_SECRET_TOKEN", raising=False)
        return arguments

    monkeypatch.setenv("WIRETRIAL_SECRET_TOKEN", "opensesame")
    workers = Watched(lose_the_secret)
    with pytest.raises(wiretrial.ScenarioError, match="the value of a secret is in"):
        wiretrial.run(secretive, repetitions=5, executor=workers, params={"note": "opensesame"})
    assert not workers.sent
    for _ in ("set here", "not set here"):
        with pytest.raises(wiretrial.ScenarioError, match="on a worker: the secret `TOKEN` is not"):
            wiretrial.run(secretive, repetitions=5, executor=workers)
    assert "opensesame" not in repr(workers.sent)
    files = workers.sent[0][2]
    assert CERTIFICATE.encode() in files
    assert b"PRIVATE" not in files


def test_programs_travel_with_their_scenario(kernel, write):
    write("bin/check", '#!/bin/sh\ntest "$(cat data/word)" = hello -a ! -e data/.env\n').chmod(
        0o755
    )
    write("data/word", "hello")
    write("data/.env", "hidden")
    file = write(
        "programs.yaml",
        """
        version: 0
        name: programs
        duration: 100ms
        topology: { nodes: [a, b], links: [{ id: wire, between: [a, b] }] }
        workloads:
          - { id: check, kind: command, node: a, run: [./bin/check, --from=data] }
          - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
        """,
    )
    assert wiretrial.run(file, repetitions=5, executor=Watched()).passed


def test_what_is_wrong_is_refused_before_anything_is_sent(lossy):
    workers = Watched()
    with pytest.raises(wiretrial.ScenarioError, match="much"):
        wiretrial.run(lossy, repetitions=5, executor=workers, matrix={"loss": ["1%", "much"]})
    with pytest.raises(wiretrial.OptionError, match="`executor` spreads one set or sweep"):
        wiretrial.run(lossy, executor=workers)
    with pytest.raises(wiretrial.OptionError, match="takes a Dask Client"):
        wiretrial.run(lossy, repetitions=5, executor="tcp://127.0.0.1:1")
    assert not workers.sent


def of_another_version(number, arguments):
    shard, task, *rest = arguments
    return shard, json.dumps({**json.loads(task), "version": "0.0.0"}), *rest


def without_the_package(number, arguments):
    raise ModuleNotFoundError(name="wiretrial")


@pytest.mark.parametrize(
    ("worker", "has"),
    [(of_another_version, r"wiretrial \d"), (without_the_package, "no module wiretrial")],
)
def test_a_worker_needs_the_same_wiretrial(lossy, worker, has):
    with pytest.raises(wiretrial.BackendError, match=f"(?s)a worker has {has}.*PyPI"):
        wiretrial.run(lossy, repetitions=5, executor=Watched(worker))


@pytest.mark.parametrize("ending", [wiretrial.Cancelled, wiretrial.BackendError])
def test_finished_shards_are_kept_for_resuming(lossy, scratch, ending):
    token, has_two = wiretrial.CancelToken(), threading.Event()
    finished = []

    def count(event):
        finished.extend([event] * isinstance(event, wiretrial.events.RepetitionFinished))
        if len(finished) == 2:
            has_two.set()

    def end_at_the_third(number, arguments):
        if number > 2:
            assert has_two.wait(60)
            if ending is wiretrial.Cancelled:
                token.cancel()
                assert has_ended.wait(60)
            raise OSError("out of order")
        return arguments

    has_ended = threading.Event()
    options = {"repetitions": 6, "out": "out"}
    with pytest.raises(ending):
        workers = Watched(end_at_the_third)
        wiretrial.run(lossy.name, executor=workers, cancel=token, observer=count, **options)
    has_ended.set()
    seed = int(findings("out")["seed"]["value"])

    workers = Watched()
    wiretrial.run(lossy.name, executor=workers, resume=True, **options)
    assert [shard for shard, *_ in workers.sent] == ["3/6", "4/6", "5/6", "6/6"]
    wiretrial.run(lossy.name, repetitions=6, seed=seed, out="alone")
    assert findings("out")["metrics"] == findings("alone")["metrics"]
    assert not os.listdir(scratch)


def refusal(binary, lossy, address, **variables):
    words = [binary, "run", lossy, "--repetitions=5", "--dask", address]
    environment = {**os.environ, "WIRETRIAL_PYTHON": sys.executable, **variables}
    ended = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 3, ended.stderr
    return ended.stderr


def test_an_address_where_nothing_listens(binary, lossy):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        said = refusal(binary, lossy, address, DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT="100ms")
    assert f"no Dask scheduler answers at {address}" in said


def test_a_python_without_distributed(binary, lossy, write):
    hider = write("hider/sitecustomize.py", "import sys; sys.modules['distributed'] = None")
    path = os.pathsep.join([str(hider.parent), os.environ.get("PYTHONPATH", "")])
    said = refusal(binary, lossy, "tcp://127.0.0.1:1", PYTHONPATH=path)
    assert "distributed" in said
    assert "PyPI" in said
