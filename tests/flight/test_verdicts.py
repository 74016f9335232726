"""Nothing passes by crashing or by being empty, and a failure says why."""

import json
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree as ET

import psutil
import pytest
from helpers import FLIGHTDECK, Made, finding, fly, outcome, wait_for, write
from practice import Practice

import flightdeck
from flightdeck.engine.execution.suite import load_scenarios
from flightdeck.engine.files import sha256_of
from flightdeck.engine.flight import finishing, runner
from flightdeck.engine.flight.run_plan import make_plan
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.firmware import firmware_entries
from flightdeck.engine.judge.account.scripts import Power, powers_of
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.logs.recording import StatusText
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.settings import load_settings

pytestmark = pytest.mark.usefixtures("on_the_trainer")
DROP = "steps: [{takeoff: 20}, {disarm: , force: true}, {hold: 60}]\n"
FLAT = """
params: {BATT_LOW_VOLT: 13, BATT_FS_LOW_ACT: 1}
steps: [{takeoff: 5}, {goto: {north: 3000, east: 0}}, land]
"""


def test_a_crash_fails_at_once_and_every_output_tells_one_story(cli):
    code, out, _ = cli("run", write(DROP), "--junit", "j.xml")
    result = flightdeck.load_run()
    assert (code, result.code, "hit the ground at" in result.reason) == (1, "crashed", True)
    assert result.steps[-1].end < result.checks[0].at + 3
    assert [each.kind for each in result.story[:2]] == ["step", "failure"]
    report = (Path(result.path) / "report.html").read_text()
    for text in (out, cli("show")[1], Path("j.xml").read_text(), report):
        assert "the scenario ran disarm" in text
    assert report.index("the scenario ran disarm") < report.index("<svg") < report.index("<h2")


def test_allow_waives_one_check_by_name(cli):
    result = fly(DROP + "allow: [crash]")
    assert (result.verdict, result.checks[0].outcome) == ("pass", "allowed")
    assert fly(DROP + "allow: [failsafe]").code == "crashed"
    code, _, err = cli("check", write(DROP + "allow: [crsh]"))
    assert (code, "case.yaml:2:" in err, "crash" in err) == (2, True, True)


def test_a_pass_names_its_waivers_even_if_it_needed_none(cli):
    waiving = "steps: [{hold: 1}]\nallow: [crash]\npreconditions: {prearm: false}"
    code, out, _ = cli("run", write(waiving))
    assert (code, "waived by the scenario: prearm, crash" in out) == (0, True)
    assert "The check crash was waived" in cli("report")[1]


def test_the_end_of_a_landing_is_not_given_as_the_cause_of_a_failure():
    steps = "steps: [{takeoff: 2}, {mode: LAND}, {wait: not armed}]\n"
    result = fly(steps + "expect: [{metric: last(true.east) > 15}]")
    assert (result.code, "Before that" in result.reason) == ("criterion_failed", False)


def test_a_failsafe_that_nobody_provoked_ends_its_step_and_is_named():
    result = fly(FLAT)
    assert (result.code, "battery" in result.reason.lower()) == ("failsafe", True), result.reason
    assert "BATT_LOW_VOLT=13" in result.story[0].text


@pytest.mark.parametrize(
    ("text", "severity", "failing"),
    [
        ("Internal Errors 0x100000", 2, ["internal_error"]),
        ("Lua: ./scripts/a.lua:1: attempt to index a nil value", 2, ["script_error"]),
        ("Lua: State memory usage: 2796", 7, []),
        ("Lua: ./scripts/a.lua:1: assertion failed!", 2, ["script_error"]),
        ("Scripting: restarted", 2, []),
    ],
)
def test_an_error_in_the_firmware_or_a_script_is_quoted(text, severity, failing):
    telemetry = Made(mode=[0, 0])
    telemetry.said = [StatusText(0.1, text, severity)]
    record = FlightRecord(1, autopilot="ardupilot")
    facts = Facts(*load_scenarios(["hover"]), {}, record, RunLogs(telemetry, None))
    assert [entry.check for entry in firmware_entries(facts) if text in entry.detail] == failing


@pytest.mark.parametrize(
    ("code", "powers"),
    [
        ('gcs:send_text(6, "hello"); arming:is_armed()', set()),
        ('print("set_target_location"); vehicle:set_mode(6)', {Power.CHANGE_THE_MODE}),
        ("SRV_Channels:set_output_pwm(28, 1900)", {Power.DRIVE_THE_MOTORS}),
        ("-- vehicle:set_target_location(far)\n--[=[\nahrs:set_home(here) ]=]", set()),
        ('print("--"); vehicle:set_target_velocity_NED(v)', {Power.STEER}),
        ("local s = [[--]] ahrs:set_home(here)", {Power.SET_HOME}),
        ("rc:run_aux_function(4, 2)", {Power.MOVE_A_SWITCH, Power.CHANGE_THE_MODE, Power.ARM}),
    ],
)
def test_a_script_explains_only_what_its_calls_can_do(code, powers):
    card = {"scripts/modules/a.lua": code.encode(), "notes.txt": b"set_target_location"}
    assert powers_of(card) == powers


@pytest.mark.parametrize(
    "criterion",
    [
        "always: alt > 1, for: 0",
        "never: alt < 1, for: 0.05",
        "always: alt > 1, tolerate: 3, for: 3",
    ],
)
def test_a_window_that_can_show_nothing_is_not_judged_and_check_warns(cli, criterion):
    result = fly(f"steps: [{{takeoff: 3}}, {{hold: 3, expect: [{{id: it, {criterion}}}]}}]")
    assert (result.verdict, finding(result, "it").outcome) == ("invalid", "not_judged")
    assert "not judged" in "".join(cli("check", "case.yaml")[1:])


def test_skipping_every_step_is_no_pass_and_a_pass_without_criteria_says_so(cli):
    result = fly("inputs: {go: 0}\nsteps: [{takeoff: 3, when: go > 0}]")
    assert outcome(result) == ("invalid", "evidence", "nothing_flown")
    assert "no criteria" in cli("run", "case.yaml", "--set", "go=1")[1].splitlines()[0]


def test_the_scenarios_own_mode_change_is_no_reaction():
    result = fly("""
        params: {BATT_FS_LOW_ACT: 0}
        steps: [{takeoff: 5}, {id: drain, fault: battery_drain}, {hold: 2}, land]
        expect: [{metric: 'metric("drain", "failsafe_reaction") < 60'}]
    """)
    assert (result.verdict, "a step changed the mode first" in result.reason) == ("invalid", True)


def test_a_bad_value_from_an_input_stops_before_flying(cli):
    path = write("inputs: {t: -5}\nsteps: [{hold: 5, expect: [{always: alt > 1, for: t}]}]")
    code, _, err = cli("run", path)
    assert (code, "case.yaml:2:" in err, Path("runs").exists()) == (2, True, False)


def test_one_scenarios_exception_costs_the_suite_no_other(cli, monkeypatch):
    def judge(scenario, *others):
        return 1 / 0 if scenario.id == "a" else real(scenario, *others)

    real = finishing.judge_flight
    monkeypatch.setattr(finishing, "judge_flight", judge)
    paths = [write("steps: [{hold: 1}]", name) for name in ("a.yaml", "x/b.yaml", "y/b.yaml")]
    assert cli("run", *paths, "-j", 1, "--junit", "j.xml")[0] == 4
    cases = {e.get("name"): e.find("error") is None for e in ET.parse("j.xml").iter("testcase")}
    assert cases == {"a": False, "x/b": True, "y/b": True}


def test_a_build_made_during_a_flight_does_not_get_its_pass():
    fork = Practice().path
    program = write((fork / "trainer.py").read_text(), fork / "build/trainer.py")
    launched = sha256_of(program)

    def rebuild(event):
        if type(event).__name__ == "StepStarted":
            program.write_text(program.read_text() + "# rebuilt\n")

    settings = load_settings(firmware=str(fork))
    result = runner.fly(make_plan(*load_scenarios(["hop.yaml"]), settings), rebuild)
    assert sha256_of(program) != launched
    assert (result.verdict, launched in (Path(result.path) / "fingerprint.json").read_text()) == (
        "pass",
        True,
    )


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_suspended_worker_hangs_nothing(monkeypatch, interrupted):
    monkeypatch.setenv("FLIGHTDECK_WATCHDOG", "60" if interrupted else "2")
    paths = [write("steps: [{hold: 900}]", name) for name in ("a.yaml", "b.yaml")]
    process = psutil.Popen(
        [*FLIGHTDECK, "run", *paths, "-j", "2", "--json"], stdout=subprocess.PIPE
    )
    try:
        wait_for(lambda: len(list(Path("runs").glob("*/telemetry.tlog"))) == 2)
        wait_for(lambda: [each for each in process.children() if each.children()])[0].suspend()
        if interrupted:
            process.send_signal(signal.SIGINT)
        out = process.communicate(timeout=40)[0]
    finally:
        if process.poll() is None:
            process.kill()
    assert interrupted or "worker_lost" in [each["code"] for each in json.loads(out)]
    assert process.returncode != 0


def test_abandon_after_outlasts_the_default_timeout_and_takes_its_fault_along():
    result = fly("""
        steps:
          - {fault: gps_loss, for: 500, abandon_after: 5}
          - {wait: alt > 5, abandon_after: 150, expect: [{id: back, eventually: gps_fix >= 3}]}
    """)
    assert [each.status for each in result.steps] == ["abandoned", "abandoned"]
    assert result.faults[0].removed_at < result.steps[0].end + 1


def test_every_model_that_is_named_flies(cli):
    write("steps: [{hold: 1}]")
    assert cli("run", "case.yaml", "--model", "no_such", "--model", "quad")[0] == 2
    assert "--seed is given twice" in cli("run", "case.yaml", "--seed", 1, "--seed", 2)[2]


@pytest.mark.parametrize(
    ("oldest", "banner", "is_too_old"),
    [("4.7", "ArduCopter V4.6.2 (1ebd4d99)", True), ("4.7", "ArduCopter V4.7.0-dev", False),
     ("4.9", "ArduCopter V4.10.0", False), ("4.10", "ArduCopter V4.9.1", True)],
)  # fmt: skip
def test_a_firmware_that_is_older_than_the_scenario_requires_skips_it(oldest, banner, is_too_old):
    binary = write(f"#!/bin/false\n{banner}", "arducopter")
    binary.chmod(0o755)
    text = f"requires: {{since: {{ardupilot: {oldest}}}, why: it has no such mode}}\nsteps: [arm]"
    result = fly(text, firmware="./arducopter")
    assert (result.verdict == "skipped") == is_too_old
    assert ("it has no such mode" in result.reason) == is_too_old
