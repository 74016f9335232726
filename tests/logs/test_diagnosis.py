"""Why a logged flight ended as it did, and the scenario that is made of it."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from logs.written_logs import HOVER, T, between, falling_from, lost_motor, written

import flightdeck
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.judge.diagnosis.cause import TROUBLES
from flightdeck.engine.judge.diagnosis.diagnose import diagnose
from flightdeck.engine.logs.dataflash import TextDataflash
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.reproduction.likeness import likeness
from flightdeck.engine.viewing.review import Review

CASES = Path(__file__).parents[1] / "cases" / "logs"
LATE = between(30)
FAST = {"vehicle": "Plane", "north": 20 * T, "ARSP_Airspeed": 20 + np.sin(T), "CTUN_ThO": 45}


def told(path):
    found = diagnose(read_log(path))
    return found.ending.outcome, [cause.code for cause in found.causes]


@pytest.mark.parametrize(
    ("code", "changes"),
    [
        ("gps_loss", {"GPS_Status": np.where(between(30, 40), 1, 3)}),
        ("gps_degradation", {"GPS_NSats": np.where(LATE, 5, 14)}),
        ("gps_glitch", {"GPS_Lat": 47 + LATE * 3e-4}),
        ("compass_failure", {"MAG_Health": 1 - LATE}),
        ("compass_interference", {"MAG_MagZ": 420 + 300 * LATE}),
        ("baro_failure", {"BARO_H": 1 - LATE}),
        ("baro_glitch", {"BARO_Alt": HOVER + 12 * LATE + np.sin(T) / 9}),
        ("vibration", {"VIBE_VibeX": 70 * LATE}),
        ("battery_drain", {"BAT_Volt": np.where(LATE, 13, 16.4)}),
        ("low_thrust", {"CTUN_ThO": np.where(LATE, 0.97, 0.35)}),
        ("oscillation", {"ATT_Roll": 9 * LATE * np.sin(T * 9)}),
        ("motor_failure", {"RCOU_C2": np.where(LATE, 1750, np.where(T > 1.5, 1500, 1100))}),
        ("rc_loss", {"events": [(30, "ERR", 5, 1)]}),
        ("link_loss", {"events": [(35, "ERR", 8, 1)]}),
        ("estimator", {"events": [(30, "ERR", 17, 1)]}),
        ("servo_stuck", FAST | {"ATT_Roll": 30 * between(30, 40)}),
        ("airspeed_failure", FAST | {"ARSP_Airspeed": np.where(LATE, 3, 20 + np.sin(T))}),
    ],
)
def test_each_trouble_is_named_alone_with_its_moment(code, changes):
    found = diagnose(read_log(written(**changes)))
    assert [cause.code for cause in found.causes] == [code]
    assert found.causes[0].at == pytest.approx(30, abs=1.5)
    assert "nan" not in found.summary


@pytest.mark.parametrize(
    "changes", [{}, FAST, {"ATT_Roll": 40 * np.sin(T * 4), "ATT_DesRoll": 40 * np.sin(T * 4 + 0.3)}]
)
def test_a_healthy_flight_has_no_cause(changes):
    assert told(written(**changes)) == ("normal", [])


def test_a_lost_motor_is_named_and_what_the_tumble_does_is_no_cause(cli):
    found = json.loads(cli("report", lost_motor(events=[(31.5, "ERR", 16, 2)]), "--json")[1])
    assert (found["outcome"], [cause["code"] for cause in found["causes"]]) == (
        "crash",
        ["motor_failure"],
    )
    assert found["causes"][0]["size"]["motor"] == 3
    assert found["ending"]["at"] == pytest.approx(32, abs=0.3)
    assert "EKF check" in found["errors"][0]["text"]


def test_a_radio_that_failed_long_before_is_not_put_first():
    assert told(lost_motor(events=[(12, "ERR", 5, 1)])) == ("crash", ["motor_failure", "rc_loss"])


def test_a_pulled_throttle_is_the_pilots():
    pulled = {"CTUN_ThO": 0.35 * between(2, 30), "RCIN_C3": np.where(LATE, 1000, 1500)}
    assert told(written(falling_from(30), [(25, "MODE", 0, 0, 1)], **pulled)) == (
        "crash",
        ["pilot"],
    )


def test_a_landing_that_was_declared_in_the_air_is_the_cause_of_the_fall():
    assert told(written(falling_from(30), [(29.9, "EV", 18)])) == ("crash", ["false_landing"])


def test_a_stall_is_told_by_the_nose_above_the_path():
    height = np.interp(T, [2, 10, 30, 35], [0, 40, 40, 0])
    slow = FAST | {"ARSP_Airspeed": np.interp(T, [22, 30], [20, 9]) + np.sin(T) / 2}
    assert told(written(height, ATT_Pitch=15 * LATE, **slow))[1][0] == "stall"


def test_a_climb_that_nobody_asked_for_is_a_flyaway():
    assert told(written(HOVER + np.clip(T - 20, 0, None) * 3))[0] == "flyaway"


def test_a_drift_out_of_a_held_place_is_a_flyaway():
    assert told(written(north=np.clip(T - 20, 0, 30) * 6))[0] == "flyaway"


def test_a_log_that_breaks_off_in_flight_points_to_the_power():
    assert told(written(until=40)) == ("ended_in_air", ["brownout"])


def test_a_log_that_cannot_tell_says_which_logging_would(cli):
    lines = (CASES / "drop.log").read_text().splitlines()
    bare = write(
        "\n".join(line for line in lines if not line.startswith(("ERR", "ATT"))), "bare.log"
    )
    out = cli("report", bare)[1]
    assert "The log does not tell why." in out
    assert "Switch on RC Output in LOG_BITMASK" in out


def test_a_fault_of_the_catalogue_takes_the_size_that_a_diagnosis_gives():
    assert {"motor_failure", "gps_glitch", "rc_loss"} <= TROUBLES.keys() & set(FAULTS)
    assert all(set(trouble.leads_to.split()) <= TROUBLES.keys() for trouble in TROUBLES.values())


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.floats(0.001, 0.9))
def test_no_loss_of_records_breaks_the_diagnosis(tmp_path_factory, seed, share):
    lines = lost_motor(name=str(tmp_path_factory.mktemp("cut") / "a.log")).read_text().splitlines()
    rng = np.random.default_rng(seed)
    gone = tuple(rng.choice(["ATT", "POS", "GPS", "BARO", "RCOU", "CTUN", "EV", "MODE"], 3))
    kept = [
        line
        for line in lines
        if line.startswith("FMT") or (rng.random() > share and not line.startswith(gone))
    ]
    found = diagnose(TextDataflash("\n".join(kept).encode())).to_dict()
    assert " nan" not in json.dumps(found, allow_nan=False)


def test_a_folder_gives_one_table_with_the_worst_first(cli):
    written(name="card/a.log")
    written(name="card/b.log", until=40)
    lost_motor(name="card/c.log")
    write("nothing", "card/d.bin")
    logs = json.loads(cli("report", "card", "--json")[1])["logs"]
    assert [(Path(log["path"]).name, log["outcome"]) for log in logs] == [
        ("c.log", "crash"), ("b.log", "ended_in_air"), ("d.bin", "unreadable"), ("a.log", "normal"),
    ]  # fmt: skip
    assert "| c.log | crash | motor_failure |" in cli("report", "card")[1]


def test_the_viewer_opens_on_the_cause():
    review = Review(lost_motor())
    assert review.moment == pytest.approx(30, abs=0.7)
    assert review.view.name == "motors"
    assert "output 3" in review.headline[1]


def steps_of(cli, log):
    assert cli("fromlog", log, "--out", "again.yaml")[0] == 0
    assert cli("check", "again.yaml")[0] == 0
    return yaml.safe_load(Path("again.yaml").read_text())["steps"]


def test_the_cause_becomes_a_fault_and_the_autopilots_reaction_is_left_to_it(cli):
    events = [(20, "MODE", 2, 2, 1), (30, "ERR", 5, 1), (30, "MODE", 6, 6, 3)]
    steps = steps_of(cli, written(events=events))
    assert [step["mode"] for step in steps if "mode" in step] == ["LOITER", "ALT_HOLD"]
    assert [step["fault"] for step in steps if "fault" in step] == ["rc_loss"]


def test_the_fence_and_the_rally_points_on_board_are_kept(cli):
    events = [(0.2, "FNCE", 1, 0, 92, 47, 8, 0, 80), (0.2, "RALY", 1, 0, 47.0005, 8, 30)]
    fence, rally = steps_of(cli, written(events=events))[0]["mission"]
    assert fence["fence"] == {"radius": 80, "north": 0, "east": 0, "exclude": False}
    assert rally["rally"] == {"north": pytest.approx(55.6, abs=0.2), "east": 0, "alt": 30}


def test_a_run_that_went_elsewhere_or_ended_otherwise_reproduces_nothing():
    run = flightdeck.run("hover", firmware="trainer")
    own = diagnose(read_log(Path(run.path, "flight.bin")))
    assert likeness(own, [], run).is_reproduced
    elsewhere = likeness(diagnose(read_log(written())), [], run)
    assert any("apart on average" in line for line in elsewhere.differences)
    crashed = diagnose(read_log(lost_motor()))
    assert "outcome is crash" in likeness(crashed, crashed.causes, run).differences[0]


def test_a_check_that_does_not_reproduce_fails_and_prints_no_pass(cli):
    code, out, _ = cli("fromlog", CASES / "drop.log", "--check", "--firmware", "trainer")
    assert (code, "not tested" in out, "PASS" in out) == (1, True, False)


@pytest.mark.parametrize(
    ("name", "outcome", "causes"),
    [
        ("ulog/px4-1.15beta-failsafe.ulg", "crash", ["false_landing"]),
        ("dataflash/copter-3.3dev-flight.bin", "crash", ["pilot"]),
        ("tlog/quadplane-3.10dev-sitl.tlog", "normal", []),
        ("ulog/px4-1.15dev-sitl-events.ulg", "normal", []),
        ("dataflash/plane-4.2.3-ground.bin", "never_flew", []),
    ],
)
def test_public_logs(samples, name, outcome, causes):
    found, codes = told(samples / name)
    assert (found, codes[:1]) == (outcome, causes)


@pytest.mark.firmware
@pytest.mark.parametrize("name", ["copter", "px4"])
def test_a_crash_on_real_firmware_is_diagnosed_and_reproduced(cli, real, name):
    steps = "steps: [{takeoff: 25}, {hold: 12}, {fault: motor_failure, motor: 2}, {hold: 10}]"
    run = flightdeck.run(write(steps), firmware=real(name))
    log = next(Path(run.path).glob("flight.[bu]*"))
    code, out, _ = cli("fromlog", log, "--check", "--firmware", real(name), "--json")
    found = json.loads(out)
    assert (code, found["outcome"], found["causes"][0]["size"]["motor"]) == (0, "crash", 2)
    assert flightdeck.run(found["scenario"], firmware=real(name)).code == "crashed"


@pytest.mark.firmware
def test_the_story_of_a_failed_run_has_what_its_log_shows(real):
    weak = (
        "steps: [{takeoff: 25}, {set_param: {SIM_ENGINE_FAIL: 4, SIM_ENGINE_MUL: 0}}, {hold: 10}]"
    )
    run = flightdeck.run(write(weak), firmware=real("copter"))
    assert any("the motor on output 3" in moment.text for moment in run.story)
