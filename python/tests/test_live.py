"""Links that are changed while a run goes on, and what a run tells its observer."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import wiretrial
from wiretrial import events

UDP = "{ id: flow, kind: udp-cbr, from: a, to: b, rate: 800kbit, packet-size: 100b }"
TCP = "{ id: flow, kind: tcp-bulk, from: a, to: b }"
PACKETS_PER_SECOND = 1000


@pytest.fixture(params=["sim", "kernel"])
def backend(request):
    if request.param == "kernel":
        request.getfixturevalue("kernel")
    return request.param


@pytest.fixture
def scenario(write):
    def scenario(duration="3s", workload=UDP, link="delay: 5ms", timeline=""):
        return write(
            "live.yaml",
            f"""
            version: 0
            name: live
            seed: 7
            duration: {duration}
            topology:
              nodes: [a, b, c]
              links:
                - {{ id: access, between: [a, b], both: {{ {link} }} }}
                - {{ id: other, between: [b, c] }}
            workloads: [{workload}]
            timeline: [{timeline}]
            """,
        )

    return scenario


def timeline_of(result):
    return json.loads((result.out_dir / "scenario.json").read_text()).get("timeline", [])


def test_exactly_the_packets_between_two_changes_are_lost(scenario, backend):
    with wiretrial.start(scenario(), live=["access"], backend=backend) as run:
        run.wait_until(0.2)
        [begin] = run.link("access").set(forward={"loss": "100%"})
        run.wait_until(begin.applied + 0.1)
        end, back = run.link("access").set(loss=None)
    result = run.result()

    assert (begin.changes, end.changes, back.direction) == (("loss 100%",), ("no loss",), "reverse")
    assert 0.2 <= begin.applied <= end.applied - 0.1
    assert begin.packet == -(-begin.raw["applied_ns"] * PACKETS_PER_SECOND // 10**9)
    assert result["flow"].lost == end.packet - begin.packet
    assert list(result.steps) == [begin, end, back]
    assert all(step.live for step in result.steps)
    assert result.live_links == ("access",)
    assert [event["live"] for event in timeline_of(result)] == [True, True]


def test_a_replay_repeats_every_change_at_the_same_packet(scenario, backend):
    file = scenario(timeline="{ at: 100ms, link: access, set: { both: { delay: 9ms } } }")
    with wiretrial.start(file, live=["access"], backend=backend) as run:
        link = run.link("access")
        link.set(loss="20%", jitter=wiretrial.Jitter("2ms"))
        run.wait_until(0.3)
        down = link.down()
        run.wait_until(down.applied + 0.05)
        up = link.up()
    result = run.result()
    again = wiretrial.replay(result)

    assert (down.kind, up.kind, down.event, up.event) == ("down", "up", 2, 3)
    assert again.reproduced
    assert again.result().steps == result.steps
    assert again.result().metrics == result.metrics


def test_tcp_in_virtual_time_replays_exactly(scenario):
    file = scenario(workload=TCP, link="delay: 5ms, rate: 5mbit")
    with wiretrial.start(file, live=["access"], backend="sim") as run:
        run.wait_until(0.1)
        run.link("access").set(loss="2%")
        # A file with this event would get larger TCP buffers.
        run.link("access").set(rate="1gbit", delay="40ms")
    again = wiretrial.replay(run.result())
    assert run.result().tcp["flow"].retransmitted_segments > 0
    assert again.reproduced
    assert again.result().metrics == run.result().metrics


@pytest.mark.parametrize("workload", [UDP, TCP])
def test_pacing_keeps_to_the_wall_clock_and_changes_nothing(scenario, workload):
    file = scenario("500ms", workload, "delay: 5ms, rate: 2mbit, loss: 2%, jitter: 1ms")
    before = time.monotonic()
    paced = wiretrial.start(file, live=["access"], backend="sim").result()
    assert time.monotonic() - before >= 0.5
    plain = wiretrial.run(file, backend="sim")
    assert (paced.metrics, paced.raw["digest"]) == (plain.metrics, plain.raw["digest"])


def test_a_replay_is_not_paced(scenario):
    """An hour that is over within the tests' time limit."""
    change = "{ at: 1s, link: access, down: true, live: true }"
    result = wiretrial.run(scenario("1h", UDP.replace("800kbit", "800bit"), timeline=change))
    assert wiretrial.replay(result).reproduced


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"loss": "lots"}, "lots"),
        ({"loss": "101%"}, "101%"),
        ({"los": "1%"}, "did you mean `loss`"),
        ({"jitter": "1ms", "delay": None}, "delay"),
        ({}, "changes nothing"),
    ],
)
def test_a_bad_change_raises_and_the_run_goes_on(scenario, change, words):
    run = wiretrial.start(scenario("1h"), live=["access"])
    with run:
        with pytest.raises(wiretrial.ScenarioError, match=words):
            run.link("access").set(**change)
        assert run.link("access").down().event == 0
        run.cancel()


def test_a_change_must_fit_the_rest_of_the_timeline(scenario, backend):
    file = scenario("1h", timeline="{ at: 50m, link: access, down: true }")
    with wiretrial.start(file, live=["access"], backend=backend) as run:
        with pytest.raises(ValueError, match="already up"):
            run.link("access").up()
        with pytest.raises(ValueError, match="at 50m the link is already down"):
            run.link("access").down()
        run.cancel()
    with pytest.raises(wiretrial.Cancelled):
        run.result()


def test_changes_from_several_threads_take_turns(scenario, backend):
    with wiretrial.start(scenario("1h"), live=["access"], backend=backend) as run:
        with ThreadPoolExecutor(4) as pool:
            made = pool.map(lambda ms: run.link("access").set(delay=f"{ms}ms"), range(1, 13))
            steps = sorted((steps[0] for steps in made), key=lambda step: step.applied)
        run.cancel()
    assert [step.event for step in steps] == list(range(12))


def test_only_listed_links_of_one_scenario_are_live(scenario):
    with pytest.raises(ValueError, match="did you mean `access`"):
        wiretrial.start(scenario(), live=["acess"])
    repeated = scenario()
    check = "expect: { repetitions: 5, checks: [{ metric: flow.lost, value: '< 1' }] }"
    repeated.write_text(repeated.read_text() + check)
    with pytest.raises(ValueError, match="set of runs"):
        wiretrial.start(repeated, live=["access"])
    with wiretrial.start(scenario("10ms"), live=["access"]) as run:
        with pytest.raises(ValueError, match="not live"):
            run.link("other")
    with pytest.raises(wiretrial.WiretrialError, match="too late"):
        run.link("access").down()


def test_a_run_tells_its_stages_in_order(scenario, backend):
    seen = []
    timeline = "{ at: 0s, link: other, down: true }, { at: 100ms, link: other, up: true }"
    wiretrial.run(scenario("300ms", timeline=timeline), backend=backend, observer=seen.append)
    assert [event for event in seen if not isinstance(event, events.Progress)] == [
        events.Provisioned(nodes=3, links=2),
        events.ReceiversReady(count=1),
        events.Started(duration=0.3),
        events.StepDone(event=0, lateness=0),
        events.StepDone(event=1, lateness=0),
        events.Settling(wait=120),
        events.Collecting(),
        events.TearingDown(),
        events.Finished(),
    ]
    assert not any(isinstance(event, events.Progress) for event in seen[:3] + seen[-4:])


def test_a_set_tells_only_of_its_runs(scenario):
    seen = []
    wiretrial.run(scenario("10ms"), repetitions=5, jobs=1, observer=seen.append)
    assert seen[:-1:2] == [events.RepetitionStarted(index, 5) for index in range(5)]
    assert [event.index for event in seen[1::2]] == list(range(5))
    assert seen[-1] == events.Finished()
