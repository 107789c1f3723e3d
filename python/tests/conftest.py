"""Keeps the tests apart from the checkout, from each other and from the user's settings."""

import os
import shutil
import subprocess
import sysconfig
from importlib.metadata import entry_points
from pathlib import Path
from textwrap import dedent

import pytest

# Tests change folder and start other Pythons, which must find the same code.
for name in {"PYTHONPATH", "WIRETRIAL_BINARY"} & os.environ.keys():
    paths = os.environ[name].split(os.pathsep)
    os.environ[name] = os.pathsep.join(map(os.path.abspath, paths))

# From a checkout, no entry point names the plugin for the suites that tests start.
if not entry_points(group="pytest11", name="wiretrial"):
    os.environ["PYTEST_PLUGINS"] = "pytest_wiretrial"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("WIRETRIAL_DATA_DIR", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def project():
    """The root of the checkout."""
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def binary():
    """The executable under test."""
    return Path(
        os.environ.get("WIRETRIAL_BINARY") or Path(sysconfig.get_path("scripts"), "wiretrial")
    )


@pytest.fixture
def write(tmp_path):
    """`write(name, text)` makes a file in the test's folder, dedented, and returns its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    return write


def lacking(what):
    """CI has everything, so that no test is lost there unnoticed."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this machine lacks {what}")


@pytest.fixture(scope="session")
def corpus(project):
    """The folder of other projects' files."""
    folder = project.parent / "shared" / "corpus"
    if not folder.is_dir():
        lacking(folder)
    return folder


@pytest.fixture(scope="session")
def kernel(binary):
    """For a test that needs the `kernel` backend."""
    if subprocess.run([binary, "doctor"], capture_output=True).returncode != 0:
        lacking("user namespaces")


@pytest.fixture
def program(monkeypatch):
    """`program(name)` is for a test that needs one, which may be among the system's own."""
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"]))
    return lambda name: shutil.which(name) or lacking(name)


@pytest.fixture
def lossy(write):
    """1,000 packets in a second, of which the share `loss` is lost; it passes below 20%."""
    return write(
        "lossy.yaml",
        """
        version: 0
        name: lossy
        duration: 1s
        params: { loss: 5% }
        topology:
          nodes: [a, b]
          links: [{ id: wire, between: [a, b], both: { delay: 10ms, loss: "{loss}" } }]
        workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 800kbit, packet-size: 100b }]
        expect:
          checks: [{ metric: flow.loss_ratio, value: "< 20%" }]
        """,
    )
