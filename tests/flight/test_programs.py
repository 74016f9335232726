"""The user's programs: their endpoint, their end, and their replay."""

import json
import socket
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import FLIGHTDECK, fly, survivors, wait_for, write

import flightdeck
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.frames import Splitter

CLIENT = """
import os, socket, sys, time
from pymavlink.dialects.v20 import ardupilotmega as dialect
port = socket.create_connection(("127.0.0.1", int(os.environ["FLIGHTDECK_MAVLINK"].split(":")[2])))
mav = dialect.MAVLink(port.makefile("wb", buffering=0), 254, 1)
def heard():
    while True:
        yield from mav.parse_buffer(port.recv(4096)) or ()
messages = heard()
def until(name, found=lambda message: True):
    return next(m for m in messages if m.get_type() == name and found(m))
def order(command, *params):
    mav.command_long_send(1, 1, command, 0, *[*params, *[0] * 7][:7])
    assert until("COMMAND_ACK", lambda ack: ack.command == command).result == 0
"""
CLIMB = """
order(176, 1, 4), order(400, 1), order(22, 0, 0, 0, 0, 0, 0, 4)
until("GLOBAL_POSITION_INT", lambda p: p.relative_alt > 3500)
print("up")
"""


def with_program(body, scenario, **options):
    Path("mine.py").write_text(CLIENT + body)
    return fly(scenario.replace("MINE", '["{python}", mine.py]'), **options)


def test_a_program_flies_and_its_run_replays_without_it():
    result = with_program(
        CLIMB + 'until("GPS_RAW_INT", lambda gps: gps.fix_type < 3)\nsys.exit("no GPS")',
        """
        steps:
          - {id: mine, program: MINE, speed: 20, ready: up, exit: 1}
          - {fault: gps_loss, for: 2s}
          - wait: exit_code("mine") == 1
        expect:
          - {id: flew, eventually: true.alt > 3}
          - {id: told, eventually: printed("NO gps")}
          - {id: once, metric: count(printed("up")) == 1}
        """,
    )
    assert (result.verdict, result.external, result.repeats) == ("pass", ["mine"], True)
    assert Path(result.path, "programs/mine.log").read_text() == "up\nno GPS\n"
    assert result.reproduce == f"flightdeck replay {result.path}"
    Path("mine.py").unlink()
    again = flightdeck.replay(result)
    assert (again.identical, again.again.criteria) == (True, result.criteria)
    assert flightdeck.judge(result).criteria == result.criteria
    assert Path(again.again.path, "programs/mine.log").read_text() == "up\nno GPS\n"

    tape = Path(result.path, "inputs/external.jsonl")
    lines = tape.read_text().splitlines()
    late = [json.loads(each) for each in lines[1:]]
    late = [json.dumps(each | {"round": each["round"] + 1}) for each in late]
    tape.write_text("\n".join([lines[0], *late]))
    assert flightdeck.replay(result).outcome == "different"
    tape.write_text("\n".join([*lines[:2], lines[2][:-9]]))
    with pytest.raises(flightdeck.InputError, match=r"external.jsonl:3: is damaged"):
        flightdeck.replay(result)


@pytest.mark.parametrize(
    ("step", "code", "words"),
    [
        ("{program: [sh, -c, 'echo it broke; exit 3']}", "program_failed",
         'with 3. Its last line, in programs/program-1.log: "it broke"'),
        ("{program: [sh, -c, 'kill -SEGV $$'], background: true}, {hold: 60s}", "program_failed",
         "program-1: the program exited with 139"),
        ("{program: ['true'], ready: listening}", "program_failed", "before it printed 'listening'"),
        ("{program: ['true'], exit: [2, 3]}", "program_failed", "exited with 0, not 2 or 3"),
        ("{program: [sleep, 60], exit: 0, background: true, timeout: 0.3s}", "program_failed",
         "did not exit within 0.3 s"),
        ("{program: [sleep, 60], timeout: 0.3s}", "step_timeout", "did not finish"),
        ("{program: ['yes']}", "program_too_loud", "Have it write to a file"),
        ("{program: [no-such-program]}", "process_failed", "no-such-program did not start"),
    ],
)  # fmt: skip
def test_a_program_that_goes_wrong_is_named(step, code, words):
    result = fly(f"steps: [{step}]")
    assert (result.code, words in result.reason) == (code, True), result.reason


def test_its_words_reach_it_as_written_in_the_scenarios_folder():
    scenario = """
        inputs: {side: 2.5}
        steps: [{program: [sh, -c, 'pwd; printf "%s\\n" "$@"', sh, "$(id); *", "{side}", "{other}"]}]
    """
    result = flightdeck.run(
        write(scenario, "deep/case.yaml"), firmware="trainer", inputs={"side": 4}
    )
    printed = Path(result.path, "programs/program-1.log").read_text().splitlines()
    assert printed == [str(Path("deep").resolve()), "$(id); *", "4", "{other}"]


def test_its_rates_are_its_own_and_its_link_can_fail():
    result = with_program(
        """
order(511, 30, 500_000)
mav.request_data_stream_send(1, 1, 11, 1, 0)
until("ATTITUDE"), until("ATTITUDE")
stamps = [until("ATTITUDE").time_boot_ms for _ in range(3)]
names = [next(messages).get_type() for _ in range(40)]
print("gaps", stamps[1] - stamps[0], stamps[2] - stamps[1], "VFR_HUD" in names)
last = until("GLOBAL_POSITION_INT").time_boot_ms
while (now := until("GLOBAL_POSITION_INT").time_boot_ms) - last < 1500:
    last = now
print("silence")
""",
        """
        metrics: {attitudes: {value: count(roll), over: calm}}
        steps:
          - {program: MINE, speed: 10, ready: gaps, exit: 0}
          - {id: calm, hold: 3s}
          - {fault: program_link_loss, for: 2s}
        """,
    )
    assert result.metrics["attitudes"].value == 31
    assert (
        Path(result.path, "programs/program-1.log").read_text() == "gaps 500 500 False\nsilence\n"
    )
    assert (result.faults[0].activated, result.faults[0].cleared) == (True, True)


def test_a_program_on_wall_time_holds_the_flight_to_real_time_whatever_its_speed():
    result = fly("steps: [{program: [sleep, 0.5], clock: wall, speed: 100}, {hold: 100s}]")
    step = result.steps[0]
    assert step.end - step.start < 10
    assert (result.programs[0].clock, result.repeats) == ("wall", False)
    assert flightdeck.replay(result).identical


def test_two_programs_share_a_network_that_other_flights_do_not():
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        serve = f"import socket; s = socket.create_server(('127.0.0.1', {port})); print('on'); s.accept()"
        call = f"import socket; socket.create_connection(('127.0.0.1', {port}))"
        steps = [
            {"program": ["{python}", "-c", serve], "ready": "on", "exit": 0, "mavlink": False},
            {"program": ["{python}", "-c", call]},
        ]
        result = fly(json.dumps({"steps": steps}))
        if "Address already in use" in result.reason:
            pytest.skip("this system grants no network namespace")
        assert result.passed, result.reason
        assert not fly(json.dumps({"steps": steps[1:]})).passed
        assert fly(json.dumps({"steps": [steps[1] | {"network": "host"}]})).passed


@pytest.mark.parametrize("killed", [False, True])
def test_it_dies_with_the_run_and_so_does_a_child_that_left_its_session(killed):
    Path("mine.sh").write_text(
        "setsid sleep 600 & echo $! $$ > pids.tmp; mv pids.tmp pids; sleep 600"
    )
    step = "{program: [sh, mine.sh], background: true, mavlink: false, speed: 1}"
    write(f"steps: [{step}, {{hold: {600 if killed else 2}}}]")
    with subprocess.Popen([*FLIGHTDECK, "run", "case.yaml", "--firmware", "trainer"]) as run:
        wait_for(Path("pids").exists)
        family = [psutil.Process(int(each)) for each in Path("pids").read_text().split()]
        if killed:
            run.kill()
    assert (run.returncode, survivors(family)) == (-9 * killed, [])


def test_a_run_with_a_program_is_never_reused(ask):
    write("steps: [{program: [sh, mine.sh]}]")
    for status in (0, 1):
        Path("mine.sh").write_text(f"exit {status}")
        assert ask("run", "case.yaml", "--firmware", "trainer", "--resume")[0] == status


def test_launch_gives_the_same_endpoint_and_its_run_replays():
    station = mav.MAVLink(None, 254, 1)
    with flightdeck.launch(firmware="trainer") as vehicle:
        address = vehicle.endpoint(speed=20)
        assert address.mavsdk == f"tcpout://127.0.0.1:{address.port}"
        with socket.create_connection(("127.0.0.1", address.port), 20) as link:
            assert Splitter().feed(link.recv(4096))
            link.send(station.command_long_encode(1, 1, 176, 0, 1, 4, 0, 0, 0, 0, 0).pack(station))
            wait_for(lambda: vehicle.mode == "GUIDED")
            vehicle.do("hold: 1s")
            time.sleep(0.05)
            vehicle.do("takeoff: 2")
    assert flightdeck.replay(vehicle.close()).identical


def test_what_a_program_prints_before_the_arming_counts_for_the_whole_flight():
    steps = "steps: [{program: [echo, ERROR]}, {takeoff: 2}]"
    assert fly(f'{steps}\nexpect: [{{never: printed("ERROR")}}]').code == "criterion_failed"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("steps: [{program: [echo], optional: true}]", "cannot be optional"),
        ("steps: [{program: [echo], address: 'udp:10.0.0.1:14550'}]", "not a port of this machine"),
        ("steps: [{program: 'echo {mavlink}'}]", r'like \[echo, "{mavlink}"\]'),
        ("steps: [{send: SET_ATTITUDE_TARGET, fields: {type_mask: 700}}]", "between 0 and 255"),
        ("metrics: {a: max(alt), b: a * 2}\nsteps: [arm]", "cannot be part of another"),
    ],
)
def test_a_mistake_is_named_before_anything_flies(text, said):
    with pytest.raises(flightdeck.InputError, match=said):
        fly(text)


def test_its_death_is_named_before_what_it_left_undone(cli):
    result = fly("steps: [{program: [sh, typo.sh], expect: [{eventually: alt > 3}]}]")
    assert (result.code, "typo.sh" in result.reason) == ("program_failed", True)
    assert "case.yaml:1: there is no file 'typo.sh'" in cli("check", "case.yaml")[2]


def test_a_failed_criterion_does_not_hide_why_a_step_stopped():
    result = fly("steps: [{program: [sleep, 60], timeout: 0.3s, expect: [{always: alt > 3}]}]")
    assert (result.code, "timed out" in result.story[-1].text) == ("criterion_failed", True)
