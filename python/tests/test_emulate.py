import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

import wiretrial

PATIENCE = 20
ORDER = {"path": "/orders/:id", "responses": [{"body": '{"id":"{{request.params.id}}"}'}]}
ORDERS = {"name": "Orders", "protocol": "http", "bind": "0.0.0.0:18080", "routes": [ORDER]}
PONG = {"mode": "contains", "pattern": "ping", "reply": {"kind": "text", "text": "pong"}}
LINES = {"name": "Lines", "protocol": "tcp", "bind": "127.0.0.1:18080", "rules": [PONG]}


def get(url, **more):
    with urlopen(Request(url, **more), timeout=PATIENCE) as response:
        return response.read().decode()


def status(url):
    try:
        get(url)
    except HTTPError as error:
        return error.code
    return 200


def test_a_file_a_dict_and_keywords_serve_side_by_side_on_free_ports(write):
    file = write("-órders api.json", json.dumps(ORDERS))
    with (
        wiretrial.emulate(file) as by_path,
        wiretrial.emulate(file.name) as by_name,
        wiretrial.emulate(ORDERS) as by_dict,
        wiretrial.emulate(routes=[ORDER]) as by_keywords,
    ):
        for api in by_path, by_name, by_dict, by_keywords:
            assert api.url == f"http://127.0.0.1:{api.port}" and api.port != 18080
            assert get(f"{api.url}/orders/7") == '{"id":"7"}'
    with wiretrial.emulate(file, bind=by_path.port) as again:
        assert again.address == by_path.address


def test_one_of_a_library_is_chosen_by_id_or_name(write):
    entries = [{"id": "orders", "emulator": ORDERS}, {"id": "lines", "emulator": LINES}]
    library = {"version": 1, "emulators": entries}
    for source in write("library.json", json.dumps(library)), library:
        for name, protocol in ("lines", "tcp"), ("Orders", "http"):
            with wiretrial.emulate(source, name) as chosen:
                assert chosen.protocol == protocol
        for name in None, "odrers":
            with pytest.raises(ValueError, match="`orders`, `lines`"):
                wiretrial.emulate(source, name)


def test_params_and_a_seed_reach_the_replies():
    def answer(seed):
        fallback = {"body": "{{who}} {{uuid}}"}
        with wiretrial.emulate(fallback=fallback, params={"who": "a=b"}, seed=seed) as api:
            return get(api.url)

    assert answer(1) == answer(1) != answer(2) and answer(1).startswith("a=b ")


def test_exchanges_hold_what_was_sent_while_open_and_after():
    with wiretrial.emulate(ORDERS) as api:
        get(f"{api.url}/orders/7?full=1", data=b'{"n": 2}', headers={"X-Key": "k"})
        (first,) = api.exchanges
        assert status(f"{api.url}/nowhere") == 404
    assert (first.request, first.rule, first.status) == ("POST /orders/7?full=1", 1, 200)
    assert (first.http.params, first.http.query) == ({"id": "7"}, {"full": "1"})
    assert (first.http.json, first.http.headers["x-key"]) == ({"n": 2}, "k")
    assert [it.http.path for it in api.exchanges] == ["/orders/7", "/nowhere"]
    assert len(api.exchanges) == 2
    assert api.counts == wiretrial.EmulatorCounts(2, unmatched=1, failed=0, down=0, hits=[1])


def test_no_exchange_of_a_burst_is_lost_and_too_many_are_an_error():
    request = b"GET /orders/1 HTTP/1.1\r\nHost: x\r\n\r\n"

    def burst(api, count):
        with (
            socket.create_connection(api.address, PATIENCE) as client,
            ThreadPoolExecutor() as pool,
        ):
            pool.submit(client.sendall, request * count)
            lines = client.makefile("rb")
            for _ in range(count):
                while lines.readline() != b"\r\n":
                    pass

    with wiretrial.emulate(fallback={"status": 204}) as api:
        burst(api, 3000)
        assert len(api.exchanges) == 3000
        for _ in range(1100):
            get(api.url, data=b"a" * 65_000)
        with pytest.raises(wiretrial.WiretrialError, match="not kept"):
            len(api.exchanges)
        assert api.counts.total == 4100


def test_the_faults_of_http():
    with wiretrial.emulate(ORDERS) as api:
        url = f"{api.url}/orders/1"
        with api.down():
            assert status(url) == 503
        with api.down("reset"), pytest.raises(OSError) as raised:
            get(url)
        assert isinstance(getattr(raised.value, "reason", raised.value), ConnectionError)
        api.down("timeout")
        with pytest.raises(TimeoutError):
            urlopen(url, timeout=0.2)
        api.up()
        with pytest.raises(ValueError, match="unavailable, reset, timeout"):
            api.down("pause")
        assert status(url) == 200
    assert [it.down for it in api.exchanges] == [True, True, True, False]


def test_a_delay_is_added_and_a_bad_one_changes_nothing():
    with wiretrial.emulate(ORDERS, delay="50ms") as api:
        with pytest.raises(ValueError, match="`delay`"):
            api.set(delay="soon")
        began = time.monotonic()
        get(f"{api.url}/orders/1")
        assert time.monotonic() - began >= 0.05
        api.set(delay=None)
        get(f"{api.url}/orders/1")
    assert [it.delay for it in api.exchanges] == [0.05, 0]


def test_tcp_drops_its_connections_when_it_goes_down():
    with wiretrial.emulate(LINES) as device:
        with pytest.raises(ValueError):
            device.down("timeout")
        for _ in range(20):
            with socket.create_connection(device.address, PATIENCE) as client:
                client.sendall(b"ping\n")
                assert client.recv(9) == b"pong\n"
                with device.down():
                    assert client.recv(9) == b""
    assert {(it.request, it.reply, it.http) for it in device.exchanges} == {("ping", "pong", None)}


def test_a_datagram_is_counted_as_soon_as_it_is_sent():
    with (
        wiretrial.emulate(protocol="udp", rules=[PONG]) as device,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        client.settimeout(PATIENCE)
        for sent in range(1, 21):
            client.sendto(b"ping", device.address)
            assert device.counts.hits == [sent] and client.recv(9) == b"pong"


@pytest.mark.parametrize(("protocol", "scheme"), [("websocket", "ws"), ("mqtt", "mqtt")])
def test_the_url_has_the_scheme_of_the_protocol(protocol, scheme):
    with wiretrial.emulate(protocol=protocol) as peer:
        assert peer.url == f"{scheme}://{peer.address}"


@pytest.mark.parametrize(
    ("source", "keys", "error", "text"),
    [
        ("absent.json", {}, wiretrial.ScenarioError, "absent.json"),
        (None, {"rotes": []}, wiretrial.ScenarioError, "routes"),
        (None, {"rules": []}, wiretrial.ScenarioError, "protocol"),
        (None, {"fallback": {"status": 999}}, wiretrial.ScenarioError, "599"),
        (None, {"bind": "nowhere"}, ValueError, "nowhere"),
        ("flaky-api", {"routes": []}, ValueError, "routes"),
    ],
)
def test_what_is_wrong_is_named(source, keys, error, text):
    with pytest.raises(error, match=text):
        wiretrial.emulate(source, **keys)
