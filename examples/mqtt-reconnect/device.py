"""The device under test: a meter that publishes numbered readings and confirms each command."""

import argparse
import itertools
import threading
import time

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("host")
parser.add_argument("port", type=int)
parser.add_argument("--keepalive", type=int, default=5, help="in seconds")
parser.add_argument("--clean-session", action="store_true")
settings = parser.parse_args()

subscribed = threading.Event()
client = mqtt.Client(CallbackAPIVersion.VERSION2, "meter", settings.clean_session)


@client.connect_callback()
def subscribe(*_: object) -> None:
    client.subscribe("meter/commands", qos=1)


@client.message_callback()
def confirm(_: object, __: object, command: mqtt.MQTTMessage) -> None:
    client.publish("meter/done", command.payload, qos=1)


client.on_subscribe = lambda *_: subscribed.set()
client.reconnect_delay_set(min_delay=1, max_delay=5)
client.connect(settings.host, settings.port, settings.keepalive)
client.loop_start()
subscribed.wait()

for number in itertools.count(1):
    client.publish("meter/readings", number, qos=1)
    time.sleep(0.1)
