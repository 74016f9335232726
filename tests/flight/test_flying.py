"""The runner, on the trainer."""

import json
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import finding, fly, outcome, write
from pymavlink import mavutil

import flightdeck
from flightdeck.engine.flight.controls import MAX_DEBT, Controls


def test_the_first_scenarios_pass_and_the_rest_are_skipped():
    names = [
        "square",
        "pilot_sticks",
        "guided_velocity",
        "circle",
        "return_home",
        "mission_square",
        "mission_file",
    ]
    results = flightdeck.run_suite([*names, "plane_circuit", "px4_goto"], jobs=2)
    assert [each.verdict for each in results] == ["pass"] * len(names) + ["skipped"] * 2
    assert all(each.tier == "trainer" and "proves nothing" in each.note for each in results)


def test_a_run_leaves_its_whole_directory(hover):
    folder = Path(hover.path)
    assert {each.name for each in folder.iterdir()} == {
        "inputs", "result.json", "telemetry.tlog", "events.jsonl", "console.log", "flight.bin", "flight.json",
        "params.parm", "params_changed.parm", "fingerprint.json", "manifest.json", "report.md", "report.html",
        "params_account.json",
    }  # fmt: skip
    assert flightdeck.load_run(hover.path) == hover
    assert [each.name for each in hover.preconditions if each.held] == [
        "position",
        "prearm",
        "home",
        "sensors",
        "disarmed",
        "on_ground",
    ]
    tlog = mavutil.mavlink_connection(str(folder / "telemetry.tlog"))
    assert {each.get_srcSystem() for each in iter(tlog.recv_msg, None)} == {1, 255}
    assert hover.metrics["max_altitude"].value == pytest.approx(10, abs=0.2)
    assert hover.metrics["touchdown_speed"].value == pytest.approx(0.5, abs=0.05)


def test_the_digest_follows_the_seed_and_not_the_speed_or_the_criteria(hover):
    assert flightdeck.run("hover", speed=40).digest == hover.digest
    assert flightdeck.run("hover", seed=1).digest != hover.digest
    assert (
        fly("steps: [{takeoff: 10}, {hold: 10}, land]\nexpect: [{never: yaw < 0}]").digest
        == hover.digest
    )


def test_a_height_never_reached_fails_its_step():
    result = fly("params: {WPNAV_SPEED_UP: 1}\nsteps: [{takeoff: 10}, land]")
    assert outcome(result) == ("fail", "procedure", "step_timeout")
    assert [each.status for each in result.steps if "/" not in each.id] == ["failed", "not_reached"]


def test_a_climb_that_sinks_back_fails_its_always():
    result = fly("""
        steps:
          - takeoff: 10
            expect: [{id: high, eventually: alt > 9}]
          - {hold: 1, expect: [{id: stays, always: alt > 9, for: 20s}]}
          - mode: land
    """)
    assert outcome(result) == ("fail", "acceptance", "criterion_failed")
    stays = finding(result, "stays")
    assert finding(result, "high").outcome == "passed"
    assert result.sim_seconds == pytest.approx(stays.start + 20, abs=0.11), (
        "it flew until the window closed"
    )


def test_a_signal_that_never_arrives_is_invalid():
    assert outcome(fly("steps: [{hold: 1}]\nexpect: [{never: WIND.speed > 5}]")) == (
        "invalid",
        "evidence",
        "no_data",
    )


def test_a_parameter_that_the_firmware_lacks_stops_the_run_before_arming():
    for text in (
        "params: {RTL_ALTT: 5}\nsteps: [{takeoff: 5}]",
        "steps: [{takeoff: 5}, {set_param: {RTL_ALTT: 5}}]",
    ):
        result = fly(text)
        assert outcome(result) == ("error", "environment", "param_missing")
        assert "did you mean RTL_ALT?" in result.reason
        assert result.steps[0].status == "not_reached"


def test_a_capability_that_the_vehicle_lacks_is_a_skip():
    assert outcome(fly("requires: {capabilities: optical_flow}\nsteps: [land]")) == (
        "skipped",
        "environment",
        "requirements_unmet",
    )


def test_no_position_is_invalid_and_names_its_stage():
    result = fly("params: {SIM_GPS1_ENABLE: 0}\nsteps: [arm]")
    assert outcome(result) == ("invalid", "vehicle_readiness", "position_unproven")
    assert result.reason.startswith("stage position")


@pytest.mark.parametrize(
    ("gps", "text", "code"),
    [
        (0, "need position", None),
        (0, "Throttle", "wrong_refusal"),
        (1, "Need Position", "not_refused"),
    ],
)
def test_a_denial_passes_only_for_the_refusal_that_it_names(gps, text, code):
    head = f"preconditions: {{position: false}}\nparams: {{SIM_GPS1_ENABLE: {gps}}}\n"
    assert fly(head + f"steps: [{{hold: 5}}, {{arm: {{}}, refused: {text}}}]").code == code


@pytest.mark.parametrize("last_step", ["{hold: 1}", "{wait: armed, timeout: 1}"])
def test_a_procedures_parameters_are_restored_however_it_ends(monkeypatch, last_step):
    write(
        f"inputs: {{to: 1}}\nparams: {{RTL_ALT: to}}\nsteps: [{{get_param: RTL_ALT}}, {last_step}]",
        "mine/raise.yaml",
    )
    monkeypatch.setenv("FLIGHTDECK_PROCEDURES_DIR", "mine")
    result = fly("steps: [{do: raise, with: {to: 3000}}]")
    tlog = mavutil.mavlink_connection(f"{result.path}/telemetry.tlog")
    values = [
        each.param_value
        for each in iter(lambda: tlog.recv_match(type="PARAM_VALUE"), None)
        if each.param_id == "RTL_ALT"
    ]
    assert (result.steps[1].values, values[0], values[-1]) == ({"RTL_ALT": 3000}, 1500, 1500)


def test_when_at_and_abandon_after_shape_the_steps():
    result = fly("""
        steps:
          - {id: never, land: {}, when: armed, expect: [{always: alt > 99}]}
          - {id: cut, takeoff: 50, abandon_after: 3s}
          - {id: late, hold: 0, at: 6s}
    """)
    steps = {each.id: each for each in result.steps}
    assert (result.verdict, steps["never"].status, steps["cut"].status) == (
        "pass",
        "skipped",
        "abandoned",
    )
    assert steps["late"].start - steps["cut/arm-1"].end == pytest.approx(6)


def test_a_mission_jumps_and_its_file_is_stored_for_the_replay():
    rows = [
        "0 1 0 16 0 0 0 0 10 20 5 1",
        "1 0 3 22 0 0 0 0 0 0 5 1",
        "2 0 3 16 0 0 0 0 10.0001 20 5 1",
        "3 0 3 16 0 0 0 0 10 20 5 1",
        "4 0 2 177 2 1 0 0 0 0 0 1",
        "5 0 3 21 0 0 0 0 10 20 0 1",
    ]
    path = write("\n".join(["QGC WPL 110", *rows]), "plans/laps.txt")
    result = fly("steps: [{mission: plans/laps.txt}]")
    tlog = mavutil.mavlink_connection(f"{result.path}/telemetry.tlog")
    assert [
        each.seq for each in iter(lambda: tlog.recv_match(type="MISSION_ITEM_REACHED"), None)
    ] == [1, 2, 3, 2, 3, 4, 5]
    path.unlink()
    assert flightdeck.replay(result).identical


def test_a_replay_names_the_first_divergence(run_copy):
    launch = run_copy / "inputs/launch.json"
    launch.write_text(json.dumps(json.loads(launch.read_text()) | {"params": {"LAND_SPEED": 60}}))
    replayed = flightdeck.replay(run_copy)
    assert (replayed.outcome, replayed.exit_code) == ("different", 1)
    assert "first differ at 3" in replayed.detail
    assert "launch.json" in replayed.detail


def test_a_run_is_judged_again_by_other_criteria_but_not_other_steps(hover):
    hold = "{id: renamed, hold: 10, expect: [{metric: hold_drift < 1}]}"
    steps = f"inputs: {{height: 10}}\nsteps: [{{takeoff: height}}, {hold}, land]\n"
    assert flightdeck.judge(hover) == hover
    again = flightdeck.judge(hover, write(steps + "expect: [{never: alt > 9}]"))
    assert [each.outcome for each in again.criteria] == ["passed", "failed"]
    with pytest.raises(flightdeck.InputError, match="without flying again"):
        flightdeck.judge(hover, write(steps.replace("height: 10", "height: 11")))


def test_a_metric_under_a_step_is_measured_over_that_step():
    steps = (
        "{takeoff: 5}, {id: low, hold: 2, expect: [{metric: max_altitude > 15}]}, {goto: {alt: 20}}"
    )
    result = fly(f"steps: [{steps}]")
    assert (result.verdict, round(result.metrics["low.max_altitude"].value)) == ("fail", 5)


def test_a_velocity_that_is_not_flown_fails():
    assert fly("steps: [{velocity: {up: 0.25}, for: 2, timeout: 5}]").code == "step_interrupted"
    too_fast = "steps: [{takeoff: 3}, {velocity: {north: 60}, for: 2, timeout: 5}]"
    assert fly(too_fast).code == "step_timeout"


def test_a_mode_that_the_vehicle_lacks_passes_nothing():
    assert fly("steps: [{hold: 1}]\nexpect: [{never: mode == 'QLAND'}]").code == "no_data"


def test_the_api_takes_numpys_numbers_and_refuses_what_is_none():
    assert fly("steps: [{hold: 1}]", seed=np.int64(2), params={"LAND_SPEED": np.int64(60)}).passed
    for wrong in ({"seed": 1.5}, {"params": {"LAND_SPEED": "abc"}}):
        with pytest.raises(flightdeck.InputError):
            flightdeck.run("hover", **wrong)


def test_pacing_ends_when_a_long_stretch_is_owed_after_a_late_start():
    controls, naps = Controls(20), []

    def idle(seconds):
        naps.append(seconds)
        assert len(naps) < 100, "it never caught up"
        time.sleep(seconds)

    time.sleep(MAX_DEBT)
    controls.pace(20 * (MAX_DEBT + 0.06), idle)
    assert sum(naps) < MAX_DEBT
