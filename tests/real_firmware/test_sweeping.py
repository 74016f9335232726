"""Branches that are forked in flight."""

import pytest
from helpers import write

import flightdeck
from flightdeck.engine.faults.injection import StopMotor

pytestmark = pytest.mark.firmware
FENCED = """
params: {ardupilot: {SIM_WIND_SPD: 6}}
steps:
  - mission:
      - takeoff: 12
      - waypoint: {north: 25}
      - land
      - fence: [[-8, -8], [33, -8], [33, 8], [-8, 8]]
expect: [{always: true.fence_distance > 0}]
"""


@pytest.mark.parametrize("firmware", ["copter", "px4"])
def test_a_forked_branch_is_the_flight_of_its_scenario(real, ask, firmware, monkeypatch):
    monkeypatch.setattr("flightdeck.engine.studies.sweep.moments.AROUND", ())
    faults = ("--fault", "gps_loss", "--fault", "take_over")
    found = ask("sweep", write(FENCED), "--firmware", real(firmware), *faults, "--every", 9)[1]
    some = found["branches"][::5]
    alone = flightdeck.run_suite([each["scenario"] for each in some], firmware=real(firmware))
    assert [(each.digest, each.verdict) for each in alone] == [
        (each["digest"], each["verdict"]) for each in some
    ]
    assert len({each.digest for each in alone}) == len(some) > 1
    if firmware == "copter":
        assert "outside the fence" in found["findings"][0]["summary"]


@pytest.mark.parametrize(("output", "is_a_motor"), [(3, True), (1, False)])
def test_a_pusher_that_dies_in_a_hover_is_proven_dead_once_it_is_wanted(real, output, is_a_motor):
    path = write(f"""
        requires: {{vehicle: quadplane}}
        steps:
          - takeoff: 20
          - {{fault: motor_failure, motor: {output}, background: true}}
          - mode: FBWB
          - hold: 6s
          - land
    """)
    (fault,) = flightdeck.run(path, firmware=real("plane")).faults
    assert fault.activated == is_a_motor


def test_a_sound_pusher_is_never_taken_for_a_dead_one(real, monkeypatch):
    monkeypatch.setattr(StopMotor, "_wanted", lambda change, injection: {"SIM_ENGINE_MUL": 1})
    path = write("""
        requires: {vehicle: quadplane}
        steps: [{takeoff: 20}, {fault: motor_failure, motor: 3, background: true}, {transition: plane}, land]
    """)
    assert flightdeck.run(path, firmware=real("plane")).code == "fault_not_activated"
