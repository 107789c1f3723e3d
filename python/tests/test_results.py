"""Results against arithmetic, and against the JSON that they are views of."""

import copy
import html
import json
import pickle
import re
import shutil
import statistics
import sys
from functools import cached_property

import pytest

import wiretrial
from wiretrial._results.record import Field, Record

# 100 packets a second, of which a frame takes 1 ms at 1 Mbit/s.
PLAIN = """
    version: 0
    name: plain
    seed: 7
    duration: 10s
    params: { bound: 5% }
    topology:
      nodes: [a, b]
      links:
        - id: wire
          between: [a, b]
          forward: { delay: 20ms, rate: 1mbit, drop: [3, 4, 9], queue: { limit: 50p } }
          reverse: { delay: 5ms }
    workloads:
      - { id: ping, kind: udp-cbr, from: a, to: b, rate: 66400bit, packet-size: 83b, echo: true }
    timeline:
      - { at: 6s, link: wire, outage: 100ms, direction: forward }
    expect:
      checks:
        - { metric: ping.loss_ratio, value: "< {bound}" }
        - { metric: ping.delay.max, value: "< 30ms" }
"""
BUSY = """
    version: 0
    name: busy
    seed: 1
    duration: 3s
    topology:
      nodes: [a, b]
      links:
        - { id: wire, between: [a, b], both: { delay: 20ms, jitter: 9ms, loss: 2%, rate: 9mbit } }
    workloads:
      - { id: media, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: 200b }
      - { id: file, kind: tcp-bulk, from: a, to: b, bytes: 20kb }
      - { id: calls, kind: request-response, from: a, to: b, request: 10b, response: 90b }
"""


@pytest.fixture
def plain(write):
    return write("plain.yaml", PLAIN)


def read_all(value):
    """Reads every public attribute of every record within, and gives the names of their classes."""
    if isinstance(value, Record):
        kinds = (Field, property, cached_property)
        names = [it for it in dir(value) if isinstance(getattr(type(value), it, None), kinds)]
        assert repr(value).startswith(type(value).__name__ + "(")
        public = [getattr(value, it) for it in names if it != "raw" and not it.startswith("_")]
        return {type(value).__name__} | read_all(tuple(public))
    items = tuple(value.values()) if hasattr(value, "values") else value
    return set().union(*map(read_all, items)) if isinstance(items, tuple) else set()


def test_a_udp_workload_is_in_seconds_and_ratios(plain):
    result = wiretrial.run(plain)
    ping = result["ping"]
    assert (ping.sent, ping.received, ping.lost) == (1000, 987, 13)
    assert (ping.loss_ratio, ping.delivery_ratio) == (0.013, 0.987)
    assert ping.delay.min == ping.delay.p99 == result.metric("ping.delay.max") == 0.021
    assert ping.echo.round_trip.max == 0.026
    assert ping.loss_runs.first[:2] == (range(2, 4), range(8, 9))
    assert (ping.source, ping.destination, ping.path.links) == ("a", "b", ("wire",))
    assert ping.reordering is None
    assert list(result) == list(result.workloads) == [ping]
    assert "ping" in result and "pong" not in result
    [recovery] = ping.recoveries
    assert (recovery.start, recovery.disturbance, recovery.recovered) == (6.1, 6, True)
    assert sum(it.by_send.lost for it in ping.series.read()) == 13


def test_a_result_says_how_it_came_to_be(plain):
    result = wiretrial.run(plain, out="kept", capture=["wire"])
    assert result.seed == result.seed.value == 7 and f"{result.seed}" == "7"
    assert result.seed.drawn is False and result.seed.loss_reproducible
    assert result.reproducibility.exact and result.reproducibility.kind == "exact"
    assert result.scenario_params == {"bound": "5%"}
    assert (result.backend, result.lab, result.live_links) == ("sim", None, ())
    assert [(it.kind, it.applied, it.lateness) for it in result.steps] == [
        ("outage-start", 6, 0),
        ("outage-end", 6.1, 0),
    ]
    forward = result.directions[0]
    assert (forward.dropped_listed, forward.dropped_outage) == (3, 10)
    assert result.out_dir == plain.parent / "kept"
    assert all(capture.file.is_file() for capture in result.captures)
    assert result.raw == json.loads((result.out_dir / "result.json").read_text())
    assert {"Queue", "Capture", "Route", "Check", "Echo", "Recovery"} <= read_all(result)


def test_tcp_workloads_are_found_by_id(write):
    result = wiretrial.run(write("busy.yaml", BUSY))
    file, calls = result.tcp["file"], result.tcp["calls"]
    assert file.complete and file.bytes_received == 20_000 and file.requests is None
    assert file.goodput.mean == pytest.approx(20_000 * 8 / file.completion)
    assert calls.requests.latency.p50 == result.metrics["calls.latency.p50"]
    assert result.expect is None
    assert {"Transfer", "Requests", "Reordering"} <= read_all(result)
    with pytest.raises(KeyError, match=r"result.tcp\['file'\]"):
        result["file"]
    with pytest.raises(KeyError, match="did you mean 'media'"):
        result["medai"]


def test_a_program_has_its_end_and_its_readings(kernel):
    script = 'import json; print(json.dumps(dict(metric="depth", value=3))); exit(5)'
    builder = wiretrial.Scenario.builder("own", duration="60s").nodes("a", "b").link("l", "a", "b")
    builder.udp_cbr("udp", "a", "b", rate="1mbit", packet_size="100b").until("app")
    builder.workload("app", "command", node="a", run=[sys.executable, "-c", script])
    result = wiretrial.run(builder.build())
    app = result.programs["app"]
    assert (app.how_it_ended, app.exit_code) == ("on-its-own", 5)
    assert app.crashed and not app.succeeded and app.ended > app.started
    assert app.metrics["depth"].last == 3
    assert [(it.metric, it.value) for it in app.readings()] == [("depth", 3)]
    assert {"Lab", "Failure", "PrintedMetric"} <= read_all(result)
    with pytest.raises(AssertionError, match="app"):
        result.raise_for_failures()


def test_a_result_is_frozen_and_can_be_copied(plain):
    result = wiretrial.run(plain)
    for target, name in [(result, "seed"), (result["ping"].delay, "p99"), (result, "novel")]:
        with pytest.raises(AttributeError, match="frozen"):
            setattr(target, name, 1)
    with pytest.raises(TypeError):
        result.metrics["ping.lost"] = 0
    result.raw["workloads"][0]["sent"] = 0
    assert result["ping"].sent == 1000
    read_all(result)
    for twin in pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
        assert twin == result and twin.seed.loss_reproducible and twin["ping"].lost == 13


def test_a_result_outlives_its_folder(plain):
    missed = wiretrial.run(plain, params={"bound": "1%"}, out="kept")
    shutil.rmtree("kept")
    assert wiretrial.run(plain, out="kept") == wiretrial.Result("kept") != missed
    assert not missed.passed and missed["ping"].lost == 13


def test_a_failed_check_is_explained_and_raised(plain):
    held, missed = wiretrial.run(plain), wiretrial.run(plain, params={"bound": "1%"})
    assert held and held.expect and held.expect.failures == ()
    held.raise_for_failures()
    held.expect.raise_for_failures()
    assert not missed and not missed.expect
    [check] = missed.expect.failures
    assert (check.metric, check.actual, check.threshold) == ("ping.loss_ratio", 0.013, 0.01)
    assert check.margin == pytest.approx(-0.003)
    assert "ping.delay.max" in missed.expect.explain() and "udp-cbr" in missed.explain()
    for judged in missed, missed.expect:
        with pytest.raises(AssertionError, match=r"(?s)ping.loss_ratio.*bound=1%.*--seed 7"):
            judged.raise_for_failures()


def test_a_notebook_gets_the_plots_and_none_of_the_styles(plain):
    result = wiretrial.run(plain)
    [page] = re.fullmatch(
        r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', result._repr_html_()
    ).groups()
    assert html.unescape(page) == result.report("html") and "<svg" in html.unescape(page)


def test_a_set_has_each_metric_with_its_interval(write):
    runs = wiretrial.run(write("busy.yaml", BUSY), repetitions=6, keep="all")
    loss = runs.metric("media.loss_ratio")
    assert loss.values == tuple(run["media"].loss_ratio for run in runs.results)
    assert [run.seed for run in runs.results] == [entry.seed for entry in runs.runs]
    assert loss.mean == pytest.approx(statistics.mean(loss.values))
    assert loss.stddev == pytest.approx(statistics.stdev(loss.values))
    assert loss.ci95_low == loss.low < loss.mean < loss.high == loss.ci95_high
    assert (runs.repetitions, runs.confidence.level, runs.passed) == (6, 0.95, True)
    assert {"Interval", "RunEntry", "Result"} <= read_all(runs)
    with pytest.raises(KeyError, match=r"did you mean 'media\.loss_ratio'"):
        runs.metric("media.lossratio")


def test_ci95_is_refused_at_another_level(plain):
    loss = wiretrial.run(plain, repetitions=5, confidence=0.99).metric("ping.loss_ratio")
    assert loss.low < 0.013 < loss.high
    with pytest.raises(ValueError, match=r"99%.*`low` and `high`"):
        _ = loss.ci95_high


def test_a_metric_that_some_runs_lack_says_so():
    builder = wiretrial.Scenario.builder("coin", duration="1s", seed=1).nodes("a", "b")
    builder.link("l", "a", "b", loss="50%").udp_cbr(
        "u", "a", "b", rate="800bit", packet_size="100b"
    )
    runs = wiretrial.run(builder.build(), repetitions=40)
    arrived = sum(runs.metric("u.received").values)
    assert runs.partial["u.delay.max"].present_in == arrived
    with pytest.raises(KeyError, match=f"only {arrived:.0f} of 40 runs"):
        runs.metric("u.delay.max")


def test_a_replay_leads_to_its_new_result(plain):
    first = wiretrial.run(plain)
    replay = wiretrial.replay(first.out_dir, out="again")
    assert replay and replay.verdict == "reproduced" and replay.original == first.out_dir
    assert replay.workloads["ping"].lost_replay == 13
    assert replay.result().digest == first.digest and replay.out_dir == plain.parent / "again"
    assert "LossDifference" in read_all(replay)


SHOP = """
    version: 9
    name: shop
    params: [{ name: wanted, value: "7" }]
    nodes:
      - { id: start, type: start }
      - id: api
        type: emulator
        emulator:
          name: Api
          protocol: http
          bind: 127.0.0.1:8080
          routes: [{ path: /, responses: [{ status: 503 }, { body: '{"id": 7}', delay_ms: 30 }] }]
      - id: get
        type: http
        request: { method: GET, url: "http://127.0.0.1:8080/" }
        retry: { attempts: 2, delay_ms: 10, on_status: [503] }
      - { id: number, type: extract, variable: order, from: json, expr: $.id }
      - { id: right, type: assert_body, contains: '"id": {{wanted}}' }
      - id: rush
        type: http
        request: { method: GET, url: "http://127.0.0.1:8080/" }
        load: { profile: { shape: constant, rate: 20, duration_ms: 500 } }
      - { id: end, type: end }
"""


def test_an_experiment_has_its_steps_variables_and_loads(write):
    result = wiretrial.run(write("shop.yaml", SHOP), backend="sim", delay="1ms", seed=3)
    assert result and (result.outcome, result.error, result.seed) == ("passed", None, 3)
    assert [it.state for it in result.steps if it.node_id == "get"] == [
        "running",
        "retry",
        "passed",
    ]
    assert result.vars["order"] == 7
    assert result.nodes["get"].attempts == result.metric("get.attempts") == 2
    assert result.emulators["api"].counts.hits == [12]
    rush = result.loads["rush"]
    assert (rush.sent, rush.statuses, rush.error_ratio) == (10, {"200": 10}, 0)
    assert 0.03 <= rush.min <= rush.p99 == pytest.approx(result.metric("rush.latency.p99"))
    assert len(result.steps_table().to_dicts()) == len(result.steps)
    assert result.expect is None and result.path.parent == result.out_dir
    assert "srcdoc" in result._repr_html_() and "shop" in result.report()
    assert {"LoadBin", "Latency", "ExperimentStep"} <= read_all(result)


def test_a_failed_experiment_names_its_node(write):
    options = {"backend": "sim", "delay": "1ms", "params": {"wanted": 8}}
    result = wiretrial.run(write("shop.yaml", SHOP), **options)
    assert not result.passed and result.error.node == "right" and result.loads == {}
    with pytest.raises(AssertionError, match=f"--seed {result.seed}"):
        result.raise_for_failures()
    runs = wiretrial.run("shop.yaml", repetitions=5, **options)
    assert [(it.outcome, it.metric("passed")) for it in runs.results] == [("failed", 0)] * 5


def test_an_experiment_on_a_node_has_a_result_of_its_own(write):
    write("shop.yaml", SHOP)
    builder = wiretrial.Scenario.builder("site", duration="5s", backend="sim")
    builder.nodes("a", "b").link("l", "a", "b")
    builder.udp_cbr("udp", "a", "b", rate="8kbit", packet_size="100b")
    builder.workload("buy", "experiment", node="a", file="shop.yaml", start="1s")
    result = wiretrial.run(builder.build())
    buy = result.experiments["buy"]
    assert (buy.node, buy.start, buy.result.vars["order"]) == ("a", 1, 7)
    assert buy.result.metric("elapsed") == result.metric("buy.elapsed")


def test_a_relay_has_its_counts_by_phase():
    result = wiretrial.run("fault-phases", backend="sim", delay="1ms", seed=1)
    [relay] = result.relays.values()
    assert relay.protocol == "udp"
    assert 0 < relay.counts.dropped == sum(phase.counts.dropped for phase in relay.phases)
    assert "Phase" in read_all(result)
