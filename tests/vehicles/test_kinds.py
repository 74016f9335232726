import pytest
from helpers import fly, outcome, vehicle_of

from flightdeck.engine.vehicles.ardupilot.radio import channel_of
from flightdeck.engine.vehicles.families import FAMILIES, family_of
from flightdeck.engine.vehicles.kinds import KINDS, kind_for


@pytest.mark.parametrize(
    ("family", "params", "name"),
    [
        ("px4", {"MAV_TYPE": 13}, "copter"),
        ("px4", {"MAV_TYPE": 1}, "plane"),
        ("px4", {"MAV_TYPE": 22}, "quadplane"),
        ("plane", {"Q_ENABLE": 1}, "quadplane"),
        ("heli", {}, "copter"),
        ("rover", {}, "rover"),
        ("sub", {}, "sub"),
    ],
)
def test_parameters_tell_the_kind(family, params, name):
    assert kind_for(FAMILIES[family], params).name == name


def test_a_subs_file_is_not_taken_for_a_copters_though_it_has_more_of_those_names():
    copter = {f"ATC_RAT_RLL_{n}": 0 for n in range(40)} | {f"PSC_{n}": 0 for n in range(20)}
    buttons = {f"BTN{n}_FUNCTION": 0 for n in range(16)}
    assert (family_of(copter).name, family_of(copter | buttons).name) == ("copter", "sub")


@pytest.mark.parametrize(
    ("kind", "stick", "params", "channel", "pulse"),
    [
        ("rover", "roll", {}, 1, 2000),
        ("rover", "throttle", {"RCMAP_THROTTLE": 2, "RC2_MAX": 1900}, 2, 1900),
        ("sub", "roll", {}, 6, 2000),
        ("sub", "pitch", {}, 5, 1000),
        ("sub", "pitch", {"RC5_REVERSED": 1}, 5, 2000),
    ],
)
def test_a_stick_reaches_the_channel_that_the_kind_reads(kind, stick, params, channel, pulse):
    found = channel_of(KINDS[f"ardupilot {kind}"].sticks[stick], params)
    assert (found.number, found.pulse(1)) == (channel, pulse)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("params: {MPC_XY_P: 1}\nsteps: [arm]", "PX4's MPC_XY_P"),
        ("steps: [arm, {wait: mode == 'POSCTL'}]", "has no such mode"),
    ],
)
def test_a_scenario_for_the_other_autopilot_is_skipped(text, words):
    result = fly(text)
    assert (outcome(result)[0], words in result.reason) == ("skipped", True), result.reason


@pytest.mark.parametrize(
    ("kind", "params", "switch", "awaits"),
    [
        ("ardupilot copter", {"FENCE_ENABLE": 0, "FENCE_TYPE": 7}, "FENCE_ENABLE", False),
        ("ardupilot copter", {"FENCE_ENABLE": 1, "FENCE_TYPE": 3}, "FENCE_TYPE", False),
        ("ardupilot copter", {"FENCE_ENABLE": 1, "FENCE_TYPE": 4}, "", True),
        ("ardupilot plane", {"FENCE_AUTOENABLE": 1, "FENCE_TYPE": 4}, "", False),
        ("px4 copter", {"GF_ACTION": 0}, "GF_ACTION", False),
    ],
)
def test_parameters_tell_whether_an_uploaded_fence_counts(kind, params, switch, awaits):
    vehicle = vehicle_of(kind, **params)
    assert (vehicle.fence_switch, vehicle.awaits_fence) == (switch, awaits)
