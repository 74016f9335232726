"""What counts as a crash, on made tracks at 10 Hz."""

import numpy as np
import pytest
from helpers import Made

from flightdeck.engine.judge import crash as crashes
from flightdeck.engine.vehicles.recognition import kind_named


def first_crash(telemetry, log, vehicle):
    return crashes.first_crash(telemetry, log, kind_named("ardupilot", vehicle))


def flown(climb, north=0.0, roll=0.0, pitch=0.0):
    climb = np.asarray(climb, float)
    north, roll, pitch = (np.broadcast_to(each, climb.shape) for each in (north, roll, pitch))
    return Made(
        armed=np.ones(len(climb)),
        true_alt=np.cumsum([0, *climb[:-1]]) / 10,
        true_climb=climb,
        true_north_speed=north,
        true_east_speed=0 * north,
        true_roll=roll,
        true_pitch=pitch,
        true_tilt=np.maximum(abs(roll), abs(pitch)),
    )


def hop(sink):
    """Up for 2 s, down for 2 s at this rate, and 2 s on the ground."""
    return [sink] * 20 + [-sink] * 20 + [0] * 20


@pytest.mark.parametrize(
    ("vehicle", "sink", "crashes"),
    [("copter", 2.5, False), ("copter", 3.2, True), ("plane", 3.2, False), ("plane", 4, True)],
)
def test_a_firm_landing_is_none_and_the_limit_is_the_vehicles(vehicle, sink, crashes):
    assert bool(first_crash(flown(hop(sink)), None, vehicle)) == crashes


def test_a_hard_contact_counts_though_the_last_is_gentle():
    crash = first_crash(flown(hop(6) + hop(0.5)), None, "copter")
    assert (crash.at, "at 6.0 m/s" in crash.how) == (4.0, True)


def test_a_fall_that_is_caught_in_the_air_is_none():
    assert not first_crash(flown([8] * 40 + [-8] * 20 + [0] * 20), None, "copter")


def test_a_plane_may_roll_out_but_a_copter_may_not_and_neither_may_land_on_a_wing():
    assert not first_crash(flown(hop(1), north=15), None, "plane")
    assert "sideways" in first_crash(flown(hop(1), north=15), None, "copter").how
    assert "55° of bank" in first_crash(flown(hop(1), north=15, roll=55), None, "plane").how


def test_lying_on_its_side_is_one_but_standing_on_its_tail_is_not():
    assert (
        "tipped over" in first_crash(flown(hop(1), roll=[0] * 45 + [90] * 15), None, "copter").how
    )
    assert not first_crash(flown(hop(1), pitch=90), None, "tailsitter")


def test_a_wall_is_one_at_any_height():
    track = flown([2] * 50 + [0] * 20, north=[14] * 60 + [0] * 10)
    assert "hit something" in first_crash(track, None, "copter").how


def test_flipping_on_the_ground_is_one_though_it_never_rests():
    track = flown([0.0] * 20, north=1, roll=[0, 40, 130, 0] * 5)
    assert "tipped over on the ground" in first_crash(track, None, "copter").how
    assert not first_crash(flown([2.0] * 20, north=1, roll=[0] * 15 + [130] * 5), None, "copter")


@pytest.mark.parametrize(("gap", "is_crash"), [(0, True), (30, False)])
def test_a_stale_sample_after_a_gap_is_no_collision(gap, is_crash):
    telemetry = flown([2.0] * 100 + [0.0] * 100, north=[12.0] * 151 + [0.0] * 49)
    telemetry.signals["true.alt"][150 - gap : 150] = np.nan
    assert bool(first_crash(telemetry, None, "plane")) == is_crash


def test_a_fall_through_the_simulators_ground_is_one_wherever_it_stops():
    assert "at 7.0 m/s" in first_crash(flown([4] * 50 + [-7] * 37 + [0] * 20), None, "copter").how
    recovers = flown([4] * 50 + [-7] * 30 + [*np.linspace(-7, 3, 40)] + [3] * 40)
    recovers.can_enter_the_ground = True
    assert first_crash(recovers, None, "copter").at == pytest.approx(7.9)
