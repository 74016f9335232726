"""However a flight is cut short, it keeps its evidence and leaves no process."""

import json
import math
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import FLIGHTDECK, fly, outcome, survivors, wait_for, write

import flightdeck


def interrupted(firmware, act, flights=1):
    """Start flights, act on flightdeck and its simulators once they fly, and return how it ended."""
    path = write("steps: [{takeoff: 5}, {hold: 9999}]")
    words = [
        *FLIGHTDECK,
        "run",
        *[path] * flights,
        "--firmware",
        firmware,
        "--speed",
        "20",
        "--jobs",
        str(flights),
    ]
    process = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    try:
        wait_for(
            lambda: (
                sum("hold-1" in each.read_text() for each in Path("runs").glob("*/events.jsonl"))
                == flights
            )
        )
    except AssertionError:
        process.kill()
        raise
    children = process.children(recursive=True)
    act(process, children[-1])
    errors = process.communicate(timeout=60)[1]
    assert b"Traceback" not in errors
    assert not survivors(children)
    return process.returncode, [
        json.loads(each.read_text()) for each in Path("runs").glob("*/result.json")
    ]


@pytest.fixture(
    params=[
        "trainer",
        *(pytest.param(name, marks=pytest.mark.firmware) for name in ("copter", "px4")),
    ]
)
def firmware(request, real):
    return request.param if request.param == "trainer" else real(request.param)


@pytest.mark.parametrize(
    ("whom", "sent", "status", "expected"),
    [
        ("flightdeck", signal.SIGINT, 130, ("error", "infrastructure", "cancelled")),
        ("flightdeck", signal.SIGTERM, 130, ("error", "infrastructure", "cancelled")),
        ("simulator", signal.SIGKILL, 4, ("error", "infrastructure", "simulator_killed")),
        ("simulator", signal.SIGSTOP, 4, ("error", "infrastructure", "simulator_frozen")),
        ("simulator", signal.SIGABRT, 1, ("fail", "procedure", "firmware_crashed")),
    ],
)
def test_a_signal_gives_the_right_verdict(firmware, monkeypatch, whom, sent, status, expected):
    if sent == signal.SIGSTOP:  # a PX4 that is linked to Gazebo is silent for 4 s as it starts
        monkeypatch.setenv("FLIGHTDECK_WATCHDOG", "4" if firmware == "trainer" else "15")

    def send(own, simulator):
        (own if whom == "flightdeck" else simulator).send_signal(sent)

    code, (result,) = interrupted(firmware, send)
    assert (code, (result["verdict"], result["category"], result["code"])) == (status, expected)
    assert result["metrics"]["max_altitude"]["value"] > 4


@pytest.mark.firmware
def test_a_px4_that_is_suspended_after_its_release_is_woken(real, monkeypatch):
    monkeypatch.setenv("FLIGHTDECK_LINK", "gate")

    def suspend_then_cancel(own, simulator):
        for _ in range(300):  # most land while it is suspended anyway
            simulator.suspend()
            time.sleep(0.001)
        size = (tlog := next(Path("runs").glob("*/telemetry.tlog"))).stat().st_size
        wait_for(lambda: tlog.stat().st_size > size + 50_000, 15)
        own.terminate()

    assert interrupted(real("px4"), suspend_then_cancel)[0] == 130


def test_cancelling_a_suite_finishes_every_run_under_way():
    code, results = interrupted("trainer", lambda own, simulator: own.terminate(), flights=2)
    assert (code, [each["code"] for each in results]) == (130, ["cancelled"] * 2)


def test_a_killed_flightdeck_takes_its_simulator_along(cli):
    assert interrupted("trainer", lambda own, simulator: own.kill()) == (-signal.SIGKILL, [])
    assert "interrupted" in cli("runs")[1]


def test_a_file_that_cannot_grow_is_a_full_disk():
    def fill(own, simulator):
        size = next(Path("runs").glob("*/telemetry.tlog")).stat().st_size
        own.rlimit(resource.RLIMIT_FSIZE, (size + 20_000,) * 2)

    code, (result,) = interrupted("trainer", fill)
    assert (code, result["code"]) == (4, "disk_full")


def test_a_refusal_on_a_full_disk_is_blamed_on_the_disk(monkeypatch):
    monkeypatch.setattr("flightdeck.engine.flight.recorder.LEAST_FREE", math.inf)
    assert outcome(fly("params: {SIM_GPS1_ENABLE: 0}\nsteps: [arm]")) == (
        "error",
        "infrastructure",
        "disk_full",
    )


@pytest.mark.parametrize("script", ["exit 3", "trap '' TERM; sleep 999 & echo $! > ../child; wait"])
def test_a_simulator_that_never_starts_names_its_stage(monkeypatch, script):
    monkeypatch.setenv("FLIGHTDECK_WATCHDOG", "1")
    write(f"#!/bin/sh\necho last words\n{script}\n", "arducopter").chmod(0o755)
    result = flightdeck.run("hover", firmware="./arducopter")
    assert outcome(result) == ("error", "environment", "process_failed")
    assert result.reason.startswith("stage process")
    assert "last words" in Path(result.path, "console.log").read_text()
    left = [int(each.read_text()) for each in Path(result.path).glob("child")]
    assert not survivors([psutil.Process(pid) for pid in left if psutil.pid_exists(pid)])


def test_a_programs_children_end_even_if_we_are_killed_as_it_starts():
    program = """
        import os, sys
        from pathlib import Path
        from flightdeck.engine.process import supervised
        # It kills us itself, before we can have done anything after starting it.
        words = ["sh", "-c", f"sleep 99 & echo $! > child; kill -9 {os.getpid()}; wait"]
        with supervised(words, Path(), {}, stdout=sys.stdout) as process:
            process.wait()
    """
    assert (
        subprocess.run([sys.executable, write(program, "parent.py")], check=False).returncode == -9
    )
    with suppress(psutil.NoSuchProcess):
        assert not survivors([psutil.Process(int(Path("child").read_text()))])


def test_a_live_flight_whose_scenario_cannot_be_stored_still_leaves_a_result():
    with flightdeck.launch(firmware="trainer") as vehicle:
        (stored,) = Path("runs").glob("*/inputs/hand_flight.yaml")
        stored.unlink()
        stored.mkdir()
    assert outcome(vehicle.close()) == ("error", "infrastructure", "disk_full")
    assert flightdeck.load_run().code == "disk_full"


def test_a_goto_without_a_takeoff_says_so():
    result = fly("steps: [{goto: {north: 5}}]")
    assert (result.verdict, result.sim_seconds < 30) == ("fail", True)
