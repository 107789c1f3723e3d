"""An echo server that obeys a few commands. Takes a port, and for TLS a certificate and its key."""

import asyncio
import ssl
import sys

from websockets.asyncio.server import serve


def check_path(connection, request):
    return None if request.path == "/echo" else connection.respond(404, "no such path")


async def talk(connection):
    async for message in connection:
        match message:
            case "ping":
                await (await connection.ping(b"there?"))
                await connection.send("pong came")
            case "pieces":
                await connection.send(["one ", "two ", "three"])
            case "who":
                await connection.send(connection.request.headers["Authorization"])
            case "leave":
                await connection.close(1001, "asked to")
            case _:
                await connection.send(message)


async def talk_and_report(connection):
    try:
        await talk(connection)
    finally:
        await connection.wait_closed()
        print(f"closed {connection.close_code} ({connection.close_reason})", flush=True)


async def main(port, certificate=None, key=None):
    context = None
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
    server = await serve(
        talk_and_report,
        "127.0.0.1",
        int(port),
        ssl=context,
        subprotocols=["v2"],
        process_request=check_path,
        max_size=None,
    )
    print("listening", flush=True)
    await server.serve_forever()


asyncio.run(main(*sys.argv[1:]))
