"""Says /ready to the port that it is given, and prints the one message that comes back."""

import sys

from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.osc_server import BlockingOSCUDPServer

dispatcher = Dispatcher()
dispatcher.set_default_handler(lambda address, *args: print(address, ascii(args)))
with BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher) as server:
    server.socket.sendto(OscMessageBuilder("/ready").build().dgram, ("127.0.0.1", int(sys.argv[1])))
    server.handle_request()
