"""Reads a page of the manual and, as a program, types its commands into the current folder.

The folder gets `examples/`. A block that begins with a file's name as a comment (`# smoke.py`)
becomes that file, and so does a whole scenario or experiment, as `<its name>.yaml`.

Commands are the lines of `sh` blocks, the `$ ` lines of `console` blocks, a workflow's `run:`
lines, and whatever begins with `wiretrial ` in a `text` block or as inline code.

- Each must exit with 0, unless its comment says otherwise, as `# exit 1` does.
- What a `console` block shows must be printed. `…` stands for any text, and after a line
  `<!-- figures vary -->` so does each number.
- A server runs until the page starts another of its kind or ends, as in a second terminal.
- Inline code that only names a command, or has a placeholder such as `FILE`, is parsed but not run.
  So is a command that is indented in a `text` block, where a help or a message quotes it.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

PROJECT = Path(__file__).parents[2]

# The commands that no test can type, and why. Those of wiretrial among them are still parsed.
NOT_RUN = {
    r"^(cargo|pip) ": "it builds or installs, as scripts/test-python does before these tests",
    r"^scripts/test": "it runs this test",
    r"\bsudo |^docker ": "it changes the machine's settings, or needs a daemon",
    r"^gh |^wiretrial merge shards --junit": "it is a step of a workflow on GitHub",
    r"sbatch|SLURM_|\bdask ": "it needs a cluster",
}

ALIASES = {"": "text", "bash": "sh", "py": "python", "shell": "sh", "yml": "yaml"}
COMMAND_LINE = {
    "sh": r"^([^#\n].*)",
    "console": r"^\$ (.*)\n((?:(?!\$ ).*\n)*)",
    "yaml": r"\brun: (wiretrial .*)",
    "text": r"^(?:\$ |(?=wiretrial [a-z]))(.*)",
}
PLACEHOLDER = re.compile(r"\$\{\{.*?\}\}|\$?\{\w[^}]*\}|\$?\b[A-Z][A-Z_]*\b|…")
SERVER = re.compile(r"wiretrial (emulate|link|relay|serve)\b(?!.* --for )")


@dataclass
class Block:
    language: str
    text: str
    remark: str
    """The comment on the line before its fence."""

    @property
    def file_name(self):
        if named := re.match(r"# ([\w./-]+\.\w+)\n", self.text):
            return named[1]
        named = re.search(r"^name: (\S+)", self.text, re.M)
        return f"{named[1]}.yaml" if named and re.search(r"^version:", self.text, re.M) else None


@dataclass
class Command:
    line: str
    shown: str = ""
    figures_vary: bool = False
    is_form: bool = False

    @property
    def is_run(self):
        return not self.is_form and not any(re.search(it, self.line) for it in NOT_RUN)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """Fenced code and, outside headings, inline code, whose language is `inline`."""
    for before, token in pairwise([Token("start", "", 0), *tokens(page)]):
        if token.type in ("fence", "code_block"):
            remark = before.content if before.type == "html_block" else ""
            yield Block(ALIASES.get(token.info, token.info), token.content, remark)
        elif before.type != "heading_open":
            spans = (it.content for it in token.children or [] if it.type == "code_inline")
            yield from (Block("inline", text, "") for text in spans)


def commands(block):
    if block.language == "inline" and block.text.startswith("wiretrial "):
        is_name = len(block.text.split()) == 2
        yield Command(block.text, is_form=is_name or bool(PLACEHOLDER.search(block.text)))
    elif pattern := COMMAND_LINE.get(block.language):
        text = re.sub(r"(\\|(?<= \|))\n +", " ", block.text)
        for found in re.finditer(pattern, text, re.M):
            yield Command(*found.groups(), figures_vary="figures vary" in block.remark)
        if block.language == "text":
            quoted = re.findall(r"^ +(wiretrial [a-z].*)", text, re.M)
            yield from (Command(line, is_form=True) for line in quoted)


def lay_out(page):
    shutil.copytree(PROJECT / "examples", "examples")
    for block in blocks(page):
        if name := block.file_name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(block.text, encoding="utf-8")


def start(line):
    return subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", line],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        process_group=0,
    )


def finish(process, *codes):
    printed = process.communicate()[0]
    assert process.returncode in codes, f"{process.args[-1]}\nexit {process.returncode}\n{printed}"
    return printed


def interrupt(server):
    os.killpg(server.pid, signal.SIGINT)
    finish(server, 0, 130)


def parse(command):
    for call in re.findall(r"(?:^|exec |')(wiretrial .*?)(?= -- | > |['|]|$)", command.line):
        words = shlex.split(PLACEHOLDER.sub("1", call), comments=True)
        # Every word before `--help` is parsed, and nothing is done.
        finish(start(shlex.join([*words, "--help"])), 0)


def assert_shown(command, printed):
    wildcard = r"\n?…\n?| *\d[\d,.]*" if command.figures_vary else r"\n?…\n?"
    parts = re.split(wildcard, command.shown.strip("\n"))
    printed = re.sub(r" +$", "", printed.replace("\N{NO-BREAK SPACE}", " "), flags=re.M)
    at = 0
    for part in parts:
        at = printed.find(part, at)
        assert at >= 0, f"{command.line}\ndoes not print\n{part}\nbut\n{printed}"
        at += len(part)


def follow(page):
    lay_out(page)
    servers = {}
    for command in (command for block in blocks(page) for command in commands(block)):
        if not command.is_run:
            parse(command)
        elif serves := SERVER.match(command.line):
            if earlier := servers.get(serves[1]):
                interrupt(earlier)
            server = servers[serves[1]] = start(command.line)
            # A server says nothing until it listens.
            assert_shown(command, server.stdout.readline())
        else:
            code = re.search(r"# exit (\d+)", command.line)
            assert_shown(command, finish(start(command.line), int(code[1]) if code else 0))
    for server in servers.values():
        interrupt(server)


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
