from pathlib import Path

import pytest

import wiretrial

CALL = Path(__file__).parents[2] / "examples" / "call.yaml"


def test_merged_shards_have_the_runs_of_one_call(tmp_path):
    options = {"repetitions": 30, "seed": 7, "data_dir": tmp_path}
    whole = wiretrial.run(CALL, **options)
    shards = [wiretrial.run(CALL, shard=shard, **options) for shard in ("1/2", (2, 2))]
    assert [(it.shard.number, len(it.runs)) for it in shards] == [(1, 15), (2, 15)]

    merged = wiretrial.merge(shards, data_dir=tmp_path)
    assert (merged.shard, merged.passed) == (None, whole.passed)
    assert [run.digest for run in merged.runs] == [run.digest for run in whole.runs]
    assert wiretrial.run(CALL, shard="1/2", resume=True, **options).resumed == 15


def test_resuming_needs_a_place_to_look(monkeypatch):
    monkeypatch.delenv("WIRETRIAL_DATA_DIR", raising=False)
    with pytest.raises(wiretrial.OptionError, match="`out`"):
        wiretrial.run(CALL, repetitions=30, resume=True)
