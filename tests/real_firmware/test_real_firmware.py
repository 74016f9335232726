"""Flights on what is registered as `copter`, `plane`, `rover`, `sub` and `px4`."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import fly, outcome

import flightdeck
from flightdeck.engine.execution.suite import KNOWN_FAILURES, load_scenarios
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.firmware import registry
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.simulators.lockstep import Lockstep
from flightdeck.engine.vehicles.families import FAMILIES
from flightdeck.engine.vehicles.kinds import kinds_of

pytestmark = pytest.mark.firmware
SCENARIOS = load_scenarios(["all", KNOWN_FAILURES])


@pytest.mark.parametrize(
    ("name", "scenario"),
    [
        pytest.param(name, each, id=f"{name}-{each.id}")
        for name in ("copter", "plane", "rover", "sub", "px4")
        for each in SCENARIOS
        if not each.requires.unmet(
            FAMILIES[name].autopilot.name, [kind.name for kind in kinds_of(FAMILIES[name])]
        )
    ],
)
def test_a_bundled_scenario_gives_its_verdict(real, name, scenario):
    if scenario.id == "follow_rover":
        registry.add(Path(real("rover")), "rover")
    result = flightdeck.run(scenario.path, firmware=real(name))
    if result.code == "requirements_unmet" or (name == "px4" and result.verdict == "skipped"):
        pytest.skip(result.reason)
    failure = "crashed" if scenario.id == "tailsitter_tumble" else "criterion_failed"
    expected = failure if scenario.path.parent.name == KNOWN_FAILURES else None
    assert (result.code, result.deterministic) == (expected, True), result.reason


@pytest.mark.parametrize(
    ("name", "scenario"),
    [
        ("copter", "gps_loss"),
        ("copter", "follow_link_loss"),
        ("plane", "quadplane_transition"),
        ("px4", "gps_loss"),
    ],
)
def test_flights_at_once_give_one_digest_and_another_seed_another(real, name, scenario):
    digests = {
        each.digest for each in flightdeck.run_suite([scenario] * 4, firmware=real(name), jobs=4)
    }
    assert digests == {flightdeck.run(scenario, firmware=real(name), speed=15).digest}
    assert flightdeck.run(scenario, firmware=real(name), seed=1).digest not in digests


@pytest.mark.parametrize("kind", FAULTS)
def test_a_faults_proof_fails_on_a_flight_without_it(real, kind):
    on_px4 = ("rangefinder_failure", "gps_stuck", "program_topic_loss")
    name = "px4" if kind in on_px4 else "plane" if kind == "airspeed_failure" else "copter"
    topic = ", topic: /fmu/in/trajectory_setpoint" if kind == "program_topic_loss" else ""
    moving = "mode: RTL" if name == "plane" else "velocity: {north: -3, east: -4}"
    fitted = {
        "rangefinder_glitch": {"RNGFND1_TYPE": 100, "RNGFND1_MAX": 40},
        "optical_flow_failure": {"FLOW_TYPE": 10, "SIM_FLOW_ENABLE": 1},
    }
    result = fly(
        f"requires: {{vehicle: {'plane' if name == 'plane' else 'copter'}}}\n"
        f"params: {json.dumps(fitted.get(kind, {}))}\n"
        f"steps: [{{takeoff: 30}}, {{{moving}}}, {{fault: {kind}, for: 5, mechanism: none{topic}}}]",
        real(name),
    )
    if result.code == "no_mechanism":
        pytest.skip(result.reason)
    assert outcome(result) == ("invalid", "environment", "fault_not_activated")


@pytest.mark.parametrize("mechanism", [None, "none"])
@pytest.mark.parametrize("kind", ["wind", "gps_stuck", "compass_failure", "baro_failure"])
def test_a_fault_of_newer_px4_is_proven_and_its_control_flight_is_not(real, kind, mechanism):
    fault = {"fault": kind, "for": 4} | ({"mechanism": mechanism} if mechanism else {})
    result = fly(f"steps: [{{takeoff: 20}}, {json.dumps(fault)}]", real("px4"))
    if result.code == "no_mechanism":
        pytest.skip(result.reason)
    assert result.faults[0].activated == (mechanism is None)


def test_the_wind_proof_fails_on_a_plane_that_turns_in_calm_air(real):
    assert (
        fly(
            "requires: {vehicle: plane}\n"
            "steps: [{takeoff: 50}, {fault: wind, for: 5, mechanism: none}]",
            real("plane"),
        ).code
        == "fault_not_activated"
    )


def test_px4s_failure_command_counts_only_where_the_gps_obeys_it(real):
    result = fly(
        "steps: [{takeoff: 5}, {fault: gps_loss, for: 5, mechanism: failure_command}]", real("px4")
    )
    obeys = "SYS_FAIL_RC_SRC" in Path(result.path, "params.parm").read_text()
    assert result.faults[0].activated == obeys


def test_px4_arms_with_the_limit_on_load_that_a_real_board_has(real):
    assert fly("params: {COM_CPU_MAX: 95}\nsteps: [{takeoff: 3}]", real("px4")).passed


@pytest.mark.parametrize(("model", "seconds"), [("quadx", 10), ("airplane", -1)])
def test_px4_disarms_before_a_takeoff_as_its_airframe_has_it(real, model, seconds):
    steps = f"steps: [{{wait: 'param(\"COM_DISARM_PRFLT\") == {seconds}', timeout: 1}}]"
    assert fly(steps, real("px4"), model=model).passed


def test_a_flight_on_two_firmwares_finds_each_again(real, cli, monkeypatch):
    for name in ("rover", "copter"):
        registry.add(Path(real(name)), name)
    result = flightdeck.run(
        "follow_rover", firmware=str(registry.resolve("copter")["copter"].binary)
    )
    monkeypatch.setattr(registry, "named_paths", frozenset)  # as in a later command
    assert flightdeck.replay(result).identical
    assert registry.resolve("copter")["copter"].hash in cli("report", result.path)[1]


def test_an_rc_loss_is_proven_with_the_failsafe_switched_off(real):
    result = flightdeck.run("rc_loss", firmware=real("copter"), params={"FS_THR_ENABLE": 0})
    assert (result.code, result.faults[0].activated) == ("criterion_failed", True)


@pytest.mark.parametrize("link", ["fibers", "gate"])
def test_two_px4s_fly_at_once_and_each_log_covers_its_flight(real, link, monkeypatch):
    monkeypatch.setenv("FLIGHTDECK_LINK", link)
    for result in flightdeck.run_suite(["hover"] * 2, firmware=real("px4"), jobs=2):
        log = read_log(Path(result.path, "flight.ulg"))
        assert result.passed, result.reason
        assert log.span.start < result.steps[0].start < result.sim_seconds < log.span.end


def test_a_copters_land_detector_is_read_from_among_its_other_events(real):
    assert (
        0 < flightdeck.run("hover", firmware=real("copter")).metrics["logged_ground_time"].value < 5
    )


def test_a_bare_binary_flies_on_our_frame_defaults(real):
    binary = shutil.copy(registry.resolve(real("copter"))["copter"].binary, "sitl")
    assert flightdeck.run("hover", firmware=f"./{binary}", model="hexa").passed


def test_a_firmware_that_ignores_the_gate_flies_on_tcp_and_is_labelled(real, monkeypatch):
    monkeypatch.setattr(Lockstep, "holds", lambda gate: False)
    monkeypatch.setenv("FLIGHTDECK_LINK", "gate")
    result = flightdeck.run("hover", firmware=real("copter"))
    assert (result.verdict, result.link, result.deterministic) == ("pass", "tcp", False)
    assert "does not stop its clock" in result.nondeterministic_reason


@pytest.mark.parametrize(
    ("name", "params", "notice"),
    [
        (
            "copter",
            {f"INS_ACC{n}OFFS_{axis}": 0 for n in ("", "2") for axis in "XYZ"},
            "calibrating",
        ),
        ("plane", {"RC1_TRIM": 1600}, "off its trim"),
    ],
)
def test_arming_mends_what_a_pilot_would(real, name, params, notice):
    result = fly("steps: [arm]", real(name), params=params)
    assert result.passed, result.reason
    assert notice in Path(result.path, "events.jsonl").read_text()


def test_any_other_refusal_to_arm_is_invalid_in_the_autopilots_words(real):
    result = fly("steps: [arm]", real("copter"), params={"BATT_ARM_VOLT": 20})
    assert outcome(result)[:2] == ("invalid", "vehicle_readiness")
    assert "below minimum arming voltage" in result.reason
    assert "BATT_ARM_VOLT=20" in result.reason
    assert "preconditions: {prearm: false}" in result.reason


def test_a_start_that_is_not_at_home_is_an_error(real):
    assert fly("steps: [arm]", real("px4"), params={"SIH_LOC_LAT0": 10}).code in (
        "wrong_start",
        "param_not_set",
    )


def test_a_log_that_was_never_written_is_an_evidence_error(real):
    assert outcome(fly("steps: [{hold: 1}]", real("copter"), params={"LOG_BACKEND_TYPE": 0}))[
        :2
    ] == ("error", "evidence")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("copter", "copter-fence-rally.plan"),
        ("px4", "survey.plan"),
        ("plane", "plane-jump-tags.waypoints"),
        ("plane", "quadplane-dalby.txt"),
    ],
)
def test_a_public_mission_uploads_and_reads_back(real, samples, name, file):
    model = "quadplane" if "quadplane" in file else None
    result = fly(
        f"steps: [{{mission: '{samples}/missions/{file}', run: false}}]", real(name), model=model
    )
    assert result.passed, result.reason


def test_an_item_that_the_firmware_lacks_is_refused_by_name(real, samples):
    result = fly(f"steps: [{{mission: '{samples}/missions/survey.plan'}}]", real("copter"))
    assert (result.code, "SET_CAMERA_MODE" in result.reason) == ("mission_unsupported", True)
    assert (result.verdict, "made for PX4" in result.reason) == ("skipped", True)


def test_fromlog_reproduces_a_stick_flown_track(cli, real):
    flown = flightdeck.run("pilot_sticks", firmware=real("copter"), seed=7)
    code, out, _ = cli(
        "fromlog", f"{flown.path}/flight.bin", "--check", "--firmware", real("copter"), "--json"
    )
    assert code == 0
    assert json.loads(out)["distance"]["mean"] < 1


FENCED = "steps: [{mission: [{takeoff: 5}, {waypoint: {north: 60}}, {fence: {radius: 30}}]}]"


def test_a_missions_fence_is_enforced_or_the_run_says_that_it_is_not(real):
    loose = fly(FENCED, real("copter"))
    assert loose.code == "fence_exit"
    flat = "the ground was flat, as the scenario has no `terrain`"
    unenforced = "the autopilot did not enforce the fence, as FENCE_ENABLE is 0"
    assert loose.uncovered == [unenforced, flat]
    # With no other kind of fence, the pre-arm checks fail until this one is uploaded.
    held = fly(FENCED, real("copter"), params={"FENCE_ENABLE": 1, "FENCE_TYPE": 4})
    assert (held.verdict, "fence" in held.reason.lower()) == ("fail", True)
    assert unenforced not in held.uncovered
