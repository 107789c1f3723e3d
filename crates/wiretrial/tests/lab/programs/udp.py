"""Numbered UDP datagrams, from a program that knows nothing of the lab."""

import itertools
import signal
import socket
import sys
import time

PORT = 4000
UDP_SEGMENT = 103
ECT_0 = 2


def datagram(number, size):
    return str(number).encode().ljust(int(size))


def sender(host):
    family, kind, _, _, address = socket.getaddrinfo(host, PORT, 0, socket.SOCK_DGRAM)[0]
    return socket.socket(family, kind), address


def receive():
    """Prints each datagram's number, size and ECN field. After TERM, reads what is left."""
    sock = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    sock.setsockopt(socket.IPPROTO_IP, socket.IP_RECVTOS, 1)
    sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVTCLASS, 1)
    signal.signal(signal.SIGTERM, lambda *_: sock.setblocking(False))
    sock.bind(("::", PORT))
    try:
        while True:
            data, ancillary, _, _ = sock.recvmsg(65535, 64)
            print(int(data), len(data), ancillary[0][2][0] & 3)
    except BlockingIOError:
        pass


def send(host, count, size, gap="0"):
    """Sends datagrams that may be marked, `gap` seconds apart."""
    sock, address = sender(host)
    sock.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, ECT_0)
    if sock.family == socket.AF_INET6:
        sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_TCLASS, ECT_0)
    for number in range(int(count)):
        sock.sendto(datagram(number, size), address)
        if float(gap):
            time.sleep(float(gap))


def segment(host, count, size):
    """Sends them all in one call."""
    sock, address = sender(host)
    sock.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, int(size))
    sock.sendto(b"".join(datagram(number, size) for number in range(int(count))), address)


def watch(host, changes):
    """Keeps sending, and prints the outcome each time that it changes."""
    sock, address = sender(host)

    def outcomes():
        for number in itertools.count():
            time.sleep(0.02)
            try:
                sock.sendto(datagram(number, 16), address)
                yield "sent"
            except OSError:
                yield "refused"

    for outcome, _ in itertools.islice(itertools.groupby(outcomes()), int(changes)):
        print(outcome, flush=True)


{job.__name__: job for job in (receive, send, segment, watch)}[sys.argv[1]](*sys.argv[2:])
