"""Programs, the newer faults and the behaviours of autotest's sample, on real firmware."""

import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import finding, fly, write

import flightdeck
from flightdeck.engine.folders import bundled

pytestmark = pytest.mark.firmware
LIKE_AUTOTEST = sorted(Path(__file__).with_name("like_autotest").glob("*.yaml"))


@pytest.fixture
def programs():
    return Path(shutil.copytree(bundled("examples") / "programs", "programs"))


@pytest.mark.parametrize("name", ["copter", "px4"])
@pytest.mark.parametrize(("library", "far"), [("pymavlink", "side"), ("mavsdk", "distance")])
def test_an_example_program_passes_and_fails_when_it_leaves_the_field(
    real, programs, name, library, far
):
    firmware, scenario = real(name), programs / f"{library}_survey.yaml"
    if (
        library == "mavsdk"
        and subprocess.run(["python3", "-c", "import mavsdk.asyncio"], check=False).returncode
    ):
        pytest.skip("the python3 on PATH lacks MAVSDK 4")
    assert (result := flightdeck.run(scenario, firmware=firmware)).passed, result.reason
    astray = flightdeck.run(scenario, firmware=firmware, inputs={far: 30})
    assert (astray.code, finding(astray, "in-the-field").outcome) == ("criterion_failed", "failed")


@pytest.mark.parametrize("link", ["fibers", "gate"])
def test_a_gps_loss_in_mid_program_replays_with_the_program_deleted(
    real, programs, link, monkeypatch
):
    monkeypatch.setenv("FLIGHTDECK_LINK", link)
    result = flightdeck.run(programs / "gps_loss_in_survey.yaml", firmware=real("copter"))
    shutil.rmtree(programs)
    again = flightdeck.replay(result)
    assert (result.verdict, again.outcome, again.again.verdict) == ("pass", "identical", "pass")


@pytest.mark.parametrize("path", LIKE_AUTOTEST, ids=lambda path: path.stem)
def test_a_behaviour_of_autotests_sample(real, path):
    results = flightdeck.run_suite([path], firmware=real("copter"))
    flown = [result for result in results if result.code != "requirements_unmet"]
    if not flown:
        pytest.skip(results[0].reason)
    assert [result.reason for result in flown if not result.passed] == []


@pytest.mark.parametrize(
    "fault",
    ["imu_bias", "imu_noise", "imu_failure", "vibration", "gps_drift", "servo_stuck",
     "rangefinder_failure", "rangefinder_glitch", "optical_flow_failure"],
)  # fmt: skip
def test_a_control_flight_proves_no_fault_though_it_manoeuvres(real, fault):
    result = fly(
        f"""
        params: {{RNGFND1_TYPE: 100, RNGFND1_MAX: 40, FLOW_TYPE: 10, SIM_FLOW_ENABLE: 1}}
        steps:
          - takeoff: 10
          - mode: LOITER
          - {{fault: {fault}, mechanism: none, for: 5s, background: true}}
          - {{repeat: [1, -1, 1, -1, 1, -1], as: x, steps: [{{sticks: {{roll: x, pitch: x, yaw: x}}, for: 4s}}]}}
        """,
        real("copter"),
    )
    if result.lacked_a_fault:
        pytest.skip(result.reason)
    assert result.code == "fault_not_activated", result.faults[0].activation_evidence


def test_px4s_events_are_texts_and_its_log_and_commands_are_at_hand(real):
    result = fly(
        """
        record: {ATTITUDE: 50}
        metrics: {thrust: "mean(-log.vehicle_thrust_setpoint.xyz[2])"}
        steps:
          - mission: [{fence: {radius: 200}}, {rally: {north: 20, alt: 10}}]
          - takeoff: 5
          - {command: DO_REPOSITION, params: [-1, 1, 0, nan], north: 10}
          - {wait: "hypot(north - 10, east) < 1 and abs(alt - 5) < 1", steady: 2s}
          - {hold: 2s, expect: [{metric: 0.3 < thrust < 0.7 and count(roll) > 80}]}
          - {fault: gps_loss, background: true}
          - wait: said("Failsafe activated")
          - wait: not armed
        expect:
          - {eventually: "log.sensor_gps[0].satellites_used == 0"}
        """,
        real("px4"),
    )
    assert result.passed, result.reason


def test_a_script_that_reads_its_parameter_only_as_it_loads_gets_the_files_value(real):
    write(
        """
        assert(param:add_table(72, "MINE_", 2))
        assert(param:add_param(72, 1, "ENABLE", 0))
        if param:get("MINE_ENABLE") == 0 then return end
        assert(param:add_param(72, 2, "LIMIT", 1))
        local words = ("%s %d"):format(io.open("words.txt"):read("l"), param:get("MINE_LIMIT"))
        local function tell() gcs:send_text(6, words); return tell, 1000 end
        return tell()
        """,
        "mine.lua",
    )
    write("the limit is", "words.txt")
    dump = write("FORMAT_VERSION 120\nMINE_ENABLE 1\nMINE_LIMIT 7", "dump.parm")
    text = """lua: [mine.lua, words.txt]\nsteps: [{wait: said("the limit is 7"), timeout: 5}]"""
    result = fly(text, real("copter"), param_files=[dump])
    assert result.passed, result.reason
