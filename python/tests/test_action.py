"""The steps of action.yml, run as a GitHub runner runs them."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml


@pytest.fixture
def step(project, binary, tmp_path):
    action = yaml.safe_load((project / "action.yml").read_text())
    runner = tmp_path / "runner"
    runner.mkdir()

    def step(name, inputs, *, github=(), path=(binary.parent, Path(sys.executable).parent)):
        given = {key: it.get("default") for key, it in action["inputs"].items()} | inputs
        context = {f"inputs.{key}": value for key, value in given.items()}
        context |= {f"github.{key}": value for key, value in dict(github).items()}

        def fill(text):
            return re.sub(r"\$\{\{ (\S+) }}", lambda it: context[it[1]], text)

        (chosen,) = (it for it in action["runs"]["steps"] if it["id"] == name)
        summary, output = runner / "summary", runner / "output"
        environment = {
            **os.environ,
            "PATH": os.pathsep.join([*map(str, path), os.environ["PATH"]]),
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(project),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            "RUNNER_TEMP": str(runner),
            **{key: fill(value) for key, value in chosen["env"].items()},
        }
        summary.write_text("")
        output.write_text("")
        ended = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", fill(chosen["run"])],
            cwd=fill(chosen.get("working-directory", ".")),
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return SimpleNamespace(
            code=ended.returncode,
            log=ended.stdout,
            summary=summary.read_text(),
            outputs=dict(line.split("=", 1) for line in output.read_text().splitlines()),
        )

    return step


def test_the_files_of_a_pattern_are_run_and_summed_up(step, lossy, write):
    for name in ("first", "second"):
        write(f"in here/my trials/{name}.yaml", lossy.read_text().replace("lossy", name))
    inputs = {"files": "my trials/*.yaml\n\n", "arguments": "--junit 'all of it.xml'\n--seed 1"}
    ended = step("run", {**inputs, "working-directory": "in here"})
    assert (ended.code, ended.outputs["exit-code"]) == (0, "0"), ended.log
    assert "first" in ended.summary and "second" in ended.summary
    assert Path(ended.outputs["report"]).read_text() == ended.summary
    assert Path("in here/all of it.xml").is_file()


@pytest.mark.parametrize("arguments", ["-p loss=50%", "-m loss=0%,50% --repetitions 5"])
def test_a_failure_fails_the_step_and_is_still_summed_up(step, lossy, arguments):
    ended = step("run", {"files": "lossy.yaml", "arguments": arguments})
    assert (ended.code, ended.outputs["exit-code"]) == (1, "1"), ended.log
    assert "flow.loss_ratio" in ended.summary.replace("\\", "")
    assert "::error" in ended.log


@pytest.mark.parametrize("files", ["", "none/*.yaml"])
def test_having_nothing_to_run_is_no_pass(step, files):
    ended = step("run", {"files": files})
    assert ended.code == 2, ended.log
    assert ended.summary


def test_inputs_are_never_read_as_shell(step, lossy):
    lossy.rename("$(echo a).yaml")
    ended = step("run", {"files": "$(echo a).yaml", "arguments": "--junit '$(echo b);$HOME.xml'"})
    assert ended.code == 0, ended.log
    assert Path("$(echo b);$HOME.xml").is_file()


@pytest.mark.parametrize(("ref", "package"), [("v9.8.7", False), ("v0.0.1", True)])
def test_a_tag_installs_its_release_and_a_package_wins(step, write, tmp_path, ref, package):
    wheel = tmp_path / "wiretrial-9.8.7-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: wiretrial\nVersion: 9.8.7\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            "RECORD": "",
        }.items():
            archive.writestr(f"wiretrial-9.8.7.dist-info/{name}", text)
    asked = "release download v9.8.7 --repo owner/name --pattern *.whl --dir"
    gh = f'#!/usr/bin/env bash\n[ "${{*:1:8}}" = "{asked}" ] && cp {wheel.name} "$9"'
    write("tools/gh", gh).chmod(0o755)
    write("tools/python", f'#!/bin/sh\nPIP_TARGET=site exec "{sys.executable}" "$@"').chmod(0o755)
    ended = step(
        "install",
        {"package": wheel.name if package else ""},
        github={"action_ref": ref, "action_repository": "owner/name", "token": "none"},
        path=[tmp_path / "tools"],
    )
    assert ended.code == 0, ended.log
    assert Path("site/wiretrial-9.8.7.dist-info").is_dir()
