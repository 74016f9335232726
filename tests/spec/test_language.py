"""Texts, bits, repeats, matrices, the simulator's options and the suggestions for a slip."""

from pathlib import Path
from xml.etree import ElementTree as ET

import pytest
from helpers import finding, fly, vehicle_of, write

import flightdeck
from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.flight.steps.define import STEPS
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.flight.wording import summary_of
from flightdeck.engine.spec.expressions.evaluate import Scope
from flightdeck.engine.spec.scenario.reader import read_scenario, with_inputs
from flightdeck.engine.vehicles.missions import rows_of


def read(text):
    return read_scenario(Path("s.yaml"), vocabulary(), text.encode())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("steps: [{wait: alt < 9**9**9**9}]", "too large"),
        ("steps: [land]\nmetrics: {m: mean(alt) / 0 ** 1 * (1 / 0)}", "too large, or not a number"),
        ("steps: [{wait: alt > 5 & armed}]", "Join conditions with `and`"),
        ("steps: [{wait: alt > 5 & roll < 3}]", "bind more tightly"),
        ("steps: [{wait: log.CTUN.ThO > 1}]", "only after the flight"),
        ("steps: [{wait: CTUN.ThO > 1}]", "write log.CTUN.ThO"),
        ("steps: [{wait: mean(alt) > 1}]", "in a `metric:` criterion"),
        ("steps: [{wait: said(alt)}]", "takes text in quotes"),
        ("steps: [{wait: said('')}]", "takes text in quotes"),
        ("steps: [{wait: exit_code('mine') == 0}]", "no program has the id"),
        ("steps: [{wait: 'ATTITUDE[1].roll > 0'}]", "has no instances"),
        ("steps: [{wait: alt > MAV_RESULT_ACEPTED}]", "Did you mean 'MAV_RESULT_ACCEPTED'"),
        ("steps: [{wait: __import__('os').system('id')}]", "not allowed"),
        ("steps: [land]\nexpect: [{metric: log.CTUN.ThO > 1}]", "as in max(log.CTUN.ThO)"),
        ("steps: [land]\nmetrics: {m: mean(mean(alt))}", "not inside another"),
        ("steps: [land]\nmetrics: {m: mean(3)}", "measures nothing"),
        ("steps: [land]\nmetrics: {max_tilt: max(tilt)}", "hides another name"),
        ("steps: [land]\nmetrics: {m: {value: max(tilt), over: land-2}}", "Did you mean 'land-1'"),
        ("steps: [{program: python3 survey.py}]", "Write it like [python3, survey.py]"),
        ("steps: [{program: [a, {port}]}]", "needs quotes"),
        ("steps: [{send: {message: PING, fields: {sequ: 1}}}]", "Did you mean 'seq'"),
        ("steps: [{repeat: 0, steps: [land]}]", "cannot repeat 0 times"),
        ("steps: [{repeat: 2}]", "nothing to repeat"),
        ("steps: [{repeat: 2, as: alt, steps: [land]}]", "hides a signal"),
        ("steps: [{repeat: 2000, steps: [{repeat: 2000, steps: [{repeat: 2000, steps: [land]}]}]}]",
         "more than 2000 steps"),
        ("steps: [land]\nrecord: {ATTITUDE: 2}", "Give 10 to 200 Hz"),
        ("steps: [land]\nrecord: {EXTENDED_SYS_STATE: 50}", "Remove it"),
        ("steps: [land]\nmatrix: {wind: [0, 5]}", "declared under `inputs:`"),
        ("steps: [land]\nmatrix: {A: [1, 1.0]}", "twice"),
        ("steps: [land]\nmatrix: {A: &a [1, 2, 3, 4, 5, 6], B: *a, C: *a, D: *a}", "1296 cells"),
        ("steps: [land]\nsimulator: {devices: {serial0: vicon}}", "unknown serial port"),
        ("steps: [land]\nsimulator: {devices: {serial5: 'tcp:5770'}}", "'tcp:5770' would reach outside"),
        ("steps: [land]\nsimulator: {args: [--speed=5]}", "--speed=5 would take the clock"),
        ("steps: [land]\nsimulator: {args: [-uI3]}", "-uI3 would reach outside"),
        ("steps: [land]\nsimulator: {args: ['--serial5=uart:/dev/ttyS0']}", "names a serial port"),
        ("steps: [{mission: [{fence: [[0, 0], [9, 9]]}]}]", "three corners"),
    ],
)  # fmt: skip
def test_check_refuses_with_the_line_and_a_remedy(text, words):
    with pytest.raises(InputError, match=r"case.yaml:\d") as caught:
        flightdeck.check(write(text))
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("word", "choices", "meant"),
    [
        ("reboot", "return takeoff land hold wait goto mode", None),
        ("mean", "min max abs sqrt hypot angle_diff param", None),
        ("sleep", "set_param speed takeoff land hold wait goto", None),
        ("atl", "alt lat lon amsl climb roll pitch", "alt"),
        ("altitude", "alt lat lon amsl climb roll pitch", "alt"),
        ("takeof", "return takeoff land", "takeoff"),
    ],
)
def test_only_a_word_that_is_really_near_is_suggested(word, choices, meant):
    assert nearest(word, choices.split()).startswith(
        f"Did you mean '{meant}'" if meant else "Use one"
    )


def test_a_repeat_is_its_steps_written_out_and_follows_its_input():
    looped = read("""
        inputs: {laps: 2}
        steps:
          - repeat: laps
            as: lap
            steps:
              - {repeat: [LOITER, BRAKE], as: way, steps: [{id: in, mode: way}]}
              - {goto: {north: 10 * lap}, expect: [{id: there, eventually: north > lap}]}
    """)
    assert [(e.id, summary_of(e, STEPS[e.kind].kind, {})) for e in looped.steps[2:]] == [
        ("goto-1", "goto north 10 m"),
        ("in-2-1", "mode LOITER"),
        ("in-2-2", "mode BRAKE"),
        ("goto-2", "goto north 20 m"),
    ]
    assert [each.id for each in looped.criteria] == ["there-1", "there-2"]
    assert len(with_inputs(looped, {"laps": "5"}, vocabulary()).steps) == 15
    assert read("steps: [{repeat: 2, steps: [land]}]").hash == read("steps: [land, land]").hash


def test_the_simulators_words():
    scenario = read("steps: [land]\nsimulator: {devices: {serial5: vicon}, args: [--sysid, 7]}")
    assert scenario.simulator == ("--serial5", "sim:vicon", "--sysid", "7")
    assert "for ArduPilot's SITL" in fly(scenario.source.decode()).reason


def test_fences_rally_points_and_any_command_stand_inline():
    (mission,) = read("""
        steps:
          - mission:
              - fence: [[0, 0], [100, 0], [0, 100]]
              - takeoff: 10
              - fence: {radius: 5, north: 50, exclude: true}
              - rally: {north: 20, alt: 15}
              - {command: DO_SET_SERVO, params: [9, 1900]}
              - {command: NAV_LOITER_TO_ALT, north: 50, alt: 620, above: sea}
              - {command: DO_JUMP, params: [2, 1]}
    """).missions
    rows = rows_of(mission, vehicle := vehicle_of("ardupilot copter"), Scope({}))
    fifty = round(vehicle.home.coordinates(50, 0)[0] * 1e7)
    assert [(each.command, each.params[0]) for each in rows["fence"]] == [
        *[(5001, 3)] * 3,
        (5004, 5),
    ]
    assert (rows["fence"][3].x, rows["rally"][0].command, rows["rally"][0].z) == (fifty, 5100, 15)
    servo, loiter, jump = rows["mission"][2:]
    assert (servo.command, servo.params[:2], servo.x, jump.params[0]) == (183, (9, 1900), 0, 2)
    assert (loiter.command, loiter.frame, loiter.x, loiter.z) == (31, 0, fifty, 620)


def test_texts_steadiness_bits_messages_and_metrics_in_one_flight():
    result = fly("""
        metrics:
          speed: {value: max(north_speed), over: send-1}
          swing: max(alt) - min(alt)
        steps:
          - takeoff: 4
          - {id: calm, wait: abs(alt - 4) < 0.5, steady: 3s}
          - send: {message: SET_POSITION_TARGET_LOCAL_NED, fields: {vx: alt / 2}, for: 6s}
          - {command: DO_REPOSITION, params: [-1, 1], north: 0, east: 8}
          - wait: hypot(north, east - 8) < 0.5 and abs(alt - 4) < 0.5
          - send: {message: COMMAND_LONG, fields: {command: MAV_CMD_COMPONENT_ARM_DISARM}}
          - {wait: 'said("disarm", "FLYING")', timeout: 1s}
          - hold: 1s
          - {id: old-news, wait: said("flying"), abandon_after: 1s}
          - {land: , expect: [{id: down, metric: 3.5 < swing < 4.5}]}
        expect:
          - {id: gyro, always: SYS_STATUS.onboard_control_sensors_health & MAV_SYS_STATUS_SENSOR_3D_GYRO == 1}
          - {id: quiet, never: said("is flying")}
          - {id: still, metric: 'metric("calm", "swing") < 0.5'}
          - {id: long, eventually: alt > 3, steady: 9s}
          - {id: longer, eventually: alt > 3, steady: 90s}
    """)
    calm, old = (next(s for s in result.steps if s.id == id_) for id_ in ("calm", "old-news"))
    assert (calm.end - calm.start, old.status) == (pytest.approx(3), "abandoned")
    assert [each.id for each in result.criteria if each.outcome != "passed"] == ["quiet", "longer"]
    assert finding(result, "quiet").detail == '"Disarm: the copter is flying"'
    assert (result.metrics["speed"].value, result.metrics["speed"].unit) == (
        pytest.approx(2, abs=0.2),
        "m/s",
    )


MATRIX = """
    inputs: {height: 2}
    matrix: {height: [2, 4], LAND_SPEED: [40, 50]}
    metrics: {top: max(alt)}
    steps: [{takeoff: height}]
    expect: [{id: low, metric: top < 3}]
"""


def test_a_matrix_gives_one_table_and_a_case_for_each_cell(cli, ask):
    code, out, _ = cli("run", write(MATRIX), "--firmware", "trainer", "--junit", "j.xml")
    table = [line.split()[:3] for line in out.partition("seed 0:\n")[2].splitlines()[:5]]
    assert (code, table[0], table[2], table[3]) == (
        1, ["height", "LAND_SPEED", "verdict"], ["2", "50", "pass"], ["4", "40", "fail"]
    )  # fmt: skip
    names = [each.get("name") for each in ET.parse("j.xml").iter("testcase")]
    assert (len(set(names)), names[1]) == (4, "case[height=2,LAND_SPEED=50]")
    again = flightdeck.replay("latest")
    assert (again.identical, again.again.scenario) == (True, again.original.scenario)
    _, pinned = ask("run", "case.yaml", "--firmware", "trainer", "--set", "height=1")
    assert [each["cell"] for each in pinned] == [{"LAND_SPEED": "40"}, {"LAND_SPEED": "50"}]
    with pytest.raises(InputError, match="matrix of 4 cells"):
        flightdeck.run("case.yaml", firmware="trainer")
