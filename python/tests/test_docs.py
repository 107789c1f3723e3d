"""Runs the Python examples of the README and of every page in docs/.

A page gets an empty folder with a copy of `examples/`. Then:

- A block of any language that begins with a file's name as a comment (`# smoke.py`) becomes that
  file. So does a whole scenario, as `<its name>.yaml`.
- Python blocks with `def test_` are run by pytest, and those with `aetest.main(` by Python. Other
  named ones are only written.
- The remaining Python blocks are joined in order, and run as one program.
- Each must exit with 0, unless the line before its fence is such as `<!-- exit 1 -->`.

What is not meant to run, such as a signature, goes in a `text` block.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(?: *<!-- exit (?P<exit>\d+) -->\n+)? *```(?P<language>\w+)\n(?P<text>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


def file_name(text):
    if named := re.match(r"# ([\w./-]+\.\w+)\n", text):
        return named[1]
    if re.search(r"^version:", text, re.M) and (named := re.search(r"^name: (\S+)", text, re.M)):
        return f"{named[1]}.yaml"
    return None


def lay_out(page, write):
    """Writes the page's files, and gives the arguments and the exit code of each Python to run."""
    calls, program = [], []
    for number, block in enumerate(BLOCK.finditer(page)):
        text, code = dedent(block["text"]), int(block["exit"] or 0)
        name = file_name(text)
        is_python = block["language"] == "python"
        if is_python and "def test_" in text and "aetest" not in text:
            name = name or f"test_block_{number}.py"
            calls.append((["-m", "pytest", name], code))
        elif is_python and "aetest.main(" in text:
            name = name or f"block_{number}.py"
            calls.append(([name], code))
        elif is_python and not name:
            program.append(text)
        if name:
            write(name, text)
    if program:
        calls.append(([write("page.py", "\n".join(program))], 0))
    return calls


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, write, request):
    shutil.copytree(PROJECT / "examples", "examples")
    calls = lay_out(page.read_text(encoding="utf-8"), write)
    assert calls
    for arguments, code in calls:
        ended = subprocess.run(
            [sys.executable, *arguments], capture_output=True, encoding="utf-8", timeout=300
        )
        if ended.returncode != code and "BackendError" in ended.stderr:
            request.getfixturevalue("kernel")
        assert ended.returncode == code, f"{arguments}\n{ended.stdout}\n{ended.stderr}"
