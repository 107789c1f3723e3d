"""`wiretrial.link`: real packets between ordinary test code and a service."""

import socket
import socketserver
import threading
import time

import pytest

import wiretrial

pytestmark = pytest.mark.usefixtures("kernel")

PATIENCE = 60


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        if isinstance(self.request, tuple):
            data, server = self.request
            server.sendto(data, self.client_address)
            return
        while data := self.request.recv(4096):
            self.request.sendall(data)


@pytest.fixture
def echo(request):
    kind = getattr(request, "param", socketserver.ThreadingTCPServer)
    with kind(("127.0.0.1", 0), Echo) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_address
        server.shutdown()


def round_trip(client):
    before = time.monotonic()
    client.sendall(b"x")
    assert client.recv(1) == b"x"
    return time.monotonic() - before


def test_a_change_reaches_an_open_connection(echo):
    with wiretrial.link(echo, delay="10ms", seed=3) as link:
        with socket.create_connection(link.address, PATIENCE) as client:
            assert round_trip(client) >= 0.02
            steps = link.set(delay="60ms")
            assert round_trip(client) >= 0.12
        assert link.counts.forward.delivered >= 3
    assert [step.direction for step in steps] == ["forward", "reverse"]
    assert link.seed == 3
    assert link.counts.sent == link.counts.delivered > 0


def test_a_connection_outlives_an_outage(echo):
    with wiretrial.link(echo) as link, socket.create_connection(link.address, PATIENCE) as client:
        round_trip(client)
        link.up()
        with link.down():
            link.down()
            client.sendall(b"y")
            client.settimeout(0.2)
            with pytest.raises(TimeoutError):
                client.recv(1)
            with (
                pytest.raises(ConnectionResetError),
                socket.create_connection(link.address, PATIENCE) as late,
            ):
                late.recv(1)
        client.settimeout(PATIENCE)
        assert client.recv(1) == b"y"
        with socket.create_connection(link.address, PATIENCE) as new:
            round_trip(new)


@pytest.mark.parametrize("echo", [socketserver.UDPServer], indirect=True)
def test_counts_tell_the_fate_of_each_datagram(echo):
    with (
        wiretrial.link(echo, udp=True, loss="100%") as link,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        client.connect(link.address)
        client.settimeout(PATIENCE)
        for _ in range(5):
            client.send(b"lost")
        deadline = time.monotonic() + PATIENCE
        while link.counts.sent < 5 and time.monotonic() < deadline:
            time.sleep(0.005)
        link.set(loss=None)
        round_trip(client)
    forward, reverse = link.counts.forward, link.counts.reverse
    assert (forward.sent, forward.dropped_loss, reverse.delivered) == (6, 5, 1)


def test_bad_values_are_refused(echo):
    with pytest.raises(ValueError, match="lots"):
        wiretrial.link(echo, loss="lots")
    with wiretrial.link(echo) as link:
        with pytest.raises(ValueError, match="soon"):
            link.set(delay="soon")
        with socket.create_connection(link.address, PATIENCE) as client:
            round_trip(client)
    with pytest.raises(wiretrial.WiretrialError, match="closed"):
        link.set(delay="1ms")
