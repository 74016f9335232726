"""Several vehicles on one clock: what they hear, how they are judged, and how their flight ends."""

import json
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import FLIGHTDECK, Made, finding, finished, fly, outcome, survivors, wait_for, write

import flightdeck
from flightdeck.engine.flight.radio import Radio
from flightdeck.engine.geo import Home
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.frames import Splitter
from flightdeck.engine.link.link import Link
from flightdeck.engine.logs.separation import separation

PAIR = """
vehicles:
  high:
    steps: [{takeoff: 6}, {wait: low.alt > 2.5}, {hold: 2s}]
  low:
    east: 8
    steps:
      - wait: high.alt > 5
      - takeoff: 3
    expect: [{id: stays-low, never: alt > 4}]
metrics: {nearest: "min(distance(high, low))"}
expect:
  - {id: apart, always: "distance(high, low) > 7"}
  - {id: in-turn, never: low.alt > 1 and high.alt < 5}
"""
CROSSING = """
vehicles:
  a: {north: -8, steps: [{takeoff: 3}, {goto: {north: 16}}]}
  b: {east: -8, steps: [{takeoff: 3}, {goto: {east: 16}}]}
"""
ROLL_CALL = """
import os
from pymavlink import mavutil
link = mavutil.mavlink_connection(os.environ["FLIGHTDECK_MAVLINK"], source_system=254)
heard = set()
while len(heard) < 2:
    heard.add(link.recv_match(type="HEARTBEAT", blocking=True).get_srcSystem())
link.mav.command_long_send(2, 1, 176, 0, 1, 4, 0, 0, 0, 0, 0)
print(sorted(heard), link.recv_match(type="COMMAND_ACK", blocking=True).get_srcSystem())
"""


def test_two_vehicles_are_one_run_which_repeats_and_has_a_log_for_each(cli):
    result = fly(PAIR)
    assert result.passed, result.reason
    assert [each.id for each in result.criteria] == ["low:stays-low", "apart", "in-turn"]
    assert [(each.name, each.system_id) for each in result.vehicles] == [("high", 1), ("low", 2)]
    assert len({result.digest, *(each.digest for each in result.vehicles)}) == 3
    assert result.metrics["nearest"].value == pytest.approx(8, abs=0.3)
    heights = [result.metrics[f"{name}:max_altitude"].value for name in ("high", "low")]
    assert heights == pytest.approx([6, 3], abs=0.5)
    assert len(list(Path(result.path).glob("vehicles/*/telemetry.tlog"))) == 2
    assert flightdeck.replay(result).identical
    assert flightdeck.judge(result).criteria == result.criteria
    assert [cli(each, result.path)[0] for each in ("verify", "trace", "show")] == [0, 0, 0]


def test_crossing_paths_fail_as_a_collision_with_its_time_and_distance():
    result = fly(CROSSING + "expect: [{id: clear, always: 'distance(a, b) > 0.001'}]")
    assert outcome(result) == ("fail", "acceptance", "collision")
    check = next(each for each in result.checks if each.id == "collision")
    goto = next(each for each in result.steps if each.id == "a:goto-1")
    assert goto.start < check.at < goto.end
    assert f"a and b collided at {check.at:.1f} s: they came within 0." in result.reason
    assert finding(result, "clear").outcome == "passed"


def test_vehicles_that_pass_through_each_other_between_two_samples_have_met():
    home = Home(0, 0, 0)

    def track(*norths):
        latitudes = [home.coordinates(each, 0)[0] for each in norths]
        made = Made(true_lat=latitudes, true_lon=[0, 0], true_amsl=[9, 9])
        made.home = home
        return made

    apart = separation(track(-3, 1), track(3, -1))
    assert apart.v == pytest.approx([6, 0, 2], abs=0.01)
    assert apart.t[1] == pytest.approx(0.075)


def test_a_step_that_fails_stops_the_others_and_is_the_reason():
    result = fly("""
        vehicles:
          a: {steps: [{hold: 500s}]}
          b: {east: 5, steps: [{wait: a.alt > 1, timeout: 2s}]}
        """)
    assert (result.code, result.reason[:2]) == ("step_timeout", "b:")
    assert result.sim_seconds < 60


@pytest.mark.parametrize("name", ["trainer", pytest.param("copter", marks=pytest.mark.firmware)])
def test_a_killed_simulator_is_named_and_no_process_is_left(real, name):
    firmware = name if name == "trainer" else real(name)
    scenario = write(PAIR.replace("hold: 2s", "hold: 3000s"))
    flight = psutil.Popen([*FLIGHTDECK, "run", scenario, "--firmware", firmware])
    try:
        wait_for(lambda: any("hold-1" in e.read_text() for e in Path().glob("runs/*/events.jsonl")))
        started = flight.children(recursive=True)
        next(each for each in started if "vehicles/low" in each.cwd()).kill()
        assert (flight.wait(60), survivors(started)) == (4, [])
    finally:
        with suppress(psutil.NoSuchProcess):
            flight.kill()
    result = json.loads(finished()[0].read_text())
    assert (result["code"], result["reason"][:4]) == ("simulator_killed", "low:")


def test_a_program_hears_all_commands_one_and_is_replayed():
    write(ROLL_CALL, "roll_call.py")
    result = fly("""
        vehicles:
          a:
            steps: [{id: call, program: ["{python}", roll_call.py], speed: 20}]
            expect: [{id: left-alone, never: mode == "GUIDED"}]
          b: {east: 5, steps: [{wait: mode == "GUIDED"}]}
        """)
    assert result.passed, result.reason
    assert next(Path(result.path).rglob("call.log")).read_text() == "[1, 2] 2\n"
    Path("roll_call.py").unlink()
    assert flightdeck.replay(result).identical


def test_a_campaign_and_the_gate_take_several_vehicles(ask, cli):
    path = write(PAIR)
    code, campaign = ask("campaign", path, "-n", 2, "--firmware", "trainer")
    assert (code, "low:max_altitude" in json.dumps(campaign)) == (0, True)
    gate = ("gate", path, "--firmware", "trainer", "--baselines", "kept", "--seeds", 2)
    assert cli(*gate, "--update")[0] == 0
    code, out, _ = cli(*gate)
    assert (code, "identical" in out.lower()) == (0, True)


def test_the_radio_carries_positions_to_the_others_and_keeps_the_rest_back():
    links = [Link(lambda at, frames: None, lambda event: None) for _ in range(3)]
    radio, speaker = Radio(), mav.MAVLink(None, 1, 1)
    stations = [radio.join(each, ()) for each in links]
    said = [
        mav.MAVLink_global_position_int_message(*[0] * 9),
        mav.MAVLink_statustext_message(6, b"for the ground"),
    ]
    links[0].heard = Splitter().feed(b"".join(each.pack(speaker) for each in said))
    for each in stations:
        each.exchange()
    heard = [[e.name for e in Splitter().feed(each.take_outbox())] for each in links]
    assert heard == [[], ["GLOBAL_POSITION_INT"], ["GLOBAL_POSITION_INT"]]


TWO = "vehicles:\n  a: {steps: [arm]}\n  b: {east: 5, steps: [arm]}\n"
MANY = "vehicles:\n" + "".join(f"  v{n}: {{east: {3 * n}, steps: [arm]}}\n" for n in range(33))


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (MANY, 1, "Give 2 to 32"),
        (TWO + "steps: [arm]", 4, "each has its own steps"),
        (TWO.replace("east: 5", "east: 1"), 3, "b starts where a does"),
        (TWO.replace("  b:", "  alt:"), 3, "alt"),
        (TWO.replace("  b:", "  ../b:"), 3, "cannot name"),
        (TWO + "expect: [{always: alt > 1}]", 4, "which vehicle"),
        (TWO + "expect: [{always: 'distance(a, c) > 1'}]", 4, "no vehicle 'c'"),
        (TWO + "expect: [{always: a.mode == 'FOLOW'}]", 4, "FOLLOW"),
        ("steps: [{wait: 'distance(a, b) > 1'}]", 1, "between two vehicles"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_is_refused_with_its_line(cli, text, line, said):
    code, out, err = cli("check", write(text))
    assert (code, f"case.yaml:{line}:" in out + err, said in out + err) == (2, True, True), err


def test_connect_refuses_several_vehicles_by_name(cli):
    code, _, err = cli("run", write(TWO), "--firmware", "trainer", "--connect", "tcp:127.0.0.1:1")
    assert (code, "--connect flies one vehicle" in err) == (2, True)
