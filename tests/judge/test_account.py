"""A flight passes only if its scenario accounts for all that happened in it."""

import json
from pathlib import Path

import pytest
from helpers import fly, write
from pymavlink.dialects.v20 import ardupilotmega as mavlink

import flightdeck
from flightdeck.engine.execution.planning import plan_suite
from flightdeck.engine.flight.runner import Flight, Observer
from flightdeck.engine.geo import Home
from flightdeck.engine.logs.tlog import EPOCH, stamped
from flightdeck.engine.settings import load_settings

HOVER = "steps: [{takeoff: 10}, {hold: 40}]\n"
ITEMS = (
    "[{takeoff: 5}, {waypoint: {north: 40}}, {waypoint: {east: 40}}, {waypoint: {north: 0}}, land]"
)
LOW_BATTERY = "params: {BATT_LOW_VOLT: 13, BATT_FS_LOW_ACT: 1}\n"
BRAKE, RTL = 17, 6


class Unrecorded(Observer):
    """Sends one message once the first step is `after` seconds old, past the run's recording."""

    def __init__(self, after, message):
        self.after, self.message = after, message

    def tick(self, flight):
        aircraft = flight.watched
        began = aircraft.record.first_start
        if self.message and began and aircraft.link.now > began + self.after:
            aircraft.simulator.transport.send(
                bytes(self.message.pack(mavlink.MAVLink(None, 254, 1)))
            )
            self.message = None


def command(number, *params):
    return mavlink.MAVLink_command_long_message(1, 1, number, 0, *[*params, *[0] * 7][:7])


def sabotaged(text, after, message):
    (plan,) = plan_suite([write(text)], load_settings(firmware="trainer"))
    return Flight(plan, observers=[Unrecorded(after, message)]).fly()


def with_other_truth(result, change):
    """Judges a run again, after `change(seconds since the first step, SIM_STATE)` has altered its truth."""
    path, parser, frames = Path(result.path, "telemetry.tlog"), mavlink.MAVLink(None, 1, 1), []
    data, position = path.read_bytes(), 0
    while position < len(data):
        size = data[position + 9] + (12 if data[position + 8] == 0xFD else 8)
        stamp, frame = data[position : position + 8], data[position + 8 : position + 8 + size]
        if frame[0] == 0xFD and frame[7:10] == bytes([mavlink.MAVLINK_MSG_ID_SIM_STATE, 0, 0]):
            truth = parser.decode(bytearray(frame))
            change(int.from_bytes(stamp) / 1e6 - EPOCH - result.steps[0].start, truth)
            frame = truth.pack(parser)
        frames += [stamp, frame]
        position += 8 + size
    path.write_bytes(b"".join(frames))
    return flightdeck.judge(result)


def failed(result):
    return [check.id for check in result.checks if check.outcome == "failed"]


def test_an_ordinary_flight_has_a_cause_for_everything(hover):
    happened = [entry.what for entry in hover.account]
    assert happened[-4:] == [
        "the aircraft left the ground",
        "the mode changed from GUIDED to LAND",
        "the aircraft met the ground",
        "the vehicle disarmed",
    ]
    assert all(entry.cause for entry in hover.account)


def test_a_change_of_mode_that_nobody_asked_for_fails_and_ends_the_flight():
    result = sabotaged(HOVER, 15, command(mavlink.MAV_CMD_DO_SET_MODE, 1, BRAKE))
    assert result.code == "mode_change"
    assert result.sim_seconds < result.steps[0].start + 20


def test_the_same_change_passes_when_a_step_commands_it_or_the_scenario_allows_it():
    asked = f"steps: [{{takeoff: 10}}, {{command: DO_SET_MODE, params: [1, {BRAKE}]}}, {{hold: 3}}]"
    assert fly(asked).passed
    allowed = sabotaged(
        HOVER + "allow: [mode_change]", 15, command(mavlink.MAV_CMD_DO_SET_MODE, 1, BRAKE)
    )
    assert allowed.passed
    assert "as it allows, the mode changed from GUIDED to BRAKE" in allowed.reason


def test_a_disarming_in_the_air_does_not_satisfy_a_wait_for_the_landing():
    text = "steps: [{takeoff: 10}, {mode: LAND}, {wait: not armed}]\nallow: [crash]"
    result = sabotaged(text, 14, command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0, 21196))
    assert failed(result) == ["arming"]


def test_a_flight_goes_on_until_what_was_falling_is_down():
    assert fly("steps: [{takeoff: 30}, {disarm: {force: true}}]").code == "crashed"


def test_a_steady_flight_ends_with_its_last_step():
    result = fly(HOVER)
    assert result.sim_seconds == result.steps[-1].end


def test_one_that_never_becomes_steady_is_unsettled():
    sinking = "steps: [{takeoff: 90}, {velocity: {up: -1}}]\n"
    result = fly(sinking)
    assert result.code == "unsettled"
    assert result.sim_seconds == pytest.approx(result.steps[-1].end + 60, abs=0.2)
    assert fly(sinking + "allow: [unsettled]").passed


def test_meeting_the_ground_between_two_waypoints_fails():
    text = "steps: [{mission: [{takeoff: 5}, {waypoint: {north: 20, alt: -0.5}}, {waypoint: {north: 40, alt: 5}}]}]"
    assert fly(text).code == "ground_contact"


def test_a_hold_must_stay_aloft_unless_the_pilot_or_a_landing_brings_it_down():
    flown_down = "steps: [{takeoff: 3}, {mode: ALT_HOLD}, {sticks: {throttle: -0.4}}, {hold: 8}]"
    assert fly(flown_down).passed
    assert fly("steps: [{takeoff: 3}, {mode: LAND}, {hold: 12}]").passed

    def sink(seconds, truth):
        truth.alt -= min(3.0, max(0.0, seconds - 10))
        truth.vd = 0.0

    assert "ground_contact" in failed(
        with_other_truth(fly("steps: [{takeoff: 3}, {hold: 12}]"), sink)
    )


@pytest.mark.parametrize(
    "rest",
    [
        HOVER,
        HOVER + 'expect: [{never: mode == "land" and alt > 30}]',
        'steps: [{takeoff: 10}, {hold: 40}, land]\nexpect: [{eventually: mode == "land"}]',
        "steps: [{takeoff: 10}, {land: , at: 60}]",
        "steps: [{takeoff: 10}, {wait: not armed}]",
        "steps: [{takeoff: 10}, {fault: wind, background: true}, {hold: 40}]",
    ],
)
def test_a_failsafe_that_is_neither_provoked_nor_awaited_fails(rest):
    assert fly(LOW_BATTERY + rest).code == "failsafe"


@pytest.mark.parametrize("awaited", ['mode == "LAND"', 'said("Battery Failsafe")'])
def test_a_failsafe_that_a_step_waits_for_is_explained(awaited):
    rise = "{mode: GUIDED}, arm, {command: NAV_TAKEOFF, params: [0, 0, 0, 0, 0, 0, 10]}"
    result = fly(LOW_BATTERY + f"steps: [{rise}, {{wait: '{awaited}'}}, {{wait: not armed}}]")
    assert result.passed, result.reason


def test_a_fault_explains_only_the_failsafe_that_it_can_cause():
    text = "params: {BATT_FS_LOW_ACT: 1}\nsteps: [{takeoff: 5}, {fault: battery_drain}, {wait: not armed}]"
    (entry,) = (entry for entry in fly(text).account if entry.check == "failsafe")
    assert entry.cause == "the fault battery_drain"


@pytest.mark.parametrize(("radius", "failing"), [(30, ["fence_exit"]), (50, [])])
def test_leaving_an_uploaded_fence_fails_though_the_autopilot_does_not_enforce_it(radius, failing):
    result = fly("steps: [{takeoff: 5}, {goto: {north: 40}}]")
    station, vehicle, fence = mavlink.MAVLink(None, 255, 190), mavlink.MAVLink(None, 1, 1), 1
    circle = (
        mavlink.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION,
        0,
        0,
        radius,
        0,
        0,
        0,
        -353632610,
        1491652300,
    )
    upload = [
        mavlink.MAVLink_mission_count_message(1, 1, 1, fence).pack(station),
        mavlink.MAVLink_mission_item_int_message(1, 1, 0, 0, *circle, 0, fence).pack(station),
        mavlink.MAVLink_mission_ack_message(255, 190, 0, fence).pack(vehicle),
    ]
    path = Path(
        result.path, "telemetry.tlog"
    )  # the trainer takes no fence, so one is put into its log
    path.write_bytes(stamped(0.0, upload) + path.read_bytes())
    assert failed(flightdeck.judge(result)) == failing


def test_a_waypoint_that_was_only_reported_is_not_flown():
    def cut_the_corner(seconds, truth):
        truth.lon_int = min(truth.lon_int, 1491652300 + 2500)

    result = with_other_truth(fly(f"steps: [{{mission: {ITEMS}}}]"), cut_the_corner)
    (entry, *_) = (e for e in result.account if e.check == "skipped_items" and not e.cause)
    assert entry.detail == "these items were not flown: 3"


def test_a_goto_is_judged_on_the_truth_and_tells_how_far_the_estimate_was():
    def creep(seconds, truth):
        truth.lat_int -= round(max(0.0, seconds - 6) * 90)

    result = with_other_truth(fly("steps: [{takeoff: 3}, {goto: {north: 60}}]"), creep)
    assert failed(result) == ["false_position", "missed_target"]
    assert "m from the truth" in result.reason


def test_straying_from_a_hold_fails_though_the_estimate_is_allowed_to_be_wrong():
    def push(seconds, truth):
        truth.lat_int += 1800 if 20 < seconds < 25 else 0

    result = with_other_truth(fly(HOVER), push)
    (entry,) = (entry for entry in result.account if entry.check == "off_course")
    assert "20 m to the side" in entry.detail


def test_a_delay_must_keep_the_height_at_which_it_began():
    def sink(seconds, truth):
        truth.alt -= 8 if 20 < seconds < 25 else 0

    flown = fly("steps: [{mission: [{takeoff: 12}, {delay: 30}, {waypoint: {north: 5}}]}]")
    assert flown.passed
    (entry,) = (
        entry for entry in with_other_truth(flown, sink).account if entry.check == "off_course"
    )
    assert "its height was up to 8 m off" in entry.detail


def test_a_background_program_must_connect_unless_it_is_a_helper():
    steps = [{"program": ["true"], "background": True}, {"hold": 1}]
    assert fly(json.dumps({"steps": steps})).code == "program_not_connected"
    steps[0]["mavlink"] = False
    assert fly(json.dumps({"steps": steps})).passed


def test_a_fault_that_is_undone_behind_its_back_was_not_tested():
    text = """
        steps:
          - {fault: gps_degradation, for: 20, background: true}
          - hold: 3
          - set_param: {SIM_GPS1_NUMSATS: 10}
    """
    result = fly(text)
    assert result.verdict == "invalid"
    assert "SIM_GPS1_NUMSATS was 10, and not 6" in result.reason


def test_a_long_leg_may_follow_the_curve_of_the_earth_and_a_short_one_gains_no_room():
    far_north = Home(60, 10, 0)
    assert 15 < far_north.bulge((3000, 20_000)) < 30  # PX4 flew 15 m beside that line
    assert far_north.bulge((500, 500)) < 0.1
