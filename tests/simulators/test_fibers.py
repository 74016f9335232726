"""The fibers link and its checkpoints, against a little threaded program."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import survivors, wait_for, write
from standing_in import BOOT, FLIGHT, answer, log_of, started

from flightdeck.engine.errors import FlightAborted
from flightdeck.engine.flight.peers.clock.shared import SOURCES as CLOCK
from flightdeck.engine.simulators import compiler
from flightdeck.engine.simulators.fibers import SOURCES, checkpoints, library, patching
from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder

IS_X86_64 = os.uname().machine == "x86_64"
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="fibers need Linux and a C compiler"
)


def built(folder, *flags):
    source, binary = Path(__file__).with_name("stand_in.c"), folder / "arducopter"
    subprocess.run(["cc", "-O1", "-pthread", *flags, "-o", binary, source], check=True)
    return binary


@pytest.fixture(scope="module", params=["dynamic", "static"])
def stand_in(request, tmp_path_factory):
    if request.param == "static" and not IS_X86_64:
        pytest.skip("fibers in a static program need x86-64")
    flags = ["-static"] if request.param == "static" else []
    return built(tmp_path_factory.mktemp("firmware"), *flags)


def test_the_library_compiles_without_a_warning_and_only_once(tmp_path):
    builds = [(library.FLAGS, "ardupilot.c")]
    if IS_X86_64:
        builds += [
            (library.FLAGS, "px4.c"),
            (patching.FLAGS, "ardupilot.c"),
            (patching.FLAGS, "static.c"),
        ]
    for flags, name in builds:
        compiler.run_compiler([*flags, "-Werror", "-c", "-o", tmp_path / "a.o", SOURCES / name])
    for name in ("program.c", "keeper.c"):
        compiler.run_compiler(["-Werror", "-c", "-o", tmp_path / "a.o", CLOCK / name])
    first = library.compiled().stat()
    assert library.compiled().stat().st_ino == first.st_ino


def link_of(binary, name, **options):
    with started(binary, name, **options) as simulator:
        return f"{simulator.transport.name}: {simulator.transport.reason}"


@pytest.mark.parametrize("linking", [[], ["-static"]], ids=["dynamic", "static"])
def test_a_wait_that_is_not_replaced_is_found_before_the_flight(tmp_path, linking):
    binary = built(tmp_path, "-DWITH_A_BARRIER", *linking)
    assert link_of(binary, "a").startswith(
        "lockstep: the firmware calls pthread_barrier_wait, which"
    )


def test_a_static_binary_without_symbols_keeps_the_gate(tmp_path):
    assert "lockstep: the firmware is static, and its symbols" in link_of(
        built(tmp_path, "-static", "-s"), "a"
    )


def test_a_thread_runs_on_the_stack_that_it_was_given(stand_in):
    with started(stand_in, "a") as simulator:
        answer(simulator, [b"", b"stack", b""])
    assert "the given stack was used" in Path("a/work/log").read_text()


def test_racing_threads_repeat_however_long_the_answers_take(stand_in):
    quick, slow = (log_of(stand_in, f"{each}", FLIGHT * 4, each)[0] for each in (0, 0.01))
    lines = [each.split() for each in quick.splitlines()]
    assert quick == slow
    assert len({each[1] for each in lines}) == len(lines), "the threads did not run"
    assert [each[3:] for each in lines[:4]] == [[], ["fly"], [], ["land"]]


def test_a_timed_wait_lasts_its_time_on_the_simulated_clock(stand_in):
    step, _, timeouts = log_of(stand_in, "a", [b""] * 100)[0].splitlines()[-1].split()
    assert (step, timeouts) == ("1010", "20")


def test_a_silent_port_is_heard_after_the_next_stop_and_from_then_on_at_once(stand_in):
    lines = log_of(stand_in, "a", [b"port", b"", b""])[0].splitlines()
    assert [line for line in lines if "byte" in line] == ["byte at 21", "byte at 22"]


def test_scripts_are_found_in_the_order_of_their_names(stand_in):
    for name in "dbeac":
        write("", f"a/work/scripts/{name}")
    assert log_of(stand_in, "a", [])[0].startswith("a b c d e 10 ")


def test_a_reboot_starts_again_on_fibers(stand_in):
    lines = log_of(stand_in, "a", [b"", b"", b"reboot", b"", b""])[0].splitlines()
    assert lines[3:] == lines[:3]


@pytest.mark.parametrize(
    ("order", "words"),
    [
        (b"spin", "the thread 'poller' runs without ever waiting"),
        (b"block", "the thread 'poller' is blocked in a system call"),
        (b"deadlock", "waits for a lock that the thread 'three' holds"),
    ],
)
def test_a_stuck_thread_is_named(stand_in, order, words):
    with started(stand_in, "a") as simulator:
        answer(simulator, [order])
        assert simulator.read() is None
        wait_for(lambda: words in simulator.transport.stall().why)
        os.kill(simulator.process.pid, signal.SIGKILL)


def test_what_needs_real_threads_keeps_the_gate_and_says_why(stand_in, monkeypatch):
    assert link_of(stand_in, "a", params={"CAN_P1_DRIVER": 1}).startswith("lockstep: CAN needs")
    assert link_of(stand_in, "c", link="gate") == "lockstep: it was asked for"
    monkeypatch.setenv("PATH", "")
    assert link_of(stand_in, "d") == "lockstep: there is no C compiler on PATH"
    with pytest.raises(FlightAborted, match="asked for, but there is no C compiler"):
        link_of(stand_in, "e", link="fibers")


def forks_in(folder):
    """Checkpoints run in their folder."""
    processes = psutil.process_iter(["cwd"])
    return [each for each in processes if str(each.info["cwd"]).startswith(f"{folder}/")]


def test_a_fork_leaves_the_log_that_it_would_alone_in_a_folder_of_its_own(stand_in):
    flights = [BOOT + FLIGHT, BOOT + FLIGHT[::-1], BOOT + FLIGHT]
    alone = [log_of(stand_in, f"alone{n}", each)[0] for n, each in enumerate(flights)]
    with checkpoint_folder() as folder:
        shared = {"checkpoints": folder, "boot_key": "k"}
        together = [log_of(stand_in, f"fork{n}", each, **shared) for n, each in enumerate(flights)]
        waiting = forks_in(folder)
    assert together == list(zip(alone, [False, True, True], strict=True))
    assert alone[0] != alone[1]
    assert (len(waiting), survivors(waiting), folder.exists()) == (1, [], False)


@pytest.mark.parametrize("first_steps", [FLIGHT, FLIGHT[::-1]])
def test_a_flight_forks_after_the_steps_that_it_shares_and_only_if_it_sent_the_same(
    stand_in, first_steps
):
    def flown(name, orders, **options):
        with started(stand_in, name, **options) as simulator:
            answer(simulator, BOOT + orders[0], len(BOOT))
            wait_for(lambda: simulator.read() is not None)
            simulator.transport.note_progress(1)
            was_simulated = simulator.process is not None
            simulator.transport.release()
            answer(simulator, orders[1])
            wait_for(lambda: simulator.read() is not None)
            return Path(name, "work/log").read_text(), was_simulated

    with checkpoint_folder() as folder:
        shared = {"checkpoints": folder, "boot_key": "k", "step_keys": {1: "s"}}
        flown("first", [FLIGHT, FLIGHT], **shared)
        log, was_simulated = flown("second", [first_steps, FLIGHT[::-1]], **shared)
    assert log == flown("alone", [first_steps, FLIGHT[::-1]])[0]
    assert was_simulated == (first_steps != FLIGHT)


@pytest.mark.parametrize("trouble", ["another answer", "a dead checkpoint"])
def test_a_flight_that_cannot_fork_boots_after_all(stand_in, trouble):
    orders = (BOOT[::-1] if trouble == "another answer" else BOOT) + FLIGHT
    with checkpoint_folder() as folder:
        shared = {"checkpoints": folder, "boot_key": "k"}
        log_of(stand_in, "first", BOOT + FLIGHT, **shared)
        if trouble == "a dead checkpoint":
            (checkpoint,) = forks_in(folder)
            checkpoint.kill()
            assert not survivors([checkpoint])
        assert log_of(stand_in, "second", orders, **shared) == log_of(stand_in, "alone", orders)


def test_the_crash_of_a_fork_is_told_by_its_signal(stand_in):
    with checkpoint_folder() as folder:
        shared = {"checkpoints": folder, "boot_key": "k"}
        log_of(stand_in, "first", BOOT + FLIGHT, **shared)
        with pytest.raises(FlightAborted, match="the firmware ended on signal 11"):
            log_of(stand_in, "second", [*BOOT, b"crash"], **shared)


def test_only_the_latest_checkpoints_are_kept(stand_in, monkeypatch):
    monkeypatch.setattr(checkpoints, "MOST", 2)
    with checkpoint_folder() as folder:
        forked = [
            log_of(stand_in, f"{n}", BOOT + FLIGHT, checkpoints=folder, boot_key=key)[1]
            for n, key in enumerate("abacab")
        ]
        wait_for(lambda: len(forks_in(folder)) == 2)
    assert forked == [False, False, True, False, True, False]


KILLED = """
import os, signal, sys, time
sys.path[:0] = sys.argv[2:]
from test_fibers import *
with checkpoint_folder() as folder:
    shared = {"checkpoints": folder, "boot_key": "k"}
    log_of(Path(sys.argv[1]), "first", BOOT + FLIGHT, **shared)
    with started(Path(sys.argv[1]), "second", **shared) as simulator:
        answer(simulator, [*BOOT, b"spin"])
        pids = [simulator.process.pid, forks_in(folder)[0].pid]
        os.kill(pids[1], signal.SIGSTOP)
        print(*pids, flush=True)
        time.sleep(60)
"""


def test_no_fork_outlives_a_command_that_is_killed_even_if_it_is_stuck(stand_in, tmp_path_factory):
    here = Path(__file__).parent
    words = [sys.executable, "-c", KILLED, stand_in, here, here.parent]
    environment = os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("t"))}
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=environment) as command:
        forks = [psutil.Process(int(each)) for each in command.stdout.readline().split()]
        command.kill()
    assert (len(forks), survivors(forks)) == (2, [])


def test_a_fork_in_flight_goes_its_own_way_and_leaves_its_parent_alone(stand_in):
    ours, theirs = FLIGHT, FLIGHT[::-1]
    alone = [log_of(stand_in, f"alone{n}", BOOT + each)[0] for n, each in enumerate((ours, theirs))]

    def finish(simulator, orders):
        simulator.transport.send(orders[0])
        simulator.transport.release()
        answer(simulator, orders[1:])
        wait_for(lambda: simulator.read() is not None)

    with checkpoint_folder() as folder, started(stand_in, "stem", checkpoints=folder) as simulator:
        answer(simulator, BOOT)
        wait_for(lambda: simulator.read() is not None)
        if not (pid := os.fork()):
            try:
                with Path("console").open("ab", buffering=0) as console:
                    simulator.go_on_in(Path("twig").absolute(), console)
                    finish(simulator, theirs)
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        finish(simulator, ours)
    assert [Path(name).read_text() for name in ("stem/work/log", "twig/log")] == alone
