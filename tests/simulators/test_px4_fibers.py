"""PX4's fibers, against a little program that waits and starts up as PX4 does."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import wait_for, write
from standing_in import BOOT, FLIGHT, answer, log_of, started

from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder

pytestmark = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64") or not shutil.which("cc"),
    reason="PX4's fibers need Linux on x86-64, and a C compiler",
)


@pytest.fixture
def px4():
    (binary := Path("build/bin/px4").absolute()).parent.mkdir(parents=True)
    source = Path(__file__).with_name("stand_in_px4.c")
    subprocess.run(["cc", "-O1", "-pthread", "-o", binary, source], check=True)
    write(f"{binary} first\n(sleep 0.1; {binary} slow) &\n{binary} last", "script.sh")
    return binary


def test_the_script_runs_in_order_on_a_standing_clock_and_the_flight_repeats(px4):
    quick, slow = (log_of(px4, f"{each}", FLIGHT * 4, each)[0] for each in (0, 0.01))
    script, *lines = (each.split() for each in quick.splitlines())
    assert quick == slow
    assert script == ["first@0", "slow@5", "last@10"]
    assert len({each[1] for each in lines}) == len(lines), "the threads did not run"
    assert [each[2:] for each in lines[:4]] == [[], ["fly"], [], ["land"]]


def test_a_fork_flies_as_it_would_alone_also_with_a_new_thread(px4):
    alone = log_of(px4, "alone", BOOT + FLIGHT)[0]
    with checkpoint_folder() as folder:
        shared = {"checkpoints": folder, "boot_key": "k"}
        together = [log_of(px4, f"fork{n}", BOOT + FLIGHT, **shared) for n in range(2)]
    assert together == [(alone, False), (alone, True)]


def test_with_cues_it_stops_only_after_one_of_them_and_flies_the_same(px4):
    with started(px4, "cued") as simulator:
        simulator.transport.cues = b"otherhello"
        waited = []
        for order in (b"", b"hello", b""):
            while simulator.read() is None:
                simulator.waiting()
            waited.append(simulator.transport.stop.after / 1e9)
            cued = Path("cued/work/log").read_text()
            simulator.transport.send(order)
            simulator.transport.release()
    assert waited[1] >= 2
    assert waited[2] < 0.1
    plain = log_of(px4, "plain", [b""] * 70)[0]
    assert plain.splitlines()[:60] == cued.splitlines()[:60]


def test_a_thread_that_never_waits_is_told(px4):
    with started(px4, "a") as simulator:
        answer(simulator, [b"spin"])
        wait_for(lambda: "runs without ever waiting" in simulator.transport.stall().why)
        os.kill(simulator.process.pid, 9)


def test_without_a_compiler_it_keeps_its_threads_and_says_that_it_does_not_repeat(px4, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with started(px4, "a") as simulator:
        assert (simulator.transport.name, simulator.transport.reason) == (
            "udp",
            "there is no C compiler on PATH",
        )
        assert "threads of their own" in simulator.unrepeatable
