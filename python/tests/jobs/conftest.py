"""What the tests of the examples' pages share."""

import os
import shutil
from pathlib import Path

import manual
import pytest


@pytest.fixture
def example(project, binary, monkeypatch):
    """`example(name)` copies that folder here, and gives the commands that its page types."""
    monkeypatch.setenv("PATH", str(binary.parent), prepend=os.pathsep)

    def example(name):
        # Plots are made by the page's commands, so a copy must not stand in for one.
        without = shutil.ignore_patterns("*.svg")
        shutil.copytree(project / "examples" / name, os.curdir, ignore=without, dirs_exist_ok=True)
        typed = (it for it in manual.blocks(Path("README.md")) if it.language == "sh")
        return [command.line for block in typed for command in manual.commands(block)]

    return example
