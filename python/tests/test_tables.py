"""Tables give the same cells in Python, pandas and polars."""

import sys

import pandas
import polars
import pytest

import wiretrial

PACKETS = {
    "workload": polars.String,
    "sequence": polars.Int64,
    **dict.fromkeys(("send", "receive", "delay"), polars.Float64),
    **dict.fromkeys(("lost", "duplicate", "corrupted"), polars.Boolean),
}


def run(packets=True, **impairments):
    builder = wiretrial.Scenario.builder("rough", duration="4s", seed=5).nodes("a", "b")
    builder.link("wire", "a", "b", delay="20ms", **impairments)
    builder.udp_cbr("loop-2", "a", "b", rate="200kbit", packet_size="100b", udp_checksum=False)
    builder.event("1s", "wire", outage="1500ms").event("3s", "wire", down=True)
    return wiretrial.run(builder.build(), packets=packets, out="a [b] ü*")


def rows_of(table):
    """Once all three agree."""
    rows, frame = table.to_dicts(), table.to_pandas()
    assert table.names == tuple(frame.columns) == tuple(table.to_polars().columns)
    assert table.to_polars().to_dicts() == rows
    assert frame.astype(object).where(frame.notna(), None).to_dict("records") == rows
    assert not any(map(pandas.api.types.is_object_dtype, frame.dtypes))
    return rows


@pytest.mark.parametrize(
    "impairments",
    [{}, {"loss": "100%"}, {"loss": "5%", "duplicate": "9%", "corrupt": "9%", "jitter": "7ms"}],
)
def test_packets_add_up_to_the_workloads_figures(impairments):
    flow = run(**impairments)["loop-2"]
    table = flow.packets_table()
    rows = rows_of(table)
    assert table.to_polars().schema == PACKETS
    assert [it.kind for it in table.to_pandas().dtypes][1:] == list("ifffbbb")
    counts = [sum(row[flag] for row in rows) for flag in ("lost", "duplicate", "corrupted")]
    assert counts == [flow.lost, flow.duplicates, flow.corrupted]
    assert all(counts) == ("corrupt" in impairments)
    assert {row["sequence"] for row in rows} == set(range(1000))
    assert all((row["delay"] is None) == row["lost"] for row in rows)
    assert all(row["send"] == row["sequence"] / 250 for row in rows if not row["lost"])


def test_a_file_without_packets_keeps_its_columns():
    flow = run()["loop-2"]
    flow.packets_file.write_bytes(b"")
    assert rows_of(flow.packets_table()) == []
    assert flow.packets_table().to_polars().schema == PACKETS


def test_a_series_is_flat_and_an_empty_bin_has_no_delay():
    rows = rows_of(run()["loop-2"].series.table())
    assert [(row["start"], row["by_send_sent"]) for row in rows] == [(n, 250) for n in range(4)]
    assert [row["by_send_delay_p99"] for row in rows] == [0.02, None, 0.02, None]


def test_steps_have_a_row_each():
    result = run()
    rows = rows_of(result.steps_table())
    assert [row["applied"] for row in rows] == [1, 1, 2.5, 2.5, 3]
    assert (rows[-1]["kind"], rows[-1]["direction"], rows[-1]["live"]) == ("down", None, False)


def test_an_experiments_steps_have_their_errors():
    rows = rows_of(wiretrial.run("flaky-api", backend="sim", delay="1ms").steps_table())
    assert (rows[0]["node_id"], rows[0]["error_code"]) == ("start", None)


def test_what_is_missing_is_named(monkeypatch):
    result = run(packets=False)
    with pytest.raises(ValueError, match="packets=True"):
        result["loop-2"].packets_table()
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(ImportError, match="pip install polars"):
        result.steps_table().to_polars()
