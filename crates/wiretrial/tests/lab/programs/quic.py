"""A QUIC upload with UDP offload, which the server answers with its SHA-256."""

import asyncio
import hashlib
import itertools
import json
import random
import socket
import ssl
import sys
from types import SimpleNamespace

from aioquic.asyncio import QuicConnectionProtocol, connect, serve
from aioquic.quic.configuration import QuicConfiguration

PORT = 4433
UDP_SEGMENT = 103


class Offloading(QuicConnectionProtocol):
    """Hands each stretch of equally long datagrams to the kernel in one call."""

    calls = datagrams = 0

    def connection_made(self, transport):
        self.sock = transport.get_extra_info("socket").dup()
        self.pending = []
        super().connection_made(SimpleNamespace(sendto=lambda *it: self.pending.append(it)))

    def transmit(self):
        super().transmit()
        for (size, to), stretch in itertools.groupby(self.pending, lambda it: (len(it[0]), it[1])):
            parts = [data for data, _ in stretch]
            option = (socket.IPPROTO_UDP, UDP_SEGMENT, size.to_bytes(2, sys.byteorder))
            self.sock.sendmsg(parts, [option], 0, to)
            self.calls += 1
            self.datagrams += len(parts)
        self.pending.clear()


async def answer(reader, writer):
    writer.write(hashlib.sha256(await reader.read()).digest())
    writer.write_eof()


async def server():
    settings = QuicConfiguration(is_client=False)
    settings.load_cert_chain("certificate.pem", "key.pem")
    async with asyncio.TaskGroup() as tasks:
        await serve(
            "0.0.0.0",
            PORT,
            configuration=settings,
            stream_handler=lambda *stream: tasks.create_task(answer(*stream)),
        )
        await asyncio.Future()


async def client(host):
    settings = QuicConfiguration(verify_mode=ssl.CERT_NONE)
    payload = random.Random(1).randbytes(200_000)
    async with connect(host, PORT, configuration=settings, create_protocol=Offloading) as peer:
        reader, writer = await peer.create_stream()
        writer.write(payload)
        writer.write_eof()
        intact = await reader.read() == hashlib.sha256(payload).digest()
    for name, value in ("intact", intact), ("calls", peer.calls), ("datagrams", peer.datagrams):
        print(json.dumps({"metric": name, "value": int(value)}))


asyncio.run({"server": server, "client": client}[sys.argv[1]](*sys.argv[2:]))
