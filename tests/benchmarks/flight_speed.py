"""Whole commands, against a stock ArduCopter running free. Needs that registered as `copter`.

    flight_speed.py [FIRMWARE]

With a FIRMWARE, such as one that `firmware build --optimise` made, the commands fly that.
"""

import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import FLIGHTDECK, command, report, timed, write_companion_tests
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightdeck.engine.execution.planning import plan_suite
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.models import models_of
from flightdeck.engine.flight.runner import fly
from flightdeck.engine.settings import Settings, load_settings
from flightdeck.engine.spec.formats.paramfile import params_text

FLOWN = sys.argv[1] if sys.argv[1:] and sys.argv[1] != "--free" else "copter"
COPTER = registry.resolve(FLOWN)["copter"].binary
"""Its checkout may hold other vehicles, which fly at other speeds."""
FREE_SECONDS = 120
PAIRS = 9
TESTS = 200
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
        return seconds_flown(Path(folder), 50)


def companion_tests(runs):
    """Each has a program take off, and then lands. They run on all cores."""
    with tempfile.TemporaryDirectory(dir=runs) as folder:
        write_companion_tests(Path(folder), TESTS)
        words = ["-q", "-n", str(len(os.sched_getaffinity(0))), "--flightdeck-firmware", COPTER]
        subprocess.run(
            [sys.executable, "-m", "pytest", *words], cwd=folder, check=True, capture_output=True
        )
        return seconds_flown(Path(folder, "runs"), TESTS)


def seconds_flown(folder, count):
    results = [json.loads(path.read_text()) for path in folder.glob("*/result.json")]
    assert len(results) == count
    return sum(result["sim_seconds"] for result in results)


def speed(function):
    wall, simulated = timed(function)
    return simulated / wall


def free_on_all_cores():
    cores = len(os.sched_getaffinity(0))
    words = [sys.executable, __file__, "--free"]
    with ThreadPoolExecutor(cores) as pool:
        return sum(pool.map(lambda _: float(command(*words)), range(cores)))


def against_free(function, times):
    """Each time against the mean of the free speeds just before and just after."""
    before = free_on_all_cores()
    for _ in range(times):
        ours, after = speed(function), free_on_all_cores()
        yield 2 * ours / (before + after)
        before = after


def own_share(runs):
    """flightdeck's part of the processor time of one flight and its evidence, without its imports."""

    def seconds():
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        return np.array([sum(resource.getrusage(who)[:2]) for who in whose])

    (plan,) = plan_suite(["square"], load_settings(firmware=COPTER, runs_dir=runs))
    fly(plan)
    for _ in range(5):
        before = seconds()
        fly(plan)
        ours, simulators = seconds() - before
        yield ours / (ours + simulators)


def after_a_save(runs):
    """The time to a verdict with `--watch` after the last step was changed, over that of a fresh run."""
    path, verdicts = Path(runs, "long.yaml"), 0
    legs = "[{goto: {north: 60}}, {goto: {north: 0}}]"
    text = f"steps: [{{takeoff: 10}}, {{repeat: 12, steps: {legs}}}, {{hold: SECONDS}}]"
    path.write_text(text.replace("SECONDS", "2"))
    fresh, simulated = timed(lambda: flown(runs, path))
    assert simulated > 300
    words = [FLIGHTDECK, "run", path, "--watch", "--firmware", COPTER, "--runs-dir", runs]
    with subprocess.Popen(words, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        saved = None
        for line in process.stderr:
            if line.startswith(b"Waiting for a file"):
                if saved:
                    yield (time.perf_counter() - saved) / fresh
                if (verdicts := verdicts + 1) > 5:
                    process.terminate()
                    return
                time.sleep(1)
                path.write_text(text.replace("SECONDS", str(2 + verdicts)))
                saved = time.perf_counter()


def main():
    gain = 1 if FLOWN == "copter" else 1.3
    with tempfile.TemporaryDirectory() as runs:
        pairs = [(speed(free_flight), speed(lambda: flown(runs, "square"))) for _ in range(PAIRS)]
        report("free speed", [free for free, _ in pairs], "none", "x")
        report("one flight / free", [ours / free for free, ours in pairs], f"{gain} or more")
        for name, times, function, target in (
            ("every copter scenario", 1, lambda: flown(runs, "all"), 1.6),
            ("50 seeds of hover", 2, lambda: campaign(runs), 2.2),
            (f"{TESTS} tests of a program", 1, lambda: companion_tests(runs), 1.5),
        ):
            ratios = list(against_free(function, times))
            report(f"{name} / free on all cores", ratios, f"{target * gain:.3g} or more")
        report("flightdeck's share of a flight", list(own_share(runs)), "under 0.15")
        report("--watch / a fresh run", list(after_a_save(runs)), "under 0.2")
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
