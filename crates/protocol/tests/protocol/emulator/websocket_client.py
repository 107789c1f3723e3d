"""Talks to the WebSocket emulator at the URL that it is given, and prints what it hears."""

import sys

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

with connect(sys.argv[1], subprotocols=["chat", "other"], max_size=None, proxy=None) as socket:
    print(socket.subprotocol, socket.recv())
    socket.send(["in ", "pieces"])
    print(socket.recv())
    socket.send(b"\x01\x02")
    print(socket.recv())
    socket.send("x" * 3_000_000)
    print(len(socket.recv()))
    print(socket.ping().wait(30))
    socket.send("QUIT")
    print(socket.recv())
    try:
        socket.recv()
    except ConnectionClosed as closed:
        print(closed.rcvd.code)

with connect(sys.argv[1], proxy=None) as socket:
    socket.recv()
    socket.close(4000)
    print(socket.close_code)
