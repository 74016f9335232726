"""The gate, against a process that keeps SITL's rule: its clock stands while its output is unread."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from flightdeck.engine.simulators.lockstep import Lockstep, why_no_gate

pytestmark = pytest.mark.skipif(bool(why_no_gate()), reason=why_no_gate())

STAND_IN = """
import fcntl, itertools, socket, struct, sys, termios, time

port, manner, heard = socket.socket(fileno=0), sys.argv[1], b""
port.setblocking(False)

def listen():
    global heard
    try:
        heard += port.recv(100)
    except BlockingIOError:
        pass

def unread():
    return struct.unpack("i", fcntl.ioctl(port, termios.TIOCOUTQ, bytes(4)))[0]

for tick in itertools.count():
    port.send(b"%d:%s" % (tick, heard))
    heard = b""
    listen()
    while manner == "runs on" and not tick and not heard:  # until the test is looking
        listen()
    while manner != "runs on" and unread() >= 1024:
        time.sleep(0.001)
        if manner == "reads while held":
            listen()
    if manner == "reads between ticks":
        listen()
    if manner == "runs on" and unread() > 100_000:
        time.sleep(60)
"""
OBEDIENT = ["reads while held", "reads between ticks"]


@contextmanager
def gated(manner):
    deadline, received = time.monotonic() + 60, []

    def still_there():
        assert time.monotonic() < deadline, "the gate waits for ever"
        if manner == "runs on" and received:
            with suppress(BlockingIOError):
                gate.ours.send(b".", socket.MSG_DONTWAIT)

    gate = Lockstep(0.05, still_there)

    def receive():
        while not (records := gate.receive()):
            still_there()
        received.extend(records)
        return [each.decode() for each in records]

    with subprocess.Popen([sys.executable, "-c", STAND_IN, manner], stdin=gate.theirs) as process:
        gate.pid = process.pid
        try:
            yield gate, receive
        finally:
            process.kill()
            gate.close()


@pytest.mark.parametrize("manner", OBEDIENT)
def test_every_answer_arrives_in_the_next_tick_however_long_it_took(manner):
    with gated(manner) as (gate, receive):
        seen = []
        for tick in range(30):
            seen.append(receive())
            time.sleep(0.02 if tick % 7 == 3 else 0)
            gate.send(b"after %d" % tick)
            gate.release()
    assert seen == [["0:"], *([f"{tick}:after {tick - 1}"] for tick in range(1, 30))]


@pytest.mark.parametrize("manner", [*OBEDIENT, "runs on"])
def test_it_knows_whether_the_clock_is_held(manner):
    with gated(manner) as (gate, receive):
        receive()
        assert gate.holds() == (manner in OBEDIENT)
