"""Sweeps as results, tables and plots."""

from xml.etree import ElementTree

import pytest

import wiretrial


@pytest.fixture
def sweep(lossy):
    return wiretrial.sweep(lossy, matrix={"loss": ["0%", "10%", "100%"]}, repetitions=6, seed=1)


def test_a_sweep_has_a_judged_point_for_each_value(sweep):
    assert [point.passed for point in sweep] == [True, True, False]
    assert sweep.axes["loss"].numbers == (0, 0.1, 1)
    assert [it.mean for it in sweep.metric("flow.lost")] == pytest.approx([0, 100, 1000], rel=0.15)
    assert sweep.at(loss="100%").checks[0].actual == 1
    with pytest.raises(KeyError, match="0 points"):
        sweep.at(loss="7%")
    assert not sweep
    with pytest.raises(AssertionError, match="at loss=100%"):
        sweep.raise_for_failures()


def test_its_tables_hold_what_its_points_do(sweep):
    metric = sweep.at(loss="10%").metric("flow.loss_ratio")
    frame = sweep.table().to_pandas().set_index(["loss", "metric"])
    row = frame.loc[0.1, "flow.loss_ratio"]
    assert (row.estimate, row.low, row.high, row.runs) == (metric.mean, metric.low, metric.high, 6)
    runs = sweep.runs_table().to_polars().filter(loss=0.1, metric="flow.loss_ratio")
    assert tuple(runs["value"]) == metric.values


def test_a_table_has_text_as_it_was_typed(lossy):
    lossy.write_text(lossy.read_text().replace("params: {", "params: { unit: a,"))
    made = wiretrial.run(lossy, matrix={"unit": ["=1", "'b"]}, repetitions=5)
    assert {row["param.unit"] for row in made.table().to_dicts()} == {"=1", "'b"}


def test_a_plot_is_svg(sweep, tmp_path):
    sweep.plot("flow.lost", x="loss").save(tmp_path / "lost.svg")
    assert "flow.lost" in ElementTree.parse(tmp_path / "lost.svg").getroot().itertext()
    with pytest.raises(wiretrial.WiretrialError, match="no axis `rtt`"):
        sweep.plot(x="rtt")


def test_a_sweep_needs_a_matrix(lossy):
    with pytest.raises(wiretrial.OptionError, match="needs `matrix`"):
        wiretrial.sweep(lossy, repetitions=5)


def test_equal_points_hash_alike_and_a_missing_metric_has_a_default(sweep):
    again = wiretrial.Sweep(sweep.path)
    assert len({*sweep, *again}) == 3
    assert sweep[0].metrics.get("flow.lots", 7) == 7
    assert sweep[0].metrics.get("flow.lost") == again[0].metric("flow.lost")
