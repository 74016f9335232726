"""Crashes, errors and failsafes on real firmware."""

import pytest
from helpers import fly, write

pytestmark = pytest.mark.firmware
CUT = "steps: [{takeoff: 40}, {disarm: , force: true}, {hold: 90}]"
DIVE = """
requires: {vehicle: plane}
steps: [{takeoff: 40}, {mode: MANUAL}, {sticks: {pitch: -0.4, throttle: 0.5}, for: 60}]
"""
ERROR = "steps: [{command: PREFLIGHT_REBOOT_SHUTDOWN, params: [42, 24, 71, 98]}, {hold: 5}]"
FENCE = """
params: {FENCE_ENABLE: 1, FENCE_TYPE: 2, FENCE_RADIUS: 40, AVOID_ENABLE: 0}
steps: [{takeoff: 10}, {mode: LOITER}, {sticks: {pitch: 0.8}, for: 40}]
"""
CEILING = """
params: {FENCE_ENABLE: 1, FENCE_TYPE: 1, FENCE_ALT_MAX: 20, AVOID_ENABLE: 0}
steps: [{takeoff: 40}]
"""


def test_a_breach_ends_the_flight_at_once_though_another_text_follows_it(real):
    result = fly(CEILING, real("copter"))
    (failed,) = (each for each in result.checks if each.outcome == "failed")
    assert (failed.id, result.sim_seconds - failed.at < 5) == ("failsafe", True)


@pytest.mark.parametrize(
    ("name", "text", "code", "words"),
    [
        ("copter", CUT, "crashed", "hit the ground"),
        ("px4", CUT, "crashed", "hit the ground"),
        ("plane", DIVE, "crashed", "hit"),
        ("copter", ERROR, "firmware_internal_error", "0x100000"),
        ("copter", "lua: [a.lua]\nsteps: [{hold: 5}]", "script_error", "index a nil value (local 'nothing')"),
        ("copter", FENCE, "failsafe", "RTL (fence breach"),
    ],
)  # fmt: skip
def test_it_fails_and_says_why(real, name, text, code, words):
    write("return function() local nothing; nothing:call() end, 20000", "a.lua")
    result = fly(text, real(name))
    assert (result.code, words in result.reason) == (code, True), result.reason


def test_a_drift_is_accounted_for_beside_a_script_that_does_not_steer(real):
    write('return function() gcs:send_text(6, "hello") end, 20000', "a.lua")
    text = "lua: [a.lua]\nparams: {SIM_WIND_SPD: 40}\nsteps: [{takeoff: 5}, {hold: 17}]"
    account = fly(text, real("copter")).account
    causes = [entry.cause for entry in account if entry.check == "off_course"]
    assert causes == ["the parameter SIM_WIND_SPD"]


def test_a_quad_that_falls_through_px4s_ground_has_crashed(real):
    """SIH stops only what is being pushed down, so one that falls at a steady speed may sink in."""
    for moment in (20, 21, 22, 23):
        branch = f"branch: {{steps: [{{fault: motor_failure, clock: {moment}}}]}}"
        assert fly("steps: [{takeoff: 40}, {hold: 30s}]\n" + branch, real("px4")).code == "crashed"
