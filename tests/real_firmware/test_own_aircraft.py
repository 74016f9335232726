"""The user's own aircraft, at a site with terrain."""

from pathlib import Path

import numpy as np
import pytest
from helpers import HEXA, HOP, fly, outcome, write

import flightdeck
from flightdeck.engine.firmware.aircraft.layouts import LAYOUTS

pytestmark = pytest.mark.firmware
CRUISE = """
aircraft: hexa.yaml
params: {ardupilot: {WPNAV_SPEED: 2000}, px4: {MPC_XY_VEL_MAX: 20}}
steps:
  - takeoff: 15
  - {hold: 10s, expect: [{metric: abs(mean(throttle) - 35.5) < 1.5}]}
  - {velocity: {north: 15}, for: 25, expect: [{metric: abs(last(true.tilt) - 20) < 1}]}
  - land
expect: [{metric: abs(landing_reserve - (100 - energy_used / 4.94)) < 1}]
"""
SLOPE = "aircraft: hexa.yaml\nterrain: N46E007.hgt\nhome: {lat: 46.5, lon: 7.5}\n"


def hill():
    heights = np.full((1201, 1201), 600, ">i2")
    heights[:599] = 660
    Path("N46E007.hgt").write_bytes(heights.tobytes())
    write(HEXA, "hexa.yaml")


@pytest.mark.parametrize("firmware", ["copter", "px4"])
def test_it_hovers_and_leans_as_its_file_says_and_is_fitted_back(real, ask, firmware):
    write(HEXA, "hexa.yaml")
    result = fly(CRUISE, real(firmware))
    assert result.passed, result.reason
    (log,) = Path(result.path).glob("flight.[bu]*")
    found = ask("fit", log, "--mass", 9, "--firmware", real(firmware))[1]
    assert found["values"]["hover.throttle"]["value"] == pytest.approx(0.36, rel=0.03)
    assert found["check"]["lean"]["fitted"] < found["check"]["lean"]["generic"] / 2
    Path("hexa.yaml").unlink()
    assert flightdeck.replay(result).identical


def test_the_payload_leaves_with_the_gripper(real):
    write(HEXA + "payload: 2", "hexa.yaml")
    text = """
    aircraft: hexa.yaml
    steps:
      - takeoff: 15
      - {hold: 10s, expect: [{metric: abs(mean(SYS_STATUS.current_battery) - 6400) < 150}]}
      - {command: DO_GRIPPER, params: [1, 0]}
      - hold: 5s
      - {hold: 10s, expect: [{metric: abs(mean(SYS_STATUS.current_battery) - 5230) < 150}]}
    """
    assert (result := fly(text, real("copter"))).passed, result.reason


def test_the_monitor_reads_what_is_left_and_an_empty_pack_brings_it_down(real):
    write(HEXA.replace("22000", "1500"), "hexa.yaml")
    result = fly(
        "aircraft: hexa.yaml\nsteps: [{takeoff: 10}, {hold: 30s}, land]\n"
        "metrics: {reads: last(battery_remaining)}",
        real("copter"),
    )
    assert result.metrics["landing_reserve"].value == pytest.approx(
        result.metrics["reads"].value, abs=3
    )
    assert (
        fly("aircraft: hexa.yaml\nsteps: [{takeoff: 10}, {hold: 150s}]", real("copter")).verdict
        == "fail"
    )


@pytest.mark.parametrize("firmware", ["plane", "px4"])
def test_a_vtol_hovers_at_its_throttle(real, firmware):
    write(HEXA.replace("hexa", "quadplane"), "vtol.yaml")
    hold = "{hold: 15s, expect: [{metric: abs(last(throttle) - 36) < 2.5}]}"
    text = f"aircraft: vtol.yaml\nsteps: [{{takeoff: 15}}, {hold}]"
    result = fly(text, real(firmware))
    assert result.passed, result.reason
    assert "shaped only the hover" in result.reason


@pytest.mark.parametrize("firmware", ["copter", "px4"])
def test_a_mission_at_a_fixed_height_meets_the_hill(real, firmware):
    hill()
    result = fly(
        SLOPE + "steps: [{mission: [{takeoff: 30}, {waypoint: {north: 300}}, land]}]",
        real(firmware),
    )
    assert outcome(result) == ("fail", "acceptance", "crashed")
    assert "into the terrain" in result.reason


def test_in_the_terrain_frame_it_clears_the_hill_and_lands_on_top(real):
    hill()
    item = "{command: NAV_WAYPOINT, north: 400, east: 0, alt: 30, above: terrain}"
    text = f"steps: [{{mission: [{{takeoff: 30}}, {item}, land]}}]\nexpect: [{{metric: abs(last(true.alt) - 60) < 1}}]"
    assert (result := fly(SLOPE + text, real("copter"))).passed, result.reason


@pytest.mark.parametrize("firmware", ["plane", "px4"])
def test_a_vtol_flies_on_its_wing_and_fails_once_its_pack_is_empty(real, firmware):
    legs = "{takeoff: 30}, {waypoint: {north: 400, alt: 50}}, {waypoint: {north: 400, east: 300}}"
    text = f"aircraft: vtol.yaml\nsteps: [{{mission: [{legs}, {{land: {{north: 0, east: 0}}}}]}}]"
    write(HEXA.replace("hexa", "quadplane"), "vtol.yaml")
    assert (result := fly(text, real(firmware))).passed, result.reason
    assert result.metrics["landing_reserve"].value > 50
    write(HEXA.replace("hexa", "quadplane").replace("22000", "1000"), "vtol.yaml")
    assert fly(text, real(firmware)).code == "crashed"


def test_every_frame_flies(real):
    files = [
        write(
            f"aircraft: {write(HEXA.replace('hexa', name), f'own/{name}.yaml')}\n{HOP}",
            f"{name}.yaml",
        )
        for name, layout in LAYOUTS.items()
        if layout.vehicle == "copter"
    ]
    results = flightdeck.run_suite(files, firmware=real("copter"))
    assert [result.reason for result in results if not result.passed] == []
