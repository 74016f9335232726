"""Programs on the vehicle's clock: their waits, their chance, their ports, and what escapes the clock."""

import json
import subprocess
import time
from pathlib import Path

import pytest
from helpers import fly

import flightdeck
from flightdeck.engine.flight.peers.clock.keeper import Keeper

WAITS = """
import asyncio, multiprocessing, os, queue, select, signal, socket, subprocess, threading, time
def alarm():
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 2)
    signal.pause()
def unanswered():
    one, _other = socket.socketpair()
    one.settimeout(2)
    try:
        one.recv(1)
    except TimeoutError:
        pass
def handed_over():
    box = queue.Queue()
    threading.Timer(2, box.put, [1]).start()
    box.get()
def forked():
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[2])
    child.start(), child.join()
def polled():
    end = os.times().elapsed + 2
    while os.times().elapsed < end:
        time.sleep(0)
for wait in (
    lambda: time.sleep(2), lambda: select.select([], [], [], 2), lambda: threading.Event().wait(2),
    lambda: asyncio.run(asyncio.sleep(2)), lambda: subprocess.run(["sleep", "2"], env={}),
    lambda: os.system("sleep 1 | cat; sleep 1"), alarm, unanswered, handed_over, forked, polled,
):
    began = time.monotonic()
    wait()
    print(round(time.monotonic() - began, 1))
"""
NATIVE = r"""
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>
static long shared;
static void *race(void *step) {
    for (int turn = 0; turn < 200; turn++) {
        shared = shared * 3 % 1000003 + (long)step;
        usleep(1000);
    }
    return NULL;
}
int main(void) {
    pthread_t threads[4];
    for (long index = 0; index < 4; index++) pthread_create(&threads[index], NULL, race, (void *)index);
    for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    time_t began = time(NULL);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), waiter = epoll_create1(0);
    timerfd_settime(timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL);
    struct epoll_event event = {EPOLLIN};
    epoll_ctl(waiter, EPOLL_CTL_ADD, timer, &event);
    for (uint64_t count = 0, ticks; count < 7; count += ticks) {
        epoll_wait(waiter, &event, 1, -1);
        if (read(timer, &ticks, 8) != 8) return 1;
    }
    sem_t never;
    sem_init(&never, 0, 0);
    sem_timedwait(&never, &(struct timespec){time(NULL) + 3, 0});
    printf("%ld %ld\n", time(NULL) - began, shared);
}
"""
HEARS = """
import sys
from pymavlink import mavutil
link = mavutil.mavlink_connection(sys.argv[1])
link.mav.heartbeat_send(6, 8, 0, 0, 0)
sys.exit(not link.wait_heartbeat(timeout=3))
"""


def printed(result, step="program-1"):
    return Path(result.path, f"programs/{step}.log").read_text().split()


def run_python(text, *others, seed=0, **keys):
    steps = [{"program": ["{python}", "-c", text, *keys.pop("words", ())], **keys}, *others]
    return fly(json.dumps({"steps": steps}), seed=seed)


def compiled(source, *flags):
    Path("mine.c").write_text(source)
    subprocess.run(["cc", "-pthread", *flags, "-o", "mine", "mine.c"], check=True)
    return "./mine"


def test_every_way_to_wait_takes_the_vehicles_time():
    result = run_python(WAITS)
    assert printed(result) == ["2.0"] * 11
    assert result.steps[0].end - result.steps[0].start == pytest.approx(22, abs=0.5)
    assert result.repeats


def test_the_children_of_a_long_pipeline_each_get_their_own_turn():
    script = "for turn in $(seq 25); do echo hi | grep hi | sed s/hi/ho/ | cat; done"
    result = fly(json.dumps({"steps": [{"program": ["bash", "-c", script], "patience": 1}]}))
    assert (printed(result), result.repeats) == (["ho"] * 25, True)


def test_one_that_gives_up_at_a_wrong_port_has_not_been_tested():
    result = run_python("import socket; socket.socket(type=socket.SOCK_DGRAM).bind(('', 14999))")
    assert (result.code, "UDP 14999" in result.reason) == ("program_not_connected", True)
    assert "never connected" in run_python("pass").uncovered[0]


def test_native_threads_race_alike_each_time_and_the_kernels_timers_follow():
    first, second = (fly(f"steps: [{{program: [{compiled(NATIVE)}]}}]") for _ in range(2))
    assert printed(first) == printed(second)
    assert printed(first)[0] == "10"


def test_chance_comes_from_the_runs_seed():
    text = "import os, random, uuid; print(random.random(), os.urandom(4).hex(), uuid.uuid4(), hash('a'))"
    first, again, other = (printed(run_python(text, seed=seed)) for seed in (1, 1, 2))
    assert first == again
    assert not set(first) & set(other)


def test_long_computing_is_waited_for_and_reported_but_takes_no_time():
    text = "import time; began = time.time(); sum(range(5 * 10**7)); print(time.time() - began); time.sleep(1.5)"
    result = run_python(text)
    assert printed(result) == ["0.0"]
    assert result.programs[0].processor_share > 0.05


def test_one_that_spins_is_named():
    result = run_python("while True: pass", patience=0.3)
    assert (result.code, "without once waiting" in result.reason) == ("program_stuck", True)


def test_one_that_waits_for_something_outside_is_named_and_the_flight_goes_on():
    result = run_python("import os; os.mkfifo('pipe'); open('pipe')", timeout=0.5)
    assert (result.code, result.repeats) == ("step_timeout", False)
    assert "system call" in result.programs[0].caveat


@pytest.mark.parametrize("through", [[], ["sh", "-c"]])
def test_what_cannot_be_preloaded_is_named_and_keeps_real_time(through):
    command = compiled("#include <unistd.h>\nint main(void) { usleep(600000); }", "-static")
    result = fly(json.dumps({"steps": [{"program": [*through, command]}]}))
    assert (result.verdict, result.repeats) == ("pass", False)
    assert "cannot be preloaded" in result.programs[0].caveat
    assert result.steps[0].end - result.steps[0].start < 10


@pytest.mark.parametrize(
    ("connection", "keys"),
    [
        ("udpin:127.0.0.1:14550", {}),
        ("udpin:0.0.0.0:14540", {"clock": "wall"}),
        ("udpout:127.0.0.1:14551", {}),
        ("tcp:127.0.0.1:5762", {}),
        ("udpin:127.0.0.1:14560", {"address": "udp:14560"}),
        ("tcpin:127.0.0.1:5770", {"address": "tcp:5770"}),
    ],
)
def test_it_finds_the_vehicle_where_it_looks(connection, keys):
    result = run_python(HEARS, words=[connection], **keys)
    if not result.passed and Path("/proc/self/ns/net").exists() and "address" not in keys:
        probe = subprocess.run(["unshare", "-rn", "true"], check=False, capture_output=True)
        if probe.returncode:
            pytest.skip("this system grants no network namespace")
    assert result.passed, result.reason


def test_a_port_is_opened_although_the_call_came_while_flightdeck_looked_elsewhere(monkeypatch):
    monkeypatch.setattr(f"{Keeper.__module__}.LOOK_NANOSECONDS", 1)
    look = Keeper._look_at_holder
    monkeypatch.setattr(Keeper, "_look_at_holder", lambda keeper: (look(keeper), time.sleep(0.002)))
    result = run_python(HEARS, words=["udpout:127.0.0.1:14563"], address="udp:14563")
    assert result.passed, result.reason


@pytest.mark.parametrize(
    ("connection", "told"),
    [("udpin:127.0.0.1:14560", "listens on UDP 14560"), ("tcp:127.0.0.1:5770", "calls TCP 5770")],
)
def test_one_that_looks_elsewhere_is_told_so_by_port(connection, told):
    result = run_python(HEARS, words=[connection])
    assert (result.code, told in result.reason) == ("program_failed", True), result.reason


def test_a_stall_makes_its_timers_late_and_replays():
    text = """
import time
print("up")
for _ in range(80):
    began = time.monotonic()
    time.sleep(0.1)
    if (took := time.monotonic() - began) > 0.15:
        print(round(took))
"""
    stall = {"fault": "program_stall", "for": 3}
    result = run_python(text, stall, ready="up", exit=0, mavlink=False)
    assert (result.verdict, printed(result)) == ("pass", ["up", "3"])
    assert flightdeck.replay(result).again.faults == result.faults


def test_a_stall_of_no_program_is_not_proven():
    assert fly("steps: [{fault: program_stall, for: 1s}]").code == "fault_not_activated"


def test_ending_one_program_gives_it_time_and_takes_none_from_another():
    slow = """
import signal, sys, time
def end(*_):
    time.sleep(2), print("tidied"), sys.exit()
signal.signal(signal.SIGTERM, end)
time.sleep(100)
"""
    other = {"program": ["sleep", "5"], "background": True, "exit": 0, "mavlink": False}
    result = run_python(slow, other, background=True, mavlink=False)
    assert (result.verdict, printed(result)) == ("pass", ["tidied"])
    assert result.sim_seconds - result.steps[1].start == pytest.approx(5, abs=0.4)


def test_the_gate_settles_an_unchanged_program_in_one_flight_and_catches_a_changed_one(ask):
    text = """
import os, time
from pymavlink import mavutil
link = mavutil.mavlink_connection(os.environ["FLIGHTDECK_MAVLINK"])
link.wait_heartbeat()
for command, *params in ([176, 1, 4], [400, 1], [22, 0, 0, 0, 0, 0, 0, HEIGHT]):
    link.mav.command_long_send(1, 1, command, 0, *[*params, *[0] * 7][:7])
    time.sleep(0.5)
time.sleep(10)
"""
    Path("mine.py").write_text(text.replace("HEIGHT", "4"))
    Path("case.yaml").write_text(
        'steps: [{program: ["{python}", mine.py]}, land]\nexpect: [{eventually: alt > 3}]'
    )
    gate = ("gate", "case.yaml", "--firmware", "trainer")
    assert ask(*gate, "--update")[0] == 0
    flown = len(list(Path("runs").glob("2*")))
    assert (ask(*gate)[0], len(list(Path("runs").glob("2*")))) == (0, flown + 1)
    Path("mine.py").write_text(text.replace("HEIGHT", "7"))
    assert ask(*gate)[0] == 1
