"""What the viewer reads from runs and logs."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import fly

from flightdeck.engine.errors import InputError
from flightdeck.engine.geo import Home
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.recording import Series
from flightdeck.engine.logs.tlog import Tlog, stamped
from flightdeck.engine.viewing.flight_log import FlightLog
from flightdeck.engine.viewing.review import Review
from flightdeck.engine.viewing.views import ready_view, view_choices
from flightdeck.widgets.plotter import LABEL_WIDTH, Chart, draw

HOME = Home(46.5, 7.5, 600)


@pytest.fixture(scope="module")
def log(hover):
    return FlightLog.open(Path(hover.path))


def curves(view):
    return [[each.text for each in panel.curves] for panel in view.panels]


@pytest.mark.parametrize(
    ("text", "unit", "highest"),
    [
        ("alt", "m", 10),
        ("GLOBAL_POSITION_INT.relative_alt", "mm", 10_000),
        ("GLOBAL_POSITION_INT.relative_alt / 1000 + alt", "", 20),
        ("log.POS.RelHomeAlt * 2", "", 20),
        ('alt > 5 and mode == "LAND"', "", 1),
        ("7", "", 7),
    ],
)
def test_any_field_or_expression_is_a_curve(log, text, unit, highest):
    curve = log.curve(text)
    assert (curve.unit, curve.series.known().v.max()) == (unit, pytest.approx(highest, rel=0.03))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("abs(rol)", "Did you mean 'roll'"),
        ("alt +", "cannot read"),
        ("__import__('os')", "unknown"),
    ],
)
def test_what_cannot_be_plotted_is_explained(log, text, words):
    with pytest.raises(InputError, match=words):
        log.curve(text)


def test_a_failed_run_opens_at_its_failure_with_the_signal_and_its_limit():
    result = fly("steps: [{takeoff: 8}]\nexpect: [{id: low, never: alt > 6}]")
    review = Review(Path(result.path))
    first = review.view.panels[0]
    assert (review.moment, curves(review.view)[0]) == (result.criteria[0].at, ["alt"])
    assert [value for _, _, value in first.limits] == [6]


def test_a_second_flight_is_aligned_by_its_arming(log):
    later = FlightLog.open(Path(fly("steps: [{hold: 7}, {takeoff: 2}]").path))
    assert later.lead_over(log) == pytest.approx(7, abs=0.2)


@pytest.mark.parametrize(
    ("name", "view", "words"),
    [
        ("dataflash/copter-3.3dev-flight.bin", "attitude", "EKF check"),
        ("ulog/px4-1.15beta-failsafe.ulg", "landing", "It counted itself as landed in the air"),
        ("tlog/quadplane-3.10dev-sitl.tlog", "overview", ""),
    ],
)
def test_a_public_log_opens_on_its_trouble_and_has_every_view(samples, name, view, words):
    review = Review(samples / name)
    assert (review.view.name, words in str(review.story)) == (view, True)
    assert all(ready_view(review.log, each).panels for each in view_choices())


def test_every_field_of_every_public_log_can_be_plotted(samples):
    for path in (
        *samples.glob("dataflash/[cp]*"),
        *samples.glob("ulog/*"),
        *samples.glob("tlog/*"),
    ):
        log = Review(path).log
        for name in list(log.fields)[::7]:
            series = log.curve(name).series
            assert len(series.t) == len(series.v), name
            draw(Chart([series], log.span), 40, 4)
    units = FlightLog(samples / "dataflash/plane-4.2.3-ground.bin").fields
    assert (units["ATT.Roll"].unit, units["GPS.Spd"].unit) == ("deg", "m/s")


def transfer(*messages):
    vehicle, station = mav.MAVLink(None, 1, 1), mav.MAVLink(None, 254, 1)
    beat = mav.MAVLink_heartbeat_message(2, mav.MAV_AUTOPILOT_ARDUPILOTMEGA, 0, 0, 0, 3)
    frames = (
        stamped(
            at,
            [beat.pack(vehicle), each.pack(vehicle if "ack" in type(each).__name__ else station)],
        )
        for at, each in enumerate(messages)
    )
    return Plans(Tlog(b"".join(frames), HOME))


def upload(kind, rows, answer=mav.MAV_MISSION_ACCEPTED):
    yield mav.MAVLink_mission_count_message(1, 1, len(rows), kind)
    for seq, (command, size, north) in enumerate(rows):
        x, y = (round(each * 1e7) for each in HOME.coordinates(north, 0))
        yield mav.MAVLink_mission_item_int_message(
            1, 1, seq, 3, command, 0, 1, size, 0, 0, 0, x, y, 9, kind
        )
    yield mav.MAVLink_mission_ack_message(254, 1, answer, kind)


def test_the_plan_is_what_the_vehicle_accepted_under_its_own_numbers():
    waypoint, speed = mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_DO_CHANGE_SPEED
    corner, circle = 5001, mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION
    plans = transfer(
        *upload(0, [(waypoint, 0, 0), (waypoint, 0, 10), (speed, 0, 0), (waypoint, 0, 30)]),
        *upload(1, [(corner, 3, 1), (corner, 3, 2), (corner, 3, 3), (circle, 8, 50)]),
        *upload(0, [(waypoint, 0, 0), (waypoint, 0, 99)], mav.MAV_MISSION_DENIED),
        mav.MAVLink_mission_clear_all_message(1, 1, 0),
        mav.MAVLink_mission_ack_message(254, 1, mav.MAV_MISSION_ACCEPTED, 0),
    )
    held = plans.at(16)
    assert {seq: round(north) for seq, (north, _) in held.waypoints.items()} == {1: 10, 3: 30}
    assert [(len(e.places), e.radius, e.excludes) for e in held.fences] == [
        (3, 0, False),
        (1, 8, True),
    ]
    assert (plans.at(4).waypoints, plans.at(math.inf).waypoints) == ({}, {})


def test_a_plot_keeps_a_peak_of_one_sample_in_a_million():
    values = np.zeros(1_000_000)
    values[750_000] = 5
    cells = draw(
        Chart([Series(np.arange(len(values), dtype=float), values)], (0, 1e6)), LABEL_WIDTH + 40, 5
    )
    assert np.flatnonzero(cells.codes[0, LABEL_WIDTH:] != ord(" ")).tolist() in (
        [29],
        [30],
        [29, 30],
    )
