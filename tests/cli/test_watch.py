"""`run --watch`, as a process beside an editor."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SCENARIO = "param_files: [own.param]\nsteps: [{{takeoff: 3}}, {{hold: {hold}}}]\n"


@pytest.fixture
def watching():
    """Starts it, and gives a function that returns all that it has said up to its next wait."""
    Path("own.param").write_text("LAND_SPEED 60\n")
    Path("hop.yaml").write_text(SCENARIO.format(hold=1))
    started = []

    def start(firmware):
        words = [
            sys.executable,
            "-m",
            "flightdeck",
            "run",
            "hop.yaml",
            "--watch",
            "--firmware",
            firmware,
        ]
        started.append(
            subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        return lambda: "".join(iter(started[0].stdout.readline, WAITING))

    yield start
    for process in started:
        with process:
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130


WAITING = "Waiting for a file to be saved. Ctrl-C ends it.\n"


def newest():
    results = sorted(Path("runs").glob("*/result.json"), key=lambda path: path.stat().st_mtime)
    return json.loads(results[-1].read_text())


def test_each_save_gets_a_verdict_and_a_mistake_does_not_end_it(watching):
    said = watching("trainer")
    assert "PASS" in said()
    Path("hop.yaml").write_text(SCENARIO.format(hold="[nonsense"))
    assert "hop.yaml:" in said()
    Path("hop.yaml").write_text(SCENARIO.format(hold=1) + "expect: [{never: alt > 2}]\n")
    assert "FAIL" in said()
    Path("own.param").write_text("LAND_SPEED 70\n")
    assert "FAIL" in said()
    assert len(list(Path("runs").glob("*/result.json"))) == 3


def test_a_changed_last_step_is_forked_and_flies_as_it_would_alone(cli, real, watching):
    said = watching(real("copter"))
    said()
    Path("hop.yaml").write_text(SCENARIO.format(hold=2))
    said()
    forked = newest()
    assert Path(forked["path"], "console.log").read_text().count("forked here") == 1
    cli("run", "hop.yaml", "--firmware", real("copter"))
    assert (newest()["digest"], newest()["run_id"] != forked["run_id"]) == (forked["digest"], True)
