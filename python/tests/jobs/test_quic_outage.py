"""examples/quic-outage: the page's commands, with six connections in each set."""

import json
import re
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def page(example, kernel, program):
    """Follows the page up to its first run. Then `page(words)` types the command with those."""
    for name in ("gtlsclient", "gtlsserver", "openssl", "tshark"):
        program(name)
    certificate, site, *commands = example("quic-outage")
    subprocess.run(f"{certificate} && {site}", shell=True, check=True, capture_output=True)

    def page(words, *flags, code=0):
        [line] = (it for it in commands if words in it)
        line = re.sub(r"--repetitions \d+", " ".join(["--repetitions 6", *flags]), line)
        ended = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=120)
        assert ended.returncode == code, ended.stdout + ended.stderr
        return ended.stdout

    return page


def read(path):
    return json.loads(Path(path).read_text())


def metric(record, name):
    return next(it["values"] for it in record["metrics"] if it["name"] == name)


def test_the_default_guess_fails_by_waiting_and_a_lower_one_passes(page):
    printed = page("--out stock", code=1)
    stock = read("stock/runset.json")
    late = stock["runs"][2]
    # The miss is of 30 ms or more, and greater lateness of the lab can leave it undecided.
    assert stock["outcome"] == "failed" or stock["lab"]["lateness_ns"]["max"] > 30e6
    assert late["seed"] in stock["failing_seeds"] and str(late["seed"]) in printed

    frames = page("tshark")
    before_an_answer = frames.split("10.200.0.3 →")[0]
    tries = re.findall(r"(\S+) +10.200.0.1 .* Initial", before_an_answer)
    assert float(tries[-1]) > 2.9, frames
    assert "HEADERS" in frames, "the keys decrypt the capture"
    assert f"seed {late['seed']}" in page("wiretrial replay")

    # Six runs can show no more than 54%, and a busy machine may make two of them late.
    page("--out tuned", "-p share=20%")
    tuned = read("tuned/runset.json")
    assert tuned["runs"][2]["seed"] == late["seed"]
    ends = {read(it)["directions"][2]["dropped_loss"] for it in Path().glob("tuned/*/result.json")}
    assert len(ends) > 1, "the outage meets connections at differing moments"


def test_a_quick_connection_that_brings_nothing_is_no_success(page):
    script = Path("fetch.sh")
    script.write_text(script.read_text().replace("4433/page.bin", "4433/lost.bin"))
    page("--out tuned", "-p share=20%", code=1)
    assert metric(read("tuned/runset.json"), "fetch.succeeded") == [0] * 6
