"""The manual's promises as rules, and the flights that show what a changed parameter does."""

import json
from pathlib import Path
from random import Random

import pytest
from attrs import evolve
from helpers import fly, write

import flightdeck
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.parameters.provocations import provocations
from flightdeck.engine.exploration.rules.rules import all_rules
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.spec.scenario.reader import read_scenario

SUITE = "steps: [{takeoff: 5}, land]"


def read(trial):
    return read_scenario(Path("trial.yaml"), vocabulary(), trial.text().encode())


def test_every_rule_draws_scenarios_that_read_and_vary():
    assert len(all_rules()) >= 30
    for rule in all_rules().values():
        trials = [rule.trial("", Random(seed)) for seed in range(2)]
        assert len({read(trial).hash for trial in trials}) == 2, rule.id


@pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
@pytest.mark.parametrize("vehicle", ["copter", "plane"])
def test_every_provocation_reads_and_those_that_suit_a_parameter_are_chosen(autopilot, vehicle):
    every = provocations(["NO_SUCH"], autopilot, vehicle)
    assert all(read(Trial(vehicle, "", steps, autopilot=autopilot)).steps for steps in every)
    assert all(
        "battery_drain" in str(steps)
        for steps in provocations(["BATT_LOW_VOLT"], autopilot, vehicle)
    )


def test_a_rule_is_broken_by_a_run_that_fails_and_not_by_one_that_is_invalid():
    trial = Trial("copter", "", [{"hold": 1}], rule="copter-mission")
    failed = fly("steps: [{takeoff: 3}, land]\nexpect: [{always: alt < 1}]")
    assert "copter-mission is broken" in TrialFlight(trial, failed).trouble.what
    assert not TrialFlight(trial, evolve(failed, verdict="invalid")).trouble
    assert TrialFlight(trial, failed).is_judged
    assert not TrialFlight(trial, evolve(failed, verdict="invalid")).is_judged
    assert not TrialFlight(evolve(trial, rule=""), failed).trouble


@pytest.fixture
def gate(cli, on_the_trainer):
    write(SUITE)
    write("RTL_ALT 3000\nLAND_SPEED 50\n", "ours.param")
    assert cli("gate", "case.yaml", "--param-file", "ours.param", "--update", "--seeds", 1)[0] == 0
    return lambda *words: cli("gate", "case.yaml", "--param-file", "ours.param", *words)


def test_the_gate_names_a_changed_parameter_that_no_flight_exercised(gate):
    write("RTL_ALT 1500\nLAND_SPEED 50\n", "ours.param")
    code, out, _ = gate()
    assert (code, "No flight shows the effect of these changed parameters: RTL_ALT." in out) == (
        0,
        True,
    )


def test_the_gate_says_which_parameter_moved_which_metric(gate):
    write("RTL_ALT 1500\n", "ours.param")
    (outcome,) = json.loads(gate("--param", "LAND_SPEED=100", "--json")[1])
    assert outcome["params_unexercised"] == ["RTL_ALT"]
    assert "touchdown_speed" in outcome["params_moved"]["LAND_SPEED"]


def test_the_gate_writes_the_flight_that_shows_a_parameter_and_fails(gate):
    write("LAND_SPEED 50\n", "ours.param")  # RTL_ALT goes back to its default
    code, out, _ = gate("--explore")
    (scenario,) = Path("runs").glob("explorations/*/RTL_ALT.yaml")
    assert (code, "No flight shows" in out) == (1, False)
    assert flightdeck.run(scenario).verdict == "fail"
    assert flightdeck.run(scenario, params={"RTL_ALT": 3000}).verdict == "pass"


def test_two_files_that_differ_in_nothing_that_flies_have_no_finding(cli):
    write("RTL_ALT 3000\n", "old.param")
    write("RTL_ALT,3000.0\n", "new.param")
    words = (
        "explore",
        "--firmware",
        "trainer",
        "--param-file",
        "new.param",
        "--against-param-file",
        "old.param",
    )
    assert cli(*words)[0] == 0
    write("RTL_ALT 6000\n", "new.param")
    code, out, _ = cli(*words, "--json")
    assert (code, [finding["parameter"] for finding in json.loads(out)["findings"]]) == (
        1,
        ["RTL_ALT"],
    )


def test_both_sides_of_a_parameter_differ_in_its_value_alone(cli):
    write("RTL_ALT 3000\n", "old.param")
    write("RTL_ALT 6000\n", "new.param")
    cli(
        "explore",
        "--firmware",
        "trainer",
        "--param-file",
        "new.param",
        "--against-param-file",
        "old.param",
    )
    (scenario,) = Path("runs").glob("explorations/*/RTL_ALT.yaml")
    assert "prearm: false" in scenario.read_text()
    assert "RTL_ALT: 6000" in scenario.read_text()


@pytest.mark.firmware
@pytest.mark.parametrize(
    ("name", "rule", "otherwise"),
    [
        ("copter", "copter-radio-lands", {"FS_THR_ENABLE": 1}),
        ("px4", "px4-radio-lands", {"NAV_RCL_ACT": 2}),
    ],
)
def test_a_rule_holds_on_real_firmware_and_fails_when_the_firmware_does_otherwise(
    real, name, rule, otherwise
):
    text = all_rules()[rule].trial("", Random(0)).text()
    assert fly(text, real(name)).verdict == "pass"
    assert fly(text, real(name), params=otherwise).verdict == "fail"
