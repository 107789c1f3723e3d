"""Scenarios from files, from text and from the builder."""

import subprocess

import pytest

import wiretrial
from wiretrial import Impairments, Jitter, Loss, Reorder, Scenario, ScenarioError

TEXT = """\
version: 0
name: far
duration: 1s
params: { rtt: 40ms, rate: 80kbit }
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: "{rtt / 2}" } }]
workloads:
  - { id: udp, kind: udp-cbr, from: a, to: b, rate: "{rate}", packet-size: 100b }
"""


def two_nodes():
    return Scenario.builder("built", duration="10s").nodes("a", "b")


def test_a_scenario_is_a_value(write):
    loaded = Scenario.load(write("far.yaml", TEXT), params={"rate": "8kbit"})
    changed = loaded.with_seed(2**64 - 1).with_params(rtt="100ms")
    assert (loaded.name, loaded.seed, loaded.source) == ("far", None, TEXT)
    assert loaded.params == {"rtt": "40ms", "rate": "8kbit"}
    assert (changed.seed, changed.params) == (2**64 - 1, {"rtt": "100ms", "rate": "8kbit"})
    assert changed.data["topology"]["links"][0]["both"] == {"delay": "50ms"}
    assert "fixed-delay" in loaded.needs() and loaded.expect_repetitions is None
    assert len({loaded, changed, loaded.with_params(rate="8kbit")}) == 2
    assert Scenario.from_yaml(changed.to_json()).hash == changed.hash
    with pytest.raises(AttributeError):
        loaded.source = ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_what_runs_is_what_was_loaded(encoding, write, monkeypatch):
    path = write("ü x/-far.yaml", "")
    path.write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    monkeypatch.chdir(path.parent)
    scenario = Scenario.load(path.name).with_seed(4).with_params(rtt="10ms")
    path.unlink()
    monkeypatch.chdir("..")
    result = wiretrial.run(scenario, params={"rate": "8kbit"})
    assert (result.seed, result["udp"].sent, result["udp"].delay.max) == (4, 10, 0.005)
    assert wiretrial.run(scenario, seed=5).seed == 5


def test_an_experiment_is_refused_as_one(project):
    path = project / "examples" / "checkout.yaml"
    for load in (lambda: Scenario.load(path), lambda: Scenario.from_yaml(path.read_text("utf-8"))):
        with pytest.raises(ScenarioError, match="holds an experiment") as raised:
            load()
        assert [it.code for it in raised.value.problems] == ["file.other-kind"]


def test_a_broken_scenario_raises_what_the_command_line_shows(write, binary):
    write("bad.yaml", TEXT.replace("delay", "dealy"))
    shown = subprocess.run([binary, "expand", "bad.yaml"], capture_output=True, encoding="utf-8")
    with pytest.raises(ScenarioError) as raised:
        Scenario.load("bad.yaml")
    assert str(raised.value) == shown.stderr.strip()
    assert [it.code for it in raised.value.problems] == ["key.unknown"]
    with pytest.raises(ScenarioError, match=r"absent\.yaml"):
        Scenario.load("absent.yaml")
    with pytest.raises(ScenarioError, match="rtt"):
        Scenario.from_yaml(TEXT).with_params(rt="1ms")


def test_the_builder_writes_what_a_file_would():
    built = (
        Scenario.builder("all", duration="9s", seed=3, backend="sim")
        .nodes("a", "b")
        .node("r", role="router")
        .link("up", "a", "r", forward=Impairments("9ms", Jitter("1ms", "normal"), Loss("1%")))
        .link("on", "r", "b", both=Impairments("5ms", reorder=Reorder("5%", gap=3)), mtu=1400)
        .routing("auto", ecmp=True)
        .route("a", "b", "up", metric=5)
        .udp_cbr("c", "a", "b", rate="1mbit", packet_size="99b", dont_fragment=True)
        .udp_poisson("p", "a", "b", rate="1mbit", packet_size="99b", start="1s")
        .udp_onoff("o", "a", "b", rate="1mbit", packet_size="99b", on="1s", off="2s")
        .udp_bursty("u", "a", "b", packet_size="99b", burst_packets=4, gap="1ms", pause="1s")
        .tcp_bulk("t", "a", "b", bytes="1mb")
        .request_response("q", "a", "b", request="1b", response="2b", interval="1s")
        .event("1s", "up", loss=None, forward={"delay": "8ms"})
        .event("2s", "on", outage="1s", direction="reverse")
        .expect("c.delay.p99", ci95_high="< 1s", from_="2s", repetitions=5)
        .measure(bin="2s", recovery_window_bins=2, capture=["up"], packets=True)
        .build()
    )
    written = Scenario.from_yaml("""
        version: 0
        name: all
        duration: 9s
        seed: 3
        backend: sim
        topology:
          nodes: [a, b, { id: r, role: router }]
          links:
            - id: up
              between: [a, r]
              forward: { delay: 9ms, jitter: { amount: 1ms, distribution: normal }, loss: 1% }
            - { id: on, between: [r, b], mtu: 1400,
                both: { delay: 5ms, reorder: { share: 5%, gap: 3 } } }
          ecmp: true
          routes: [{ node: a, to: b, via: up, metric: 5 }]
        workloads:
          - { id: c, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: 99b,
              dont-fragment: true }
          - { id: p, kind: udp-poisson, from: a, to: b, rate: 1mbit, packet-size: 99b, start: 1s }
          - { id: o, kind: udp-onoff, from: a, to: b, rate: 1mbit, packet-size: 99b,
              on: 1s, off: 2s }
          - { id: u, kind: udp-bursty, from: a, to: b, packet-size: 99b,
              burst-packets: 4, gap: 1ms, pause: 1s }
          - { id: t, kind: tcp-bulk, from: a, to: b, bytes: 1mb }
          - { id: q, kind: request-response, from: a, to: b, request: 1b, response: 2b,
              interval: 1s }
        timeline:
          - { at: 1s, link: up, set: { both: { loss: null }, forward: { delay: 8ms } } }
          - { at: 2s, link: on, outage: 1s, direction: reverse }
        measure: { series: { bin: 2s }, recovery: { window-bins: 2 }, capture: [up], packets: true }
        expect:
          repetitions: 5
          checks: [{ metric: c.delay.p99, ci95-high: "< 1s", from: 2s }]
    """)
    assert built.data == written.data and built.expect_repetitions == 5


def test_an_impairment_by_itself_is_for_both_directions():
    builder = two_nodes().link("wire", "a", "b", delay="10ms", reverse={"delay": "1ms"})
    builder.udp_cbr("udp", "a", "b", rate="8kbit", packet_size="100b", echo=True)
    udp = wiretrial.run(builder.event("5s", "wire", delay="20ms").build())["udp"]
    assert (udp.echo.round_trip.min, udp.echo.round_trip.max) == (0.011, 0.04)


def test_the_users_own_names_keep_their_spelling():
    builder = two_nodes().link("wire", "a", "b")
    builder.workload("app", "command", node="a", run=["true"], env={"MY_VAR_": "ü\n😀"})
    assert builder.build().data["workloads"][0]["env"] == {"MY_VAR_": "ü\n😀"}


def test_the_builder_leaves_every_check_to_the_engine():
    builder = two_nodes().link("wire", "a", "c", dealy="1ms").tcp_bulk("t", "a", "b", bytes=5.5)
    with pytest.raises(ScenarioError) as raised:
        builder.build()
    paths = [it.raw["path"] for it in raised.value.problems]
    assert paths == [
        "topology.links[0].between[1]",
        "topology.links[0].dealy",
        "workloads[0].bytes",
    ]
