"""Keeps the manual true: its commands and its Python run. `manual.py` has the rules for pages."""

import os
import re
import subprocess
import sys
from pathlib import Path

import manual
import pytest
from manual import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def named(page):
    return str(page.relative_to(PROJECT))


def commands(page):
    return [command for block in manual.blocks(page) for command in manual.commands(block)]


def has_python(page):
    return any(block.language == "python" for block in manual.blocks(page))


@pytest.fixture
def follow(kernel, binary, tmp_path):
    """Follows a page with a home, a network and processes of its own: it can reach only the servers
    that it starts, and none of them outlives it."""
    folder = tmp_path / "work"
    folder.mkdir()
    path = [binary.parent, Path(sys.executable).parent, os.environ["PATH"], "/usr/sbin"]
    passed_on = ("PYTHONPATH", "PYTEST_PLUGINS", "WIRETRIAL_BINARY")
    environment = {name: os.environ[name] for name in passed_on if name in os.environ}
    environment |= {"HOME": str(tmp_path), "PATH": ":".join(map(str, path)), "BROWSER": "true"}
    apart = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
    apart += ["sh", "-c", 'ip link set lo up && "$@"', "sh"]
    return lambda page: subprocess.run(
        [*apart, sys.executable, manual.__file__, page],
        cwd=folder,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=named)
def test_the_commands_do_what_the_page_says(page, follow):
    ended = follow(page)
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Call `wiretrial run gone.yaml`.", "exit 2"),
        ("Call `wiretrial run FILE --colour`.", "--colour"),
        ("Call `wiretrial walk`.", "walk"),
        ("```text\nwiretrial run gone.yaml\n```", "exit 2"),
        ("```text\nExample:\n  wiretrial link --colour\n```", "--colour"),
        ("```sh\nwiretrial profiles  # exit 1\n```", "exit 0"),
        ("```sh\nwiretrial relay --to nowhere\n```", "nowhere"),
        ("```sh\nsbatch --wrap 'wiretrial merge --colour'\n```", "--colour"),
        ("```console\n$ wiretrial run examples/call.yaml\n…\nFAILED call\n```", "does not print"),
    ],
)
def test_a_false_page_is_noticed(text, complaint, follow, write):
    ended = follow(write("page.md", text))
    assert complaint in ended.stderr.partition("AssertionError: ")[2]


def test_every_excuse_is_needed():
    lines = [command.line for page in PAGES for command in commands(page)]
    assert [it for it in manual.NOT_RUN if not any(re.search(it, line) for line in lines)] == []


def test_every_subcommand_is_run_on_some_page(binary):
    listed = subprocess.check_output([binary, "--help"], encoding="utf-8").split("Commands:")[1]
    names = set(re.findall(r"^  (\w+)", listed.split("\n\n")[0], re.M)) - {"help"}
    lines = [command.line for page in PAGES for command in commands(page) if command.is_run]
    assert "run" in names
    assert names - set(re.findall(r"wiretrial (\w+)", "\n".join(lines))) == set()


def python_calls(page, write):
    """The arguments and the exit code of each Python that a page asks for.

    Blocks with `def test_` are run by pytest, and those with `aetest.main(` by Python. Other named
    ones are only written, and the rest are joined into one program. Each must exit with 0, unless
    the line before its fence is such as `<!-- exit 1 -->`.
    """
    program = []
    for number, block in enumerate(it for it in manual.blocks(page) if it.language == "python"):
        text, name = block.text, block.file_name
        code = int(said[1]) if (said := re.search(r"exit (\d+)", block.remark)) else 0
        if "def test_" in text and "aetest" not in text:
            yield ["-m", "pytest", name or write(f"test_block_{number}.py", text)], code
        elif "aetest.main(" in text:
            yield [name or write(f"block_{number}.py", text)], code
        elif not name:
            program.append(text)
    if program:
        yield [write("page.py", "\n".join(program))], 0


@pytest.mark.parametrize("page", list(filter(has_python, PAGES)), ids=named)
def test_the_python_runs(page, write, request):
    manual.lay_out(page)
    calls = list(python_calls(page, write))
    assert calls
    for arguments, code in calls:
        ended = subprocess.run(
            [sys.executable, *arguments], capture_output=True, encoding="utf-8", timeout=300
        )
        if ended.returncode != code and "BackendError" in ended.stderr:
            request.getfixturevalue("kernel")
        assert ended.returncode == code, f"{arguments}\n{ended.stdout}\n{ended.stderr}"
