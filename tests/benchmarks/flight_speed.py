"""Whole `flightdeck run` commands, against the same ArduCopter running free. Needs `copter`."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from common import FLIGHTDECK, command, report, timed
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.models import models_of
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.formats.paramfile import params_text

COPTER = registry.resolve("copter")["copter"].binary
"""Its checkout may hold other vehicles, which fly at other speeds."""
FREE_SECONDS = 120
PAIRS = 15
FREE_FLIGHTS = 4
"""On each core. One would be too short to stand against a suite on a machine whose speed varies."""


def free_flight():
    """Boot, take off and hover, with no gate, three streams and no judging. Simulated seconds."""
    firmware = registry.resolve("copter")["copter"]
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with tempfile.TemporaryDirectory() as folder, ours, theirs:
        params = models_of(firmware, Settings())["quad"].defaults() | {"LOG_DISARMED": 1}
        Path(folder, "defaults.parm").write_text(params_text(params))
        words = [firmware.binary, "--console", "--wipe", "--model", "+", "--speedup", "1000"]
        words += ["--defaults", "defaults.parm", "--rc-in-port", "0"]
        words += [word for n in (1, 2, 5, 6, 7, 8) for word in (f"--serial{n}", "none")]
        sitl = subprocess.Popen(
            words, cwd=folder, stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL
        )
        link = mavlink.MAVLink(ours.makefile("wb", buffering=0), 255, 190)
        link.robust_parsing = True
        now = height = 0.0
        try:
            while now < FREE_SECONDS:
                for message in link.parse_buffer(ours.recv(1 << 16)) or ():
                    if message.get_type() == "GLOBAL_POSITION_INT":
                        now, height = message.time_boot_ms / 1000, message.relative_alt / 1000
                    elif message.get_type() == "HEARTBEAT" and height < 1:
                        streams = [(511, each, 100_000) for each in (30, 33, 164)]
                        takeoff = [(176, 1, 4), (400, 1), (22, 0, 0, 0, 0, 0, 0, 10)]
                        for number, *values in streams if not now else takeoff if now > 44 else ():
                            link.command_long_send(
                                1, 1, number, 0, *values, *[0] * (7 - len(values))
                            )
        finally:
            sitl.kill()
            sitl.wait()
    assert height > 9, "the free flight did not take off"
    return now


def flown(runs, *scenarios):
    results = json.loads(
        command(FLIGHTDECK, "run", *scenarios, "--firmware", COPTER, "--runs-dir", runs, "--json")
    )
    return sum(each["sim_seconds"] for each in results)


def campaign(runs):
    """In a folder of its own, since a campaign reuses the runs that it finds."""
    with tempfile.TemporaryDirectory(dir=runs) as folder:
        words = ["campaign", "hover", "-n", "50", "--firmware", COPTER, "--runs-dir", folder]
        command(FLIGHTDECK, *words)
        results = [json.loads(each.read_text()) for each in Path(folder).glob("*/result.json")]
    assert len(results) == 50
    return sum(each["sim_seconds"] for each in results)


def speed(function):
    wall, simulated = timed(function)
    return simulated / wall


def free_on_all_cores():
    cores = len(os.sched_getaffinity(0))
    words = [sys.executable, __file__, "--free"]
    with ThreadPoolExecutor(cores) as pool:
        return sum(pool.map(lambda _: float(command(*words)), range(cores)))


def against_free(fly):
    """Each time against the mean of the free speeds just before and just after."""
    before = free_on_all_cores()
    for _ in range(3):
        ours, after = speed(fly), free_on_all_cores()
        yield 2 * ours / (before + after)
        before = after


def peak_megabytes(runs):
    words = [FLIGHTDECK, "run", "square", "--firmware", COPTER, "--runs-dir", runs]
    process, peak = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        try:
            peak = max(peak, process.memory_info().rss)
            process.wait(0.01)
        except psutil.Error:
            continue
    return peak / 1e6


def main():
    with tempfile.TemporaryDirectory() as runs:
        pairs = [(speed(free_flight), speed(lambda: flown(runs, "square"))) for _ in range(PAIRS)]
        report("free speed", [free for free, _ in pairs], "none", "x")
        report("one flight / free", [ours / free for free, ours in pairs], "0.8 or more")
        for name, fly, target in (
            ("every copter scenario", lambda: flown(runs, "all"), 1.0),
            ("50 seeds of hover", lambda: campaign(runs), 1.4),
        ):
            report(f"{name} / free on all cores", list(against_free(fly)), f"{target} or more")
        report("peak memory", [peak_megabytes(runs)], "under 150", " MB")
    starts = [
        timed(lambda: command(FLIGHTDECK, "--help"))[0]
        / timed(lambda: command(sys.executable, "-c", ""))[0]
        for _ in range(15)
    ]
    report("--help / bare Python", starts, "under 5")


if __name__ == "__main__":
    if "--free" in sys.argv:
        print(speed(lambda: sum(free_flight() for _ in range(FREE_FLIGHTS))))
    else:
        main()
