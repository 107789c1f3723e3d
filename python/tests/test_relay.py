import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest

import wiretrial

PATIENCE = 20
SILENCE = 0.2


class Stream(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(1 << 16):
            self.request.sendall(data)


class Datagram(socketserver.BaseRequestHandler):
    def handle(self):
        self.request[1].sendto(self.request[0], self.client_address)


def serving(kind, handler):
    with kind(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.handle_error = True, lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_address
        server.shutdown()


@pytest.fixture(scope="module")
def echo():
    yield from serving(socketserver.ThreadingTCPServer, Stream)


@pytest.fixture(scope="module")
def udp_echo():
    yield from serving(socketserver.UDPServer, Datagram)


def connect(relay):
    return socket.create_connection(relay.address, PATIENCE)


def round_trip(client, data=b"ping"):
    began = time.monotonic()
    client.sendall(data)
    assert client.makefile("rb").read(len(data)) == data
    return time.monotonic() - began


def assert_silent(client):
    client.settimeout(SILENCE)
    with pytest.raises(TimeoutError):
        client.recv(1)
    client.settimeout(PATIENCE)


def test_a_delay_holds_for_each_way_and_the_counts_outlive_the_port(echo):
    with wiretrial.relay(f"localhost:{echo[1]}", delay="40ms") as relay, connect(relay) as client:
        assert f"{relay.address}" == f"127.0.0.1:{relay.port}" and relay.host == "127.0.0.1"
        assert round_trip(client) >= 0.08
        assert (relay.counts.connections, relay.counts.bytes) == (1, 8)
        round_trip(client)
    assert (relay.counts.connections, relay.counts.bytes) == (1, 16)
    socket.create_server(relay.address).close()
    with pytest.raises(wiretrial.WiretrialError, match="closed"):
        relay.up()


def test_set_changes_only_what_it_names_on_open_connections(echo):
    with wiretrial.relay(echo, delay="30ms") as relay, connect(relay) as client:
        relay.set(rate="800kbit")
        assert round_trip(client) >= 0.06
        relay.set(delay=None)
        assert round_trip(client, bytes(20_000)) >= 0.2
        relay.set(delay="1h")
        relay.set(delay=None, rate=None)
        assert round_trip(client, bytes(100_000)) < PATIENCE


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"delay": "40"}, "unit"),
        ({"delay": "-1s"}, "`delay`"),
        ({"loss": "2%"}, "`udp`"),
        ({"jitter": "1s"}, "delay"),
        ({"rate": "0bit"}, "above zero"),
        ({"network": "6g"}, "6g"),
        ({"stall": 2}, "0 to 1"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(echo, settings, text):
    with pytest.raises(ValueError, match=text):
        wiretrial.relay(echo, **settings)
    with wiretrial.relay(echo, delay="30ms") as relay, connect(relay) as client:
        with pytest.raises(ValueError, match=text):
            relay.set(**{"rate": "8kbit", **settings})
        with pytest.raises(ValueError, match="blackhole"):
            relay.down("sideways")
        relay.set()
        assert round_trip(client, bytes(100_000)) >= 0.06


def test_a_misspelt_keyword_gets_a_hint(echo):
    with pytest.raises(TypeError, match="'delay'"):
        wiretrial.relay(echo, dealy="1s")


def test_a_pause_outlasts_set_and_loses_nothing(echo):
    with wiretrial.relay(echo) as relay, connect(relay) as client:
        relay.down()
        relay.set(delay="1ms")
        client.sendall(b"held")
        assert_silent(client)
        relay.up()
        assert client.recv(9) == b"held"


def test_each_fault_is_there_when_down_returns_and_gone_after_its_block(echo):
    with wiretrial.relay(echo) as relay:
        for _ in range(20):
            with connect(relay) as client:
                round_trip(client)
                with relay.down("refuse"):
                    with pytest.raises(ConnectionRefusedError):
                        connect(relay)
                    round_trip(client)
                with relay.down("reset"):
                    with pytest.raises(ConnectionResetError):
                        client.recv(1)
        with connect(relay) as client:
            with relay.down("blackhole"):
                client.sendall(b"lost")
            client.sendall(b"dead")
            assert_silent(client)


def test_an_inner_outage_gives_way_to_the_outer(echo):
    with wiretrial.relay(echo) as relay, relay.down("refuse"):
        with relay.down("pause"):
            connect(relay).close()
        with pytest.raises(ConnectionRefusedError):
            connect(relay)


def test_a_seed_loses_the_same_datagrams():
    def arrivals(seed):
        with (
            socket.socket(type=socket.SOCK_DGRAM) as sink,
            socket.socket(type=socket.SOCK_DGRAM) as client,
        ):
            sink.bind(("127.0.0.1", 0))
            sink.settimeout(PATIENCE)
            with wiretrial.relay(sink.getsockname(), udp=True, loss="50%", seed=seed) as relay:
                for number in range(60):
                    client.sendto(bytes([number]), relay.address)
                assert relay.counts.received == 60
                return relay.seed, [sink.recv(1) for _ in range(60 - relay.counts.dropped)]

    seed, first = arrivals(None)
    assert 0 < len(first) < 60
    assert arrivals(seed)[1] == first != arrivals(seed + 1)[1]


def test_datagrams_vanish_while_it_is_down(udp_echo):
    with (
        wiretrial.relay(udp_echo, udp=True) as relay,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        client.settimeout(PATIENCE)
        with pytest.raises(ValueError):
            relay.down("reset")
        with relay.down():
            client.sendto(b"lost", relay.address)
        client.sendto(b"kept", relay.address)
        assert client.recv(9) == b"kept"
    assert relay.counts.dropped == 1


def test_a_profile_in_front_of_an_emulator():
    with wiretrial.emulate(fallback={"body": "hi"}) as api:
        with wiretrial.relay(api.address, network="4g") as relay:
            assert urlopen(f"http://{relay.address}/", timeout=PATIENCE).read() == b"hi"
            assert any("loses no TCP" in it for it in relay.departures)
            relay.set(network=None)
            assert relay.departures == ()


def test_a_port_that_is_taken_is_the_fault_of_the_machine(echo):
    with wiretrial.relay(echo) as first, pytest.raises(wiretrial.BackendError, match="in use"):
        wiretrial.relay(echo, listen=first.port)


def test_a_failure_inside_names_the_seed(echo):
    with pytest.raises(KeyError) as raised, wiretrial.relay(echo, seed=7):
        raise KeyError
    assert "seed 7" in raised.value.__notes__[0]


def test_a_killed_python_leaves_no_port(echo):
    code = f"""if True:
        import wiretrial
        with wiretrial.relay({echo}) as relay, wiretrial.emulate() as api:
            print(relay.port, api.port, flush=True)
            input()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        ports = child.stdout.readline().split()
        clients = [socket.create_connection(("127.0.0.1", int(it)), PATIENCE) for it in ports]
        assert len(clients) == 2
        child.kill()
    for client in clients:
        with client, suppress(ConnectionResetError):
            assert client.recv(1) == b""


def test_the_target_may_be_an_emulator_or_another_relay():
    routes = [{"path": "/", "responses": [{"body": "ok"}]}]
    with (
        wiretrial.emulate(protocol="http", routes=routes) as api,
        wiretrial.relay(api) as near,
        wiretrial.relay(near) as far,
    ):
        assert urlopen(f"http://{far.address}/").read() == b"ok"
        assert api.counts.total == near.counts.connections == 1
