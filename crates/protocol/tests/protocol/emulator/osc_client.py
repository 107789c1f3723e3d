"""Sends a message and a bundle to the port that it is given, and prints the three replies."""

import sys

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import UDPClient


def echo(*args):
    builder = OscMessageBuilder("/echo")
    for arg in args:
        builder.add_arg(arg)
    return builder.build()


client = UDPClient("127.0.0.1", int(sys.argv[1]))
client.send(echo(1, 0.25, "three", b"\x04", True, None, [5, [6]], 2**40, (0, 144, 60, 127)))
bundle = OscBundleBuilder(IMMEDIATELY)
bundle.add_content(echo(2))
bundle.add_content(echo(3))
client.send(bundle.build())
for _ in range(3):
    reply = OscMessage(client.receive(timeout=60))
    print(reply.address, *reply.params)
