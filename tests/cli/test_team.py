"""`init`, completion, the pytest plugin and the live vehicle."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from helpers import write

import flightdeck
from flightdeck.engine.evidence.index import read_index

TESTS = """
import pytest

@pytest.mark.vehicle(params={"LAND_SPEED": 40})
def test_climbs(vehicle):
    vehicle.do("takeoff: 5")
    assert (round(vehicle.value("true.alt")), vehicle.param("LAND_SPEED")) == (5, 40)

def test_criterion(vehicle):
    vehicle.do("{hold: 1s, expect: [{id: impossible, always: armed}]}")

@pytest.mark.vehicle(parameters={})
def test_misspelt(vehicle):
    pass
"""


@pytest.mark.usefixtures("on_the_trainer")
def test_init_gives_a_folder_whose_workflow_commands_work_and_overwrites_nothing(cli, monkeypatch):
    write("mine\n", "team/.gitignore")
    assert cli("init", "team")[0] == 0
    monkeypatch.chdir("team")
    assert Path(".gitignore").read_text() == "mine\n"
    scenario = Path("scenarios/first_flight.yaml")
    schema = scenario.parent / scenario.read_text().partition("$schema=")[2].partition("\n")[0]
    jsonschema.validate(yaml.safe_load(scenario.read_text()), json.loads(schema.read_text()))
    steps = yaml.safe_load(Path(".github/workflows/flights.yml").read_text())["jobs"]["gate"][
        "steps"
    ]
    (gate,) = [each["run"] for each in steps if each.get("run", "").startswith("flightdeck gate")]
    assert cli("gate", "--update", "--seeds", 1)[0] == 0
    assert cli(*shlex.split(gate)[1:])[0] == 0


@pytest.mark.parametrize(
    ("typed", "offered"), [("inv", "investigate"), ("run hov", "hover"), ("fix --pi", "--pick")]
)
def test_bash_completes(cli, typed, offered):
    script = write(cli("completion", "bash")[1], "complete.sh")
    ask = f"COMP_WORDS=(flightdeck {typed}); COMP_CWORD={len(typed.split())}; _shtab_flightdeck; echo ${{COMPREPLY[@]}}"
    assert subprocess.check_output(["bash", "-c", f". ./{script}; {ask}"], text=True).split() == [
        offered
    ]


@pytest.mark.usefixtures("on_the_trainer")
def test_pytest_collects_scenarios_on_request_and_gives_a_vehicle():
    def outcomes(*words):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-rA", *words],
            capture_output=True,
            text=True,
            check=False,
        )
        return sorted(
            line.split(" - ")[0]
            for line in done.stdout.split("\n")
            if line.startswith(("PASSED", "FAILED", "ERROR"))
        )

    write("steps: [{takeoff: 3}]", "flights/up.yaml")
    write("steps: [{takeoff: 3}]\nexpect: [{never: alt > 1}]", "flights/low.yaml")
    write("role: land\nsteps: [{mode: LAND}]", "flights/procedures/down.yaml")
    write(TESTS, "flights/test_mine.py")
    assert outcomes("-k", "not test_mine") == []
    assert outcomes("--scenarios") == [
        "ERROR flights/test_mine.py::test_criterion",
        "ERROR flights/test_mine.py::test_misspelt",
        "FAILED flights/low.yaml::low",
        "PASSED flights/test_mine.py::test_climbs",
        "PASSED flights/test_mine.py::test_criterion",
        "PASSED flights/up.yaml::up",
    ]
    assert flightdeck.load_run("test_climbs").scenario == "test_climbs"


@pytest.mark.usefixtures("on_the_trainer")
def test_a_live_vehicle_waits_between_steps_and_its_run_replays():
    with flightdeck.launch() as vehicle:
        vehicle.do("takeoff: 4")
        clock = vehicle.value("clock")
        with pytest.raises(flightdeck.InputError, match="Did you mean 'goto'"):
            vehicle.do("gota: {north: 5}")
        assert (vehicle.value("clock"), vehicle.mode, vehicle.armed) == (clock, "GUIDED", True)
        vehicle.do({"goto": {"north": 5}}, "land")
    assert vehicle.close().passed
    assert flightdeck.replay(vehicle.close()).identical


@pytest.mark.usefixtures("on_the_trainer")
def test_a_run_is_listed_as_flying_until_it_ends(cli):
    with flightdeck.launch(name="a/b [1]"):
        assert json.loads(cli("runs", "--json")[1])[0]["verdict"] == "flying"
        assert [each.verdict for each in read_index(Path("runs"))] == ["flying"]
        assert "is still flying" in cli("show", "latest")[2]
    (entry,) = read_index(Path("runs"))
    assert entry.scenario == "a-b--1-"
    assert entry.verdict == flightdeck.load_run().verdict


@pytest.mark.usefixtures("on_the_trainer")
def test_a_step_that_fails_ends_the_live_flight():
    with flightdeck.launch() as vehicle, pytest.raises(flightdeck.FlightEnded) as ended:
        vehicle.do("{wait: armed, timeout: 1s}")
    assert ended.value.result.code == "step_timeout"


def test_the_plugin_works_on_several_workers():
    write("def test_it(vehicle):\n    vehicle.do('takeoff: 2')\n", "test_it.py")
    words = [sys.executable, "-m", "pytest", "-n", "1", "--flightdeck-firmware", "trainer"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "not covered" in done.stdout


def test_a_live_vehicle_flies_every_lap_of_a_repeat_and_numbers_its_steps_as_a_file_would():
    laps = {"repeat": 2, "steps": [{"goto": {"north": 5}}, {"goto": {"north": 0}}]}
    with flightdeck.launch(firmware="trainer") as vehicle:
        vehicle.do(
            "takeoff: 3", {"hold": 1, "id": "hold-3"}, laps, {"goto": {"east": 3}}, "hold: 1"
        )
        with pytest.raises(flightdeck.InputError, match="duplicate step id 'hold-3'"):
            vehicle.do("hold: 1")
    result = vehicle.close()
    gotos = [step.id for step in result.steps if step.kind == "goto"]
    assert gotos == ["goto-1", "goto-2", "goto-3", "goto-4", "goto-5"]
    assert flightdeck.replay(result).identical


def test_a_live_vehicle_names_and_judges_the_criteria_under_its_steps_as_a_file_would():
    low = {"hold": 0.2, "expect": [{"always": "alt < 1"}]}
    high = {"hold": 0.2, "expect": [{"id": "high", "always": "alt > 1"}]}
    with flightdeck.launch(firmware="trainer") as vehicle:
        vehicle.do(low, low, high)
        with pytest.raises(flightdeck.InputError, match="duplicate criterion id"):
            vehicle.do(high)
    assert [(found.id, found.outcome) for found in vehicle.close().criteria] == [
        ("hold-1.always-1", "passed"),
        ("hold-2.always-1", "passed"),
        ("high", "failed"),
    ]
